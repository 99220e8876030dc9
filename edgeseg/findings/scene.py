"""The levels of a frame: its noise, its cold background, and its equipment."""

from typing import NamedTuple

import numpy as np

from edgeseg.findings.grid import Cells, Grid
from edgeseg.jit import kernel
from edgeseg.records.pixels import Pixels

# Every cell counts a little, or a lone hot spot on a plain wall would be the only structure in view.
PLAIN_WEIGHT = 0.04
# Rounding and compression leave steps of a count or two on a surface that has no noise.
LEAST_GRAIN_COUNTS = 3.0
LEAST_GRAIN_FLOAT = 1e-20


class Scene(NamedTuple):
    """Levels are in the frame's own units."""

    heat: Cells
    """`Grid.high`, with the background's level in cells that are ignored or hold no data."""
    structure: Cells
    """From 0 on a plain surface to 1 on a sharp outline."""
    grain: float
    """The range within a plain cell: about four times the noise."""
    background: float
    equipment: float
    """The usual level on the warm side of an outline. Sky has few outlines, so it hardly counts."""

    @property
    def contrast(self) -> float:
        return max(self.equipment - self.background, self.grain)


def read_scene(pixels: Pixels, grid: Grid, watched: Cells) -> Scene:
    """`watched` is 1 in the cells to use and 0 in the rest."""
    least_grain = LEAST_GRAIN_FLOAT if pixels.dtype.kind == "f" else LEAST_GRAIN_COUNTS
    if grid.cell_px < 3:
        least_grain = max(least_grain, 4 * _noise(pixels))
    work = np.empty((4, *watched.shape), np.float32)
    grain, background, equipment = _read(grid.high, grid.low, watched, least_grain, work)
    return Scene(work[0], work[1], grain, background, equipment)


def _noise(pixels: Pixels) -> float:
    """The noise's deviation, for frames whose cells hold too few pixels to show its range."""
    line = pixels[:: max(1, pixels.size // 1500)].astype(np.float32).ravel()
    bends = np.sort(np.abs(line[2:] + line[:-2] - 2 * line[1:-1]))
    known = np.searchsorted(bends, np.inf)
    return float(bends[known // 2]) / (0.6745 * 6**0.5) if known else 0.0


@kernel
def _read(high: Cells, low: Cells, watched: Cells, least_grain: float, work: Cells) -> tuple[float, ...]:
    rows, columns = high.shape
    heat, structure, weights, floor = work[0], work[1], work[2], work[3]
    for y in range(rows):
        for x in range(columns):
            usable = (watched[y, x] > 0) & (high[y, x] > -np.inf) & (low[y, x] < np.inf)
            weights[y, x] = 1 if usable else 0
            floor[y, x] = low[y, x] if usable else np.float32(np.inf)
    # An outline may fall between two cells, so the step is taken down to the neighbours too.
    for y in range(rows):
        row, above, below = floor[y], floor[max(y - 1, 0)], floor[min(y + 1, rows - 1)]
        for x in range(columns):
            heat[y, x] = min(row[x], above[x], below[x])
        for x in range(columns - 1):
            heat[y, x] = min(heat[y, x], row[x + 1])
        for x in range(columns - 1):
            heat[y, x + 1] = min(heat[y, x + 1], row[x])
        for x in range(columns):
            structure[y, x] = high[y, x] - heat[y, x] if weights[y, x] > 0 else np.float32(0)

    background = _quantile(low, weights, 0.1)
    grain = max(_quantile(structure, weights, 0.25), np.float32(least_grain))
    plain = np.float32(1.5) * grain
    per_step = np.float32(1) / max(_quantile(structure, weights, 0.95) - plain, grain)
    for y in range(rows):
        for x in range(columns):
            outline = min(max(structure[y, x] - plain, np.float32(0)) * per_step, np.float32(1))
            structure[y, x] = outline
            heat[y, x] = high[y, x] if weights[y, x] > 0 else background
            weights[y, x] *= outline + np.float32(PLAIN_WEIGHT)
    return float(grain), float(background), float(_quantile(heat, weights, 0.65))


@kernel
def _quantile(cells: Cells, cell_weights: Cells, share: float) -> np.float32:
    """A weighted quantile by bisection: a dozen vector passes beat a sort, and need no known range."""
    values, weights = cells.ravel(), cell_weights.ravel()
    lower, upper, total = np.float32(np.inf), np.float32(-np.inf), np.float32(0)
    for i in range(len(values)):
        if weights[i] > 0:
            lower, upper = min(lower, values[i]), max(upper, values[i])
            total += weights[i]
    if total == 0:
        return np.float32(0)
    weight_below, weight_within = np.float32(0), total
    for _ in range(64):
        middle = (lower + upper) * np.float32(0.5)
        if weight_within - weight_below < 0.005 * total or not lower < middle < upper:
            break
        weight = np.float32(0)
        for i in range(len(values)):
            weight += weights[i] if values[i] <= middle else np.float32(0)
        if weight < share * total:
            lower, weight_below = middle, weight
        else:
            upper, weight_within = middle, weight
    return upper
