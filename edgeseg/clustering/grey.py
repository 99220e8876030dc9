"""A frame on the papers' scale of 0 to 1: its histogram, and the way back from levels to pixels."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from edgeseg.clustering.threads import Band, bands, share
from edgeseg.jit import kernel
from edgeseg.records.pixels import Mask, Pixels

Floats = NDArray[np.float64]
Plane = NDArray[np.float32]
Labels = NDArray[np.uint8]

FLOAT_STEPS = 16384
FILTERED_STEPS = 4096
CHUNK_PIXELS = 4096
LEAST_SPAN = 1e-30
LEAST_SAMPLED_ROWS = 8
# Counting and painting are so quick that only a large frame repays a second thread.
QUICK_BAND_PIXELS = 600_000


class Histogram(NamedTuple):
    levels: NDArray[np.intp]
    """The occupied levels, ascending."""
    x: Floats
    """The same on the scale of 0 to 1."""
    counts: Floats


def occupied(tables: NDArray[Any]) -> Histogram:
    """The sum of tables that have a column for each level, then one for missing pixels."""
    size = tables.shape[1] - 1
    levels, x, counts = np.empty(size, np.intp), np.empty(size), np.zeros(size)
    found = _gather_occupied(tables, levels, x, counts)
    return Histogram(levels[:found], x[:found], counts[:found])


@dataclass(eq=False)
class Grey:
    """Pixels whose value `low + level * step` stands for `level / top`."""

    pixels: Pixels
    low: float
    step: float
    top: int
    """0 if the frame is flat."""
    missing: Mask | None = None
    """Where the pixels are NaN."""
    threads: int = 1
    row_step: int = 1
    """The histogram counts one row in so many."""

    @classmethod
    def of(cls, pixels: Pixels, threads: int = 1, row_step: int = 1) -> "Grey":
        """An integer frame gets a level for each count, so that its histogram loses nothing."""
        if pixels.dtype != np.float32:
            least, most = _extremes(pixels.ravel())
            return cls(pixels, float(least), 1.0, most - least, None, threads, row_step)
        low, high, missing = float(pixels.min()), float(pixels.max()), None
        if math.isnan(low):
            missing = np.isnan(pixels)
            low, high = (float(np.nan_to_num(end.reduce(pixels, None))) for end in (np.fmin, np.fmax))
        if high - low < LEAST_SPAN:
            return cls(pixels, low, 1.0, 0, missing)
        # A power of two, so that whole counts stored as floats fall exactly on levels.
        step = 2.0 ** math.ceil(math.log2((high - low) / FLOAT_STEPS))
        return cls(pixels, low, step, math.ceil((high - low) / step), missing, threads, row_step)

    @property
    def span(self) -> float:
        return self.step * self.top

    @property
    def _scale(self) -> tuple[float, float, int]:
        return float(self.low), 1 / self.step, self.top + 1

    def filtered(self, plane: Plane, steps: int = FILTERED_STEPS) -> "Grey":
        """Take over a filtered copy of `plane()`."""
        np.clip(plane, 0, 1, out=plane)
        return replace(self, pixels=self.with_gaps(plane), low=0.0, step=1 / steps, top=steps)

    def halved(self) -> "Grey":
        """At half the width and height. A pixel is missing only if all four of its sources are."""

        def shrink(image: Pixels) -> Pixels:
            height, width = image.shape
            if height % 2 or width % 2:
                image = cv2.copyMakeBorder(image, 0, height % 2, 0, width % 2, cv2.BORDER_REPLICATE)
            return cv2.resize(image, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)

        if self.missing is None:
            return replace(self, pixels=shrink(self.pixels))
        missing = shrink(self.missing * np.uint8(255)) == 255
        return replace(self, missing=missing).filtered(shrink(self.plane()))

    def enlarged(self, image: Pixels) -> Pixels:
        """A map of this frame or of its `halved()`, at this frame's size."""
        height, width = self.pixels.shape
        if image.shape == (height, width):
            return image
        doubled = cv2.resize(image, None, fx=2, fy=2, interpolation=cv2.INTER_NEAREST)
        return np.ascontiguousarray(doubled[:height, :width])

    def plane(self) -> Plane:
        """A new array on the scale of 0 to 1. Missing pixels copy a neighbour, so that filters can run."""
        plane = np.empty(self.pixels.shape, np.float32)
        has_gaps = self.missing is not None
        _normalise(self.pixels, float(self.low), 1 / self.span, has_gaps, plane)
        return plane

    def with_gaps(self, plane: Plane) -> Plane:
        if self.missing is not None:
            np.copyto(plane, np.nan, where=self.missing)
        return plane

    @cached_property
    def histogram(self) -> Histogram:
        return self._counted(self.row_step)

    def _counted(self, row_step: int) -> Histogram:
        height, width = self.pixels.shape
        row_step = max(1, min(row_step, height // LEAST_SAMPLED_ROWS))
        parts = bands(self.pixels.shape, self.threads, QUICK_BAND_PIXELS * row_step)
        tables = np.zeros((len(parts), 4, self.top + 2), np.uint32)

        def count_band(index: int) -> None:
            first, end = parts[index]
            first += -first % row_step
            _count(self.pixels, first, end, row_step, *self._scale, np.empty(width, np.uint16), tables[index])

        share(count_band, range(len(parts)))
        histogram = occupied(tables.reshape(-1, self.top + 2))
        return self._counted(1) if row_step > 1 and len(histogram.levels) < 2 else histogram

    def paint(self, winners: Labels) -> Labels:
        """Label each pixel, given the label of each level in the histogram."""
        levels = self.histogram.levels
        labels = np.empty(self.pixels.shape, np.uint8)

        def paint_band(band: Band) -> None:
            first, end = band
            chunk, cuts = np.empty(CHUNK_PIXELS, np.uint16), np.empty((len(levels) + 1, 2), np.uint16)
            pixels, out = self.pixels[first:end].ravel(), labels[first:end].ravel()
            _paint(pixels, *self._scale, levels, winners, cuts, chunk, out)

        share(paint_band, bands(labels.shape, self.threads, QUICK_BAND_PIXELS))
        return labels

    def look_up(self, values: Floats, out: Plane | None = None) -> Plane:
        """A map of the frame, given a value for each level in the histogram. Missing pixels get 0."""
        table = np.zeros(self.top + 2, np.float32)
        table[:-1] = np.interp(np.arange(self.top + 1), self.histogram.levels, values)
        plane = np.empty(self.pixels.shape, np.float32) if out is None else out
        _look_up(self.pixels, *self._scale, table, np.empty(plane.shape[1], np.uint16), plane)
        return plane

    def maps(self, values: Floats) -> Plane:
        planes = np.empty((len(values), *self.pixels.shape), np.float32)
        for row, plane in zip(values, planes, strict=True):
            self.look_up(row, plane)
        return planes


@kernel
def _extremes(counts: Pixels) -> tuple[int, int]:
    least = most = counts[0]
    for index in range(len(counts)):
        least, most = min(least, counts[index]), max(most, counts[index])
    return least, most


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
def _count(
    pixels: Pixels,
    first: int,
    end: int,
    row_step: int,
    low: float,
    gain: float,
    no_data: int,
    row: NDArray[np.uint16],
    tables: NDArray[np.uint32],
) -> None:
    """Neighbours are often equal, and one table would make each increment wait for the last."""
    for y in range(first, end, row_step):
        _to_levels(pixels[y], low, gain, no_data, row)
        for quad in range(len(row) // 4):
            for table in range(4):
                tables[table, row[np.uintp(4 * quad + table)]] += 1
        for x in range(len(row) // 4 * 4, len(row)):
            tables[0, row[x]] += 1


@kernel
def _gather_occupied(tables: NDArray[Any], levels: NDArray[np.intp], x: Floats, counts: Floats) -> int:
    for table in range(len(tables)):
        for level in range(len(counts)):
            counts[level] += tables[table, level]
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


@kernel
def _normalise(pixels: Pixels, low: float, gain: float, has_gaps: bool, plane: Plane) -> None:
    height, width = plane.shape
    for y in range(height):
        for x in range(width):
            plane[y, x] = (np.float32(pixels[y, x]) - np.float32(low)) * np.float32(gain)
    if has_gaps:
        # From the left or above; then, for a gap that holds the first pixel, from the right or below.
        for direction in (1, -1):
            top, left = (0, 0) if direction == 1 else (height - 1, width - 1)
            for y in range(top, top + direction * height, direction):
                for x in range(left, left + direction * width, direction):
                    if np.isnan(plane[y, x]):
                        beside = plane[y, x - direction if x != left else x]
                        plane[y, x] = plane[y - direction, x] if np.isnan(beside) and y != top else beside
