"""Connected warm regions on the grid, and their measurement at full resolution."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from edgeseg.findings.grid import Cells, Grid
from edgeseg.findings.scene import Scene
from edgeseg.jit import kernel
from edgeseg.records.finding import Box, Grade
from edgeseg.records.pixels import Pixels

Indices = NDArray[np.int64]
Table = NDArray[np.float64]

# A lens spills at least an eighth of a point source into each next pixel. A bad pixel spills nothing.
SPIKE_RATIO = 8
_SIDES = np.array([(1, 0), (-1, 0), (0, 1), (0, -1)])
_AROUND = np.vstack([_SIDES, 2 * _SIDES, [(1, 1), (1, -1), (-1, 1), (-1, -1)]])


class Blobs(NamedTuple):
    table: Indices
    """A row a blob, in cells: its peak's column and row; left, top, right and bottom, all inside it;
    its label; and how many of its cells lie on the frame's edge."""
    levels: Cells
    """The level at which each was outlined."""
    labels: Indices

    def only(self, chosen: NDArray[np.bool_]) -> "Blobs":
        return Blobs(self.table[chosen], self.levels[chosen], self.labels)


@dataclass(slots=True, eq=False)
class Spot:
    """A peak in one frame. Levels are in the frame's own units."""

    x: int
    y: int
    box: Box
    peak: float
    rise: float
    """Over the frame's equipment, and above zero even where everything is equally hot."""
    cut: bool
    """It reaches the frame's edge, so its hottest part may be out of view."""
    resolved: bool
    """It covers 3x3 pixels, the least that a camera can measure."""
    spike: bool
    """A single pixel with none of a lens's blur."""
    score: float = 1.0
    suspect: bool = True
    """False for a peak that is only good enough to keep a track alive."""
    over_limit: bool = False
    shore: float = math.nan
    """For an island, the level of the equipment around it."""
    grade: Grade | None = None


def outline(heat: Cells, seeds: Indices, base: float, share: float) -> Blobs:
    """Flood from each seed in turn, down to `share` of its rise over `base`.

    A flood that meets an earlier one was only a shoulder of it. No cell is flooded twice.
    """
    table, levels = np.empty((len(seeds), 8), np.int64), np.empty(len(seeds), np.float32)
    labels = np.zeros(heat.shape, np.int64)
    count = _flood(heat, seeds, base, share, np.empty((2, heat.size), np.int64), labels, table, levels)
    return Blobs(table[:count], levels[:count], labels)


def measure(pixels: Pixels, grid: Grid, scene: Scene, blobs: Blobs) -> list[Spot]:
    height, width = pixels.shape
    places, peaks = np.empty((len(blobs.table), 8), np.int64), np.empty(len(blobs.table))
    _measure(pixels, grid.cell_px, grid.high, *blobs, places, peaks)
    _mark_resolved(pixels, scene.background, scene.equipment, scene.grain, places)
    equipment, least_rise = scene.equipment, scene.contrast / 50
    return [
        Spot(
            x,
            y,
            (left, top, right, bottom),
            peak,
            rise=peak - equipment if peak - equipment > least_rise else least_rise,
            cut=left == 0 or top == 0 or right == width or bottom == height,
            resolved=resolved == 1,
            spike=spike == 1,
        )
        for (x, y, left, top, right, bottom, resolved, spike), peak in zip(
            places.tolist(), peaks.tolist(), strict=True
        )
    ]


@kernel
def _flood(
    heat: Cells,
    seeds: Indices,
    base: float,
    share: float,
    queue: Indices,
    labels: Indices,
    table: Indices,
    levels: Cells,
) -> int:
    rows, columns = heat.shape
    count = 0
    for label in range(1, len(seeds) + 1):
        row, column = divmod(seeds[label - 1], columns)
        if labels[row, column]:
            continue
        level = np.float32(base + share * (heat[row, column] - base))
        labels[row, column], queue[0, 0], queue[1, 0] = label, column, row
        left, top, right, bottom = column, row, column, row
        done, size, on_edge, alone = 0, 1, 0, True
        while done < size:
            x, y = queue[0, done], queue[1, done]
            done += 1
            left, top, right, bottom = min(left, x), min(top, y), max(right, x), max(bottom, y)
            on_edge += x == 0 or y == 0 or x == columns - 1 or y == rows - 1
            for next_y in range(max(y - 1, 0), min(y + 2, rows)):
                for next_x in range(max(x - 1, 0), min(x + 2, columns)):
                    if heat[next_y, next_x] >= level:
                        if not labels[next_y, next_x]:
                            labels[next_y, next_x], queue[0, size], queue[1, size] = label, next_x, next_y
                            size += 1
                        alone &= labels[next_y, next_x] == label
        if alone:
            table[count, 0], table[count, 1], table[count, 2], table[count, 3] = column, row, left, top
            table[count, 4], table[count, 5], table[count, 6], table[count, 7] = right, bottom, label, on_edge
            levels[count] = level
            count += 1
    return count


