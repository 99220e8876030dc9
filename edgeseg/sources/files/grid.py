"""Temperature grids as text, the way FLIR Tools, spreadsheets and scripts save them."""

import csv
import io
import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from edgeseg.errors import SourceError
from edgeseg.records.pixels import MAX_PIXELS
from edgeseg.sources.files.reading import Frames, Reading
from edgeseg.sources.files.units import DEGREE_SIGNS, unit_of

Values = NDArray[np.float32]

MAX_LINE_CHARACTERS = 1 << 20
MAX_ROWS = 1 << 14
MAX_TEXT_LINES = 1000
SNIFFED_CHARACTERS = 1 << 16
MISSING = {"", "-", "na", "n/a", "#n/a", "#num!", "#value!", "#div/0!", "null", "none"}
# FLIR marks readings outside the calibrated range with a sign before the number.
_DECORATED = re.compile(rf"[<>~*']?\s*([-+]?[\d.]+(?:e[-+]?\d+)?)\s*(?:[{DEGREE_SIGNS}]?\s*([cfk])?)")
_SUMMARY = re.compile(r"\W*(total|sum|mean|average|avg|median|min|max)", re.IGNORECASE)
_FRAME_TITLE = re.compile(r"\W*(frame|image|time)\b", re.IGNORECASE)


@dataclass
class Grid:
    rows: list[Values] = field(default_factory=list)
    line_numbers: list[int] = field(default_factory=list)
    margin: int = MAX_LINE_CHARACTERS
    """How many cells at the start of every row are empty or a label."""
    cells: int = 0
    label: str = ""
    """The first label that opens a row, with its place."""
    width: int = 0
    """Up to the last cell that any row fills."""

    def add(self, row: Values, line_number: int, first: int, last: int) -> None:
        """The row's cells are filled from `first` up to `last`."""
        self.rows.append(row)
        self.line_numbers.append(line_number)
        self.margin, self.width = min(self.margin, first), max(self.width, last)
        self.cells += len(row)
        if len(self.rows) > MAX_ROWS or self.cells > MAX_PIXELS:
            raise SourceError(f"a grid may have at most {MAX_ROWS:,} rows and {MAX_PIXELS:,} cells")


def read(reading: Reading) -> Frames:
    notes: list[str] = []
    whole, shape = 0, None
    text = io.TextIOWrapper(reading.file, encoding="utf-8-sig", errors="replace")
    try:
        for grid in _grids(text, notes):
            values = _without_numbering(_values(grid))
            if shape not in (None, values.shape):
                raise SourceError(f"the grid at line {grid.line_numbers[0]} differs in size from the first")
            frame = reading.interpreter.frame(values, unit_of(values, notes, reading.settings))
            frame.still, shape, reading.count = True, values.shape, None
            whole += 1
            yield frame
    except SourceError as error:
        if not whole:
            raise
        reading.lose(f"{error}; whole frames read: {whole}")
    finally:
        text.close()
    if not whole:
        raise SourceError("not a picture, video or temperature grid")


