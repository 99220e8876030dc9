"""Connected warm regions on the grid, and their measurement at full resolution."""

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
    levels = scene.background, scene.equipment, scene.grain
    _measure(pixels, grid.cell_px, grid.high, *blobs, *levels, places, peaks)
    return [
        Spot(
            x,
            y,
            (left, top, right, bottom),
            peak,
            rise=max(peak - scene.equipment, scene.contrast / 50),
            cut=left == 0 or top == 0 or right == width or bottom == height,
            resolved=bool(resolved),
            spike=bool(spike),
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
            for place, value in enumerate((column, row, left, top, right, bottom, label, on_edge)):
                table[count, place] = value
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
    background: float,
    equipment: float,
    grain: float,
    places: Indices,
    peaks: Table,
) -> None:
    height, width = pixels.shape
    for index in range(len(table)):
        blob, level = table[index], levels[index]

        # The peak is the hottest sound pixel in or beside the peak's cell, and a spike only if none will do.
        peak, peak_x, peak_y, spike = -np.inf, 0, 0, False
        for attempt in range(2):
            margin = 1 - attempt
            for y in range(max(blob[1] * cell_px - margin, 0), min((blob[1] + 1) * cell_px + margin, height)):
                for x in range(
                    max(blob[0] * cell_px - margin, 0), min((blob[0] + 1) * cell_px + margin, width)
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
        for row in range(blob[3], blob[5] + 1):
            for column in range(blob[2], blob[4] + 1):
                if labels[row, column] != blob[6]:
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

        resolved = _is_resolved(pixels, peak_x, peak_y, background, equipment, grain)
        for place, number in enumerate((peak_x, peak_y, left, top, right, bottom, int(resolved), int(spike))):
            places[index, place] = number
        peaks[index] = peak


@kernel
def _is_spike(pixels: Pixels, x: int, y: int) -> bool:
    height, width = pixels.shape
    near = far = 0.0
    near_count = far_count = 0
    for step_x, step_y in ((1, 0), (-1, 0), (0, 1), (0, -1)):
        for reach in (1, 2):
            at_x, at_y = x + reach * step_x, y + reach * step_y
            if 0 <= at_x < width and 0 <= at_y < height and not np.isnan(float(pixels[at_y, at_x])):
                # Another spike close by is no blur of this one.
                value = float(min(pixels[at_y, at_x], pixels[y, x]))
                if reach == 1:
                    near, near_count = near + value, near_count + 1
                else:
                    far, far_count = far + value, far_count + 1
    if not near_count or not far_count:
        return True
    return bool(pixels[y, x] - near / near_count > SPIKE_RATIO * (near / near_count - far / far_count))


@kernel
def _is_resolved(pixels: Pixels, x: int, y: int, background: float, equipment: float, grain: float) -> bool:
    """Some 3x3 block that holds the peak lies wholly above half of its height over what is behind it."""
    height, width = pixels.shape
    behind = equipment
    for at_y in range(max(y - 3, 0), min(y + 4, height)):
        for at_x in range(max(x - 3, 0), min(x + 4, width)):
            if pixels[at_y, at_x] < behind:
                behind = max(float(pixels[at_y, at_x]), min(background, behind))
    half = pixels[y, x] - max((pixels[y, x] - behind) / 2, 2 * grain)
    for top in range(max(y - 2, 0), min(y + 1, height - 2)):
        for left in range(max(x - 2, 0), min(x + 1, width - 2)):
            filled = True
            for at in range(9):
                filled &= pixels[top + at // 3, left + at % 3] >= half
            if filled:
                return True
    return False