@kernel
def _measure(
    pixels: Pixels,
    cell_px: int,
    high: Cells,
    table: Indices,
    levels: Cells,
    labels: Indices,
    places: Indices,
    peaks: Table,
) -> None:
    height, width = pixels.shape
    for index in range(len(table)):
        peak_column, peak_row, label, level = table[index, 0], table[index, 1], table[index, 6], levels[index]

        # The peak is the hottest sound pixel in or beside the peak's cell, and a spike only if none will do.
        peak, peak_x, peak_y, spike = -np.inf, 0, 0, False
        for attempt in range(2):
            margin = 1 - attempt
            for y in range(
                max(peak_row * cell_px - margin, 0), min((peak_row + 1) * cell_px + margin, height)
            ):
                for x in range(
                    max(peak_column * cell_px - margin, 0), min((peak_column + 1) * cell_px + margin, width)
                ):
                    value = float(pixels[y, x])
                    if value > peak and (
                        spike or value <= high[y // cell_px, x // cell_px] or not _is_spike(pixels, x, y)
                    ):
                        peak, peak_x, peak_y = value, x, y
            if peak >= level or spike:
                break
            spike = True

        left, top, right, bottom = peak_x, peak_y, peak_x + 1, peak_y + 1
        level_x = level_y = level_count = 0
        for row in range(table[index, 3], table[index, 5] + 1):
            for column in range(table[index, 2], table[index, 4] + 1):
                if labels[row, column] != label:
                    continue
                for y in range(row * cell_px, min((row + 1) * cell_px, height)):
                    for x in range(column * cell_px, min((column + 1) * cell_px, width)):
                        if pixels[y, x] >= level:
                            left, right = min(left, x), max(right, x + 1)
                            top, bottom = min(top, y), max(bottom, y + 1)
                            if pixels[y, x] == peak:
                                level_x, level_y, level_count = level_x + x, level_y + y, level_count + 1
        # A saturated top is level, and its middle is the best guess at the peak.
        if level_count and pixels[level_y // level_count, level_x // level_count] == peak:
            peak_x, peak_y = level_x // level_count, level_y // level_count

        places[index, 0], places[index, 1], places[index, 2], places[index, 3] = peak_x, peak_y, left, top
        places[index, 4], places[index, 5], places[index, 7], peaks[index] = right, bottom, spike, peak


@kernel
def _is_spike(pixels: Pixels, x: int, y: int) -> bool:
    height, width = pixels.shape
    own, near, far, corner = float(pixels[y, x]), 0.0, 0.0, -np.inf
    near_count = far_count = 0
    for at in range(len(_AROUND)):
        at_x, at_y = x + _AROUND[at, 0], y + _AROUND[at, 1]
        if 0 <= at_x < width and 0 <= at_y < height:
            value = float(pixels[np.uint64(at_y), np.uint64(at_x)])
            if np.isnan(value):
                continue
            # Another spike close by is no blur of this one.
            if at < 4:
                near, near_count = near + min(value, own), near_count + 1
            elif at < 8:
                far, far_count = far + min(value, own), far_count + 1
            else:
                corner = max(corner, value)
    if not near_count or not far_count:
        return True
    near, far = near / near_count, far / far_count
    # A slanting wire joins its pixels only by their corners.
    return own - near > SPIKE_RATIO * (near - far) and corner <= (own + near) / 2


@kernel
def _mark_resolved(
    pixels: Pixels, background: float, equipment: float, grain: float, places: Indices
) -> None:
    """Some 3x3 block that holds the peak lies wholly above half of its height over what is behind it."""
    height, width = pixels.shape
    for index in range(len(places)):
        x, y, lowest = places[index, 0], places[index, 1], equipment
        for at_y in range(max(y - 3, 0), min(y + 4, height)):
            for at_x in range(max(x - 3, 0), min(x + 4, width)):
                value = float(pixels[np.uint64(at_y), np.uint64(at_x)])
                lowest = value if value < lowest else lowest
        peak = float(pixels[y, x])
        half = peak - max((peak - max(lowest, min(background, equipment))) / 2, 2 * grain)
        resolved = False
        for top in range(max(y - 2, 0), min(y + 1, height - 2)):
            for left in range(max(x - 2, 0), min(x + 1, width - 2)):
                filled = True
                for at in range(9):
                    filled &= pixels[np.uint64(top + at // 3), np.uint64(left + at % 3)] >= half
                resolved |= filled
        places[index, 6] = resolved
