"""edgeseg demo"""

from typing import Annotated

import typer

from edgeseg.cli.options import with_settings
from edgeseg.cli.serving import exit_at_once_when_done, serve
from edgeseg.settings import Settings


@with_settings(
    seconds="daemon.seconds", host="ground.host", method="clustering.method", seed="simulator.seed"
)
def command(
    settings: Settings,
    port: Annotated[
        str, typer.Option(metavar="NUMBER", help="The page's port. By default, a free one.")
    ] = "0",
) -> None:
    """Fly a simulated inspection, and show it in the ground station."""
    with exit_at_once_when_done():
        from edgeseg.ground.demo import demo_station

        with demo_station(settings.updated(ground={"port": port})) as station:
            serve(station, "The flight is simulated, and nothing is kept. Ctrl-C stops it.")
