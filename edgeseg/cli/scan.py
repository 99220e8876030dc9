"""edgeseg scan"""

import logging
import signal
import sys
from collections import Counter
from contextlib import closing
from pathlib import Path
from typing import Annotated

import typer

from edgeseg.cli.options import PIPELINE_FLAGS, SURVEY_FLAGS, with_settings
from edgeseg.errors import EdgesegError
from edgeseg.settings import Settings

MOST_NAMED = 5
"""Files that the terminal names for one notice. The report names them all."""


@with_settings(**PIPELINE_FLAGS, **SURVEY_FLAGS)
def command(
    settings: Settings,
    paths: Annotated[list[str], typer.Argument(help="Videos, photos, and folders of them.")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="A new folder, or that of a scan to resume.")],
    overlay: Annotated[
        bool, typer.Option("--overlay", help="Also draw masks and hot spots on each input.")
    ] = False,
    jobs: Annotated[int, typer.Option(min=1, max=256, metavar="N", help="Scan this many files at once.")] = 1,
    scheduler: Annotated[str | None, typer.Option(metavar="ADDR", help="Scan on this Dask cluster.")] = None,
) -> None:
    """Examine every frame of recorded files, and write masks and a report."""
    from rich.console import Console
    from rich.progress import Progress

    from edgeseg.records.words import printable
    from edgeseg.survey.scan import Scan, open_executor

    def tell(line: str) -> None:
        print(printable(line), file=sys.stderr)

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    console, failures, noticed = Console(stderr=True), 0, Counter[str]()
    try:
        with Scan(paths, out, settings, overlay) as scan, open_executor(jobs, scheduler) as executor:
            # From here on, a file's warnings come back with its result, and are printed with its name.
            logging.getLogger("edgeseg").propagate = False
            with Progress(console=console, disable=not console.is_terminal) as bar:
                task = bar.add_task("Scanning", total=sum(job.size_bytes for job in scan.pending))
                with closing(scan.run(executor, lambda done: bar.update(task, completed=done))) as results:
                    for job, scanned in results:
                        failures += bool(scanned.problems)
                        noticed.update(scanned.notices)
                        notices = [line for line in scanned.notices if noticed[line] <= MOST_NAMED]
                        for line in scanned.problems + notices:
                            tell(f"{job.name}: {line}")
            report, tally = scan.write_report(), scan.tally()
    except KeyboardInterrupt:
        raise EdgesegError("interrupted; the same command resumes the scan") from None

    for line, files in noticed.items():
        if files > MOST_NAMED:
            tell(f"{files - MOST_NAMED} more, named in the report: {line}")
    if others := scan.left_out:
        rest = f" and {len(others) - MOST_NAMED} more" if len(others) > MOST_NAMED else ""
        tell(f"Left out, as in no known format: {', '.join(others[:MOST_NAMED])}{rest}")
    print("Findings:", ", ".join(f"{count} {severity}" for severity, count in tally.items()) or "none")
    print(report)
    if failures:
        raise EdgesegError(f"{failures} of {len(scan.jobs)} files could not be scanned in full")
