"""Tables, progress bars and files, for the commands that measure."""

import sys
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TypeVar

import msgspec
from rich import box, progress
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from edgeseg.errors import SettingsError
from edgeseg.evaluation.scoring import Score

Item = TypeVar("Item")

FORMAT_VERSION = 1
STANDARD_OUTPUT = Path("-")


def with_progress(items: Sequence[Item], description: str) -> Iterable[Item]:
    console = Console(stderr=True)
    # With no refreshing thread, the bar adds nothing to the times being measured.
    return progress.track(
        items,
        description,
        auto_refresh=False,
        console=console,
        transient=True,
        disable=not console.is_terminal,
    )


def print_table(title: str, headings: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    columns = [
        Column(heading, justify="right" if index else "left") for index, heading in enumerate(headings)
    ]
    table = Table(*columns, box=box.SIMPLE_HEAD)
    for row in rows:
        table.add_row(*map(Text, row))
    Console().print(Text(title, "bold"), table)


def print_scores(title: str, scores: Mapping[str, Score]) -> None:
    rows = [
        (name, f"{s.me:.4f}", f"{s.rae:.3f}", f"{s.iou:.3f}", f"{s.iterations:.1f}", f"{s.time_ms:.2f}")
        for name, s in scores.items()
    ]
    print_table(title, ("method", "ME", "RAE", "IoU", "iterations", "ms"), rows)


def check_output(path: Path | None, *suffixes: str) -> None:
    """Refuse a file that cannot be written before the long work, not after it."""
    if path is None:
        return
    if suffixes and path.suffix.lower() not in suffixes:
        raise SettingsError(f"{path}: the name must end in {' or '.join(suffixes)}")
    if path.is_dir():
        raise SettingsError(f"{path}: is a folder; give a file's name")
    path.parent.mkdir(parents=True, exist_ok=True)


def write_json(path: Path, **content: object) -> None:
    text = msgspec.json.format(msgspec.json.encode({"version": FORMAT_VERSION, **content})) + b"\n"
    if path == STANDARD_OUTPUT:
        sys.stdout.buffer.write(text)
    else:
        path.write_bytes(text)


def escaped(text: str) -> str:
    """File names may hold bytes that are not UTF-8, which JSON cannot. Escapes keep such names apart."""
    return text.encode(errors="backslashreplace").decode()