def _grids(text: io.TextIOBase, notes: list[str]) -> Iterator[Grid]:
    """Each frame's rows. Lines of text go to `notes`."""
    head = text.read(SNIFFED_CHARACTERS)
    if "\0" in head:
        raise SourceError("not UTF-8 text; save it as CSV in UTF-8")
    fullest = max(head.split("\n"), key=lambda line: len(re.findall(r"\d\b", line)))
    separator = _separator(fullest)
    enough = max(2, len(_cells(fullest, separator)) // 2)
    text.seek(0)

    grid, text_lines = Grid(), 0
    for number, line in enumerate(iter(lambda: text.readline(MAX_LINE_CHARACTERS), ""), 1):
        if len(line) == MAX_LINE_CHARACTERS:
            raise SourceError(f"line {number} is over the limit of {MAX_LINE_CHARACTERS:,} characters")
        if not line.strip(' \t\n;,|"'):
            continue
        if grid.rows and _add_plain_row(grid, line, separator, number):
            continue
        if grid.rows and _FRAME_TITLE.match(line) and not line.startswith("#"):
            yield grid
            grid, text_lines = Grid(), 0
        cells = _cells(line, separator)
        if line.startswith(("# ", "//")) or not _add_row(grid, cells, number, enough, notes):
            _refuse_table(cells, enough)
            text_lines += 1
            if text_lines > MAX_TEXT_LINES:
                raise SourceError("not a picture, video or temperature grid")
            if len(notes) < MAX_TEXT_LINES and line not in notes:
                notes.append(line[:1000])
    if grid.rows:
        yield grid


def _separator(line: str) -> str | None:
    """None for runs of spaces. A comma separates only where nothing else is about as frequent."""
    mark = max(";\t|", key=line.count)
    if 2 * line.count(mark) >= max(1, line.count(",")):
        return mark
    return None if len(re.findall(r"\d +[-+]?\d", line)) > line.count(",") // 4 else ","


def _cells(line: str, separator: str | None) -> list[str]:
    """With decimal commas made points."""
    if '"' in line:
        try:
            cells = next(csv.reader([line], delimiter=separator or " ", skipinitialspace=True))
        except csv.Error:
            return [line]
        return [cell.replace(",", ".") for cell in cells]
    return (line if separator == "," else line.replace(",", ".")).rstrip("\n").split(separator)


def _add_plain_row(grid: Grid, line: str, separator: str | None, line_number: int) -> bool:
    """The quick way, for a row of nothing but numbers between its margins."""
    if separator is None:
        return False
    line = (line if separator == "," else line.replace(",", ".")).rstrip("\n")
    first = len(line) - len(line.lstrip(separator))
    try:
        numbers = np.loadtxt([line.strip(separator)], np.float32, comments=None, delimiter=separator, ndmin=1)
    except ValueError:
        return False
    row = np.full(line.count(separator) + 1, np.nan, np.float32)
    row[first : first + len(numbers)] = numbers
    grid.add(row, line_number, first, first + len(numbers))
    return True


def _add_row(grid: Grid, cells: list[str], line_number: int, enough: int, notes: list[str]) -> bool:
    """False if the cells are text, not a row of the grid."""
    first, last = 0, len(cells)
    while last and not cells[last - 1].strip():
        last -= 1
    while first < last and (not cells[first].strip() or (first == 0 and _is_label(cells[0]))):
        first += 1
    filled = cells[first:last]
    units: set[str] = set()
    row = np.full(len(cells), np.nan, np.float32)
    with np.errstate(over="ignore"):
        try:
            row[first:last] = np.fromiter(map(float, filled), np.float64, len(filled))
            numbers = len(filled)
        except ValueError:
            values = [_value(cell, units) for cell in filled]
            numbers = sum(
                value is not None and cell != "" for value, cell in zip(values, filled, strict=True)
            )
            if None in values:
                if sum(map(_looks_numeric, filled)) < (enough if grid.rows else 1.5 * enough):
                    return False
                cell = filled[values.index(None)].strip()[:40]
                raise SourceError(f"line {line_number}: {cell!r} is not a number") from None
            row[first:last] = values
    # A row that is mostly gaps belongs to a grid that has begun. So does a short one, to be reported.
    if numbers < enough and (not grid.rows or not numbers or _is_label(cells[0])):
        return False
    if _is_label(cells[0]):
        if _SUMMARY.match(cells[0]):
            return False
        grid.label = grid.label or f"line {line_number}: {cells[0].strip()[:40]!r}"
    notes += [note for unit in units if (note := f"unit: {unit}") not in notes]
    grid.add(row, line_number, first, last)
    return True


def _is_label(cell: str) -> bool:
    return not _looks_numeric(cell) and _value(cell, set()) is None


def _looks_numeric(cell: str) -> bool:
    return any(map(str.isdigit, cell)) and not any(map(str.isalpha, cell))


def _value(cell: str, units: set[str]) -> float | None:
    """NaN for a gap, and None for text. A unit after the number goes to `units`."""
    cell = cell.strip().lower().replace("\N{MINUS SIGN}", "-").replace("℃", "c").replace("℉", "f")
    if cell in MISSING:
        return math.nan
    match = _DECORATED.fullmatch(cell)
    if match and match[2]:
        units.add(match[2])
    try:
        return float(match[1] if match else cell)
    except ValueError:
        return None


def _refuse_table(cells: list[str], enough: int) -> None:
    names = {re.sub(r"[\W\d_]", "", cell) for cell in cells}
    if len(cells) // 2 == enough and sum(len(name) > 2 for name in names) > max(3, enough):
        raise SourceError("a table with named columns, not a temperature grid")


def _values(grid: Grid) -> Values:
    for row, number in zip(grid.rows, grid.line_numbers, strict=True):
        if len(row) < grid.width:
            widest = next(
                n for r, n in zip(grid.rows, grid.line_numbers, strict=True) if len(r) >= grid.width
            )
            raise SourceError(f"line {number} has {len(row)} cells, but line {widest} has {grid.width}")
    if grid.label and not grid.margin:
        raise SourceError(f"{grid.label} is not a number")
    if len(grid.rows) < 2:
        raise SourceError("one row of numbers is not a temperature grid")
    values = np.stack([row[grid.margin : grid.width] for row in grid.rows])
    if values.shape[1] >= 8 and (values == np.rint(values)).all():
        degrees, decimals = (np.abs(np.diff(values[:, start::2])).mean() for start in (0, 1))
        if decimals > 3 * degrees + 1 and values[:, 1::2].min() >= 0:
            raise SourceError("commas seem to mark both decimals and columns; save it with semicolons")
    return values


def _without_numbering(values: Values) -> Values:
    """Spreadsheets and data frames add a row and a column that count 0, 1, 2 or 1, 2, 3."""

    def counts_up(line: Values) -> bool:
        return len(line) > 2 and line[1] in (0, 1, 2) and bool((np.diff(line[1:]) == 1).all())

    top, left = (
        int(len(way) > 2 and counts_up(way[0]) and not counts_up(way[1])) for way in (values, values.T)
    )
    return np.ascontiguousarray(values[top:, left:])
