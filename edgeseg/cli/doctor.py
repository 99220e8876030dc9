"""edgeseg doctor"""

from typing import Annotated

import msgspec
import typer

from edgeseg.cli.options import with_settings
from edgeseg.settings import Settings

COLOURS = {"ok": "green", "warning": "yellow", "failed": "red", "skipped": None}


@with_settings(
    method="clustering.method",
    budget_ms="daemon.budget_ms",
    scale="source.scale",
    camera="camera.model",
    mavlink="telemetry.mavlink",
    link="link.address",
    keys="link.keys",
    store="store.directory",
    record="store.record",
)
def command(
    settings: Settings,
    source: Annotated[
        str | None, typer.Argument(help='"camera", a device or a stream URL. By default, source.address.')
    ] = None,
    json: Annotated[bool, typer.Option("--json", help="Print one JSON object for each check.")] = False,
    strict: Annotated[bool, typer.Option("--strict", help="Count warnings as failures.")] = False,
) -> None:
    """Check the camera, board, telemetry and keys before a flight. Exits with 1 if a check fails."""
    import logging

    import cv2

    from edgeseg.daemon.doctor import examine

    cv2.setNumThreads(1)  # As in the daemon.
    logging.getLogger("edgeseg").setLevel(logging.ERROR)  # The checks say the same, in its place.
    faults = []
    for check in examine(settings if source is None else settings.updated(source={"address": source})):
        if check.verdict == "failed" or (strict and check.verdict == "warning"):
            faults.append(check.subject)
        if json:
            typer.echo(msgspec.json.encode(check))
            continue
        verdict = typer.style(f"{check.verdict:8}", COLOURS[check.verdict])
        typer.echo(f"{verdict} {check.subject:13} {check.detail}")
        if check.remedy:
            typer.echo(f"{'':22} {check.remedy}")
    if not json:
        typer.echo(f"\nNot ready: {', '.join(faults)}." if faults else "\nNo check failed.")
    raise typer.Exit(1 if faults else 0)
