"""`edgeseg bench`: speed on this board."""

import re
from pathlib import Path
from typing import Annotated

import typer

from edgeseg.cli.eval import JSON, METHODS
from edgeseg.cli.options import with_settings
from edgeseg.errors import SettingsError
from edgeseg.settings import Settings

DEFAULT_SIZES = ("256x192", "640x512", "1280x1024")
HEADINGS = ("", "warm ms", "cold ms", "of recipe", "frames/s", "iterations")


@with_settings()
def command(
    settings: Settings,
    methods: METHODS = None,
    sizes: Annotated[
        list[str] | None,
        typer.Option("--size", metavar="WxH", help=f"May be repeated. Unset, {', '.join(DEFAULT_SIZES)}."),
    ] = None,
    seconds: Annotated[float, typer.Option(min=0, max=60, help="The time spent on each figure.")] = 0.3,
    json: JSON = None,
    plot: Annotated[Path | None, typer.Option(metavar="FILE", help="Draw a plot: .png or .svg.")] = None,
) -> None:
    """Time the methods and the pipeline on this board, beside OpenCV."""
    from edgeseg.evaluation import bench, output
    from edgeseg.evaluation.scoring import segmenters_for

    shapes = [_size(part, settings) for text in sizes or DEFAULT_SIZES for part in text.split(",")]
    segmenters = segmenters_for(methods or ["all"], settings.clustering)
    output.check_output(json)
    output.check_output(plot, ".png", ".svg")
    if plot:
        from edgeseg.evaluation import plots

    machine, results = bench.machine(), {}
    tables = json != output.STANDARD_OUTPUT
    if tables:
        print(", ".join(f"{name} {value}" for name, value in machine.items()), end="\n\n", flush=True)
    for shape in shapes:
        size = "{}x{}".format(*shape)
        results[size] = bench.measure(shape, segmenters, settings, seconds)
        if tables:
            title = f"{size}, 16-bit: processor time a frame, and iterations warm / cold"
            output.print_table(title, HEADINGS, [row.cells() for row in results[size]])
    if json:
        output.write_json(json, machine=machine, sizes=results)
    if plot:
        plots.speeds(plot, results, bench.RECIPE)


def _size(text: str, settings: Settings) -> tuple[int, int]:
    if not (match := re.fullmatch(r"\s*(\d{1,9})\s*x\s*(\d{1,9})\s*", text, re.IGNORECASE)):
        raise SettingsError(f"--size takes WIDTHxHEIGHT, such as 640x512, not {text!r}")
    try:
        checked = settings.simulator.updated(width=int(match[1]), height=int(match[2]))
    except SettingsError as error:
        raise SettingsError(f"--size {text.strip()}: {error}") from None
    return checked.width, checked.height
