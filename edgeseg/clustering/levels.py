"""From pixels to a histogram of levels, and from a value for each level back to pixels."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from edgeseg.jit import kernel
from edgeseg.records.pixels import Pixels

Floats = NDArray[np.float64]
Plane = NDArray[np.float32]
Labels = NDArray[np.uint8]
Scale = tuple[float, float, int]
"""The value of level 0, the levels in one unit of value, and the level that stands for no data."""

CHUNK_PIXELS = 4096
# Neighbours are often equal, and one table would make each increment wait for the last.
TABLES = 4
# Tables a whole number of pages apart would fight over the same lines of the processor's cache.
STAGGER = 272


class Histogram(NamedTuple):
    levels: NDArray[np.intp]
    """The occupied levels, ascending."""
    x: Floats
    """The same on the scale of 0 to 1."""
    counts: Floats


def occupied(tables: NDArray[Any], first: int, last: int) -> Histogram:
    """The sum of tables whose columns `first` to `last` stand for levels 0 and up."""
    size = last - first + 1
    levels, x, counts = np.empty(size, np.intp), np.empty(size), np.zeros(size)
    found = _gather_occupied(tables, first, levels, x, counts)
    return Histogram(levels[:found], x[:found], counts[:found])


def survey_integers(pixels: Pixels, row_step: int) -> tuple[int, int, Histogram]:
    """The least and the greatest pixel, and the histogram of one row in `row_step`, in a single pass."""
    tables = np.empty((TABLES, 256**pixels.itemsize + STAGGER), np.uint32)
    least, most = _survey(pixels, row_step, tables)
    return least, most, occupied(tables, least, most)


def count(pixels: Pixels, scale: Scale, row_step: int) -> Histogram:
    no_data = scale[2]
    tables = np.zeros((TABLES, no_data + 1), np.uint32)
    _count(pixels, row_step, *scale, np.empty(pixels.shape[1], np.uint16), tables)
    return occupied(tables, 0, no_data - 1)


def paint(pixels: Pixels, scale: Scale, levels: NDArray[np.intp], winners: Labels) -> Labels:
    """Label each pixel, given the label of each of these levels."""
    labels = np.empty(pixels.shape, np.uint8)
    chunk, cuts = np.empty(CHUNK_PIXELS, np.uint16), np.empty((len(levels) + 1, 2), np.uint16)
    _paint(pixels.ravel(), *scale, levels, winners, cuts, chunk, labels.ravel())
    return labels


def look_up(pixels: Pixels, scale: Scale, levels: NDArray[np.intp], values: Floats, out: Plane) -> None:
    """Map the frame, given a value for each of these levels. Missing pixels get 0."""
    no_data = scale[2]
    table = np.zeros(no_data + 1, np.float32)
    table[:-1] = np.interp(np.arange(no_data), levels, values)
    _look_up(pixels, *scale, table, np.empty(out.shape[1], np.uint16), out)


@kernel
def _to_levels(pixels: Pixels, low: float, gain: float, no_data: int, levels: NDArray[np.uint16]) -> None:
    if pixels.itemsize < 4:
        for i in range(len(pixels)):
            levels[i] = np.uint16(pixels[i]) - np.uint16(low)
    else:
        for i in range(len(pixels)):
            level = (np.float32(pixels[i]) - np.float32(low)) * np.float32(gain) + np.float32(0.5)
            # Averaging can round a pixel below `low`; NaN fails the comparison.
            levels[i] = max(
                np.int32(level if level < np.float32(no_data) else np.float32(no_data)), np.int32(0)
            )


@kernel
def _tally(row: Pixels, tables: NDArray[np.uint32]) -> None:
    for group in range(len(row) // TABLES):
        for table in range(TABLES):
            tables[table, row[np.uintp(TABLES * group + table)]] += 1
    for x in range(len(row) // TABLES * TABLES, len(row)):
        tables[0, row[x]] += 1


@kernel
def _survey(pixels: Pixels, row_step: int, tables: NDArray[np.uint32]) -> tuple[int, int]:
    """Columns are cleared only as the range grows: all 65,536 would take longer than the counting."""
    least = most = pixels[0, 0]
    cleared_from = cleared_to = np.intp(least)
    for y in range(len(pixels)):
        row = pixels[y]
        for x in range(len(row)):
            least, most = min(least, row[x]), max(most, row[x])
        while cleared_from > least or cleared_to <= most:
            if cleared_from > least:
                column = cleared_from = cleared_from - 1
            else:
                column, cleared_to = cleared_to, cleared_to + 1
            for table in range(TABLES):
                tables[table, column] = 0
        if y % row_step == 0:
            _tally(row, tables)
    return least, most


@kernel
def _count(
    pixels: Pixels,
    row_step: int,
    low: float,
    gain: float,
    no_data: int,
    row: NDArray[np.uint16],
    tables: NDArray[np.uint32],
) -> None:
    for y in range(0, len(pixels), row_step):
        _to_levels(pixels[y], low, gain, no_data, row)
        _tally(row, tables)


@kernel
def _gather_occupied(
    tables: NDArray[Any], first: int, levels: NDArray[np.intp], x: Floats, counts: Floats
) -> int:
    for table in range(len(tables)):
        for level in range(len(counts)):
            counts[level] += tables[table, np.uintp(first + level)]
    found, top = 0, len(counts) - 1
    for level in range(top + 1):
        if counts[level]:
            levels[found], x[found], counts[found] = level, level / top, counts[level]
            found += 1
    return found


@kernel
def _paint(
    pixels: Pixels,
    low: float,
    gain: float,
    no_data: int,
    levels: NDArray[np.intp],
    winners: Labels,
    cuts: NDArray[np.uint16],
    chunk: NDArray[np.uint16],
    labels: Labels,
) -> None:
    """The label changes at only a few levels. Comparing with those vectorises; a look-up table would not."""
    found = 0
    for index in range(1, len(winners)):
        if winners[index] != winners[index - 1]:
            cuts[found, 0] = (levels[index - 1] + levels[index]) // 2
            cuts[found, 1] = winners[index] ^ winners[index - 1]
            found += 1
    for spare in range(found, found + 2):
        cuts[spare, 0] = cuts[spare, 1] = 0
    none, lowest = np.uint8(0), winners[0]
    for start in range(0, len(pixels), len(chunk)):
        _to_levels(pixels[start : start + len(chunk)], low, gain, no_data, chunk)
        out = labels[start : start + len(chunk)]
        # Two cuts a pass, so that three classes need only one.
        for cut in range(0, max(found, 1), 2):
            lower, first_change = cuts[cut, 0], np.uint8(cuts[cut, 1])
            upper, second_change = cuts[cut + 1, 0], np.uint8(cuts[cut + 1, 1])
            for i in range(len(out)):
                change = (first_change if chunk[i] > lower else none) ^ (
                    second_change if chunk[i] > upper else none
                )
                out[i] = (out[i] if cut else lowest) ^ change


@kernel
def _look_up(
    pixels: Pixels,
    low: float,
    gain: float,
    no_data: int,
    table: Plane,
    row: NDArray[np.uint16],
    plane: Plane,
) -> None:
    for y in range(len(pixels)):
        _to_levels(pixels[y], low, gain, no_data, row)
        for x in range(len(row)):
            plane[y, x] = table[row[x]]
