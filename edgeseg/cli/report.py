"""edgeseg report"""

from pathlib import Path
from typing import Annotated

import typer

from edgeseg.cli.options import SURVEY_FLAGS, with_settings
from edgeseg.errors import EdgesegError
from edgeseg.settings import Settings


@with_settings(**SURVEY_FLAGS)
def command(
    settings: Settings,
    store: Annotated[Path, typer.Argument(help="The store of a daemon, a ground station or a scan.")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder to write to.")] = Path("report"),
    flight: Annotated[
        list[str] | None, typer.Option(metavar="ID", help='Only this flight, or "last". May be repeated.')
    ] = None,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace a report in that folder.")] = False,
) -> None:
    """Write a store's findings as a report, with CSV, GeoJSON and KML."""
    from edgeseg.store import Store
    from edgeseg.survey.report import REPORT_FILES, write_report

    with Store.read(store) as flights:
        known = [log.flight.id for log in flights.flights()]
        chosen = [known[-1] if name == "last" and known else name for name in flight or known]
        if unknown := [name for name in chosen if name not in known]:
            raise EdgesegError(
                f"{store} has no flight {unknown[0]!r}; its latest are {', '.join(known[-5:])}"
            )
        if not overwrite and (taken := [out / name for name in REPORT_FILES if (out / name).exists()]):
            raise EdgesegError(f"{taken[0]} exists: choose another --out, or pass --overwrite")
        out.mkdir(parents=True, exist_ok=True)
        print(write_report(flights, out, settings.survey, set(chosen)))
