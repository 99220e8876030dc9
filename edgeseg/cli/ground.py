"""edgeseg ground"""

from typing import Annotated

import typer

from edgeseg.cli.options import with_settings
from edgeseg.cli.serving import exit_at_once_when_done, serve
from edgeseg.settings import Settings


@with_settings(
    port="ground.port", host="ground.host", store="ground.store", keys="link.keys", insecure="link.insecure"
)
def command(
    settings: Settings,
    addresses: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[ADDR]...", help="Each aircraft's link. By default, a daemon on this machine."
        ),
    ] = None,
) -> None:
    """Serve the ground station's web page for one or more aircraft."""
    with exit_at_once_when_done():
        from edgeseg.ground.station import Station

        with Station(addresses or [settings.link.address], settings) as station:
            serve(station, f"Findings are kept in {station.store.directory}")
