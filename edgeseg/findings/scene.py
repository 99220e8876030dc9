"""The levels of a frame: its noise, its cold background, and its equipment."""

from typing import NamedTuple

import cv2
import numpy as np

from edgeseg.findings.grid import Cells, Grid
from edgeseg.jit import kernel
from edgeseg.records.pixels import Pixels

# Every cell counts a little, or a lone hot spot on a plain wall would be the only structure in view.
PLAIN_WEIGHT = 0.04
# Rounding and compression leave steps of a count or two on a surface that has no noise.
LEAST_GRAIN_COUNTS = 3.0
LEAST_GRAIN_FLOAT = 1e-20
_BESIDE = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))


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
    work = np.empty((3, *watched.shape), np.float32)
    heat, structure, weights = work[0], work[1], work[2]
    _mask(grid.high, grid.low, watched, heat, weights)
    # An outline may fall between two cells, so the step is taken down to the neighbours too.
    cv2.subtract(grid.high, cv2.erode(heat, _BESIDE), structure)
    background = _quantile(grid.low, weights, 0.1)
    grain = max(_quantile(structure, weights, 0.25), least_grain)
    plain = 1.5 * grain
    sharp = max(_quantile(structure, weights, 0.95) - plain, grain)
    _weigh_outlines(grid.high, background, plain, sharp, heat, structure, weights)
    return Scene(heat, structure, grain, background, _quantile(heat, weights, 0.65))


def _noise(pixels: Pixels) -> float:
    """The noise's deviation, for frames whose cells hold too few pixels to show its range."""
    line = pixels[:: max(1, pixels.size // 1500)].astype(np.float32).ravel()
    bends = np.sort(np.abs(line[2:] + line[:-2] - 2 * line[1:-1]))
    known = np.searchsorted(bends, np.inf)
    return float(bends[known // 2]) / (0.6745 * 6**0.5) if known else 0.0


@kernel
def _mask(high: Cells, low: Cells, watched: Cells, floor: Cells, weights: Cells) -> None:
    """A cell that is ignored or holds no data has no weight, and an infinite floor."""
    for y in range(high.shape[0]):
        for x in range(high.shape[1]):
            usable = (watched[y, x] > 0) & (high[y, x] > -np.inf) & (low[y, x] < np.inf)
            weights[y, x] = 1 if usable else 0
            floor[y, x] = low[y, x] if usable else np.float32(np.inf)


@kernel
def _weigh_outlines(
    high: Cells, background: float, plain: float, sharp: float, heat: Cells, structure: Cells, weights: Cells
) -> None:
    """Turn the steps in `structure` into shares from `plain` to `sharp` above it, and weigh cells by them."""
    least, per_step, zero = np.float32(plain), np.float32(1 / sharp), np.float32(0)
    for y in range(high.shape[0]):
        for x in range(high.shape[1]):
            usable = weights[y, x] > 0
            outline = min(max(structure[y, x] - least, zero) * per_step, np.float32(1)) if usable else zero
            structure[y, x] = outline
            heat[y, x] = high[y, x] if usable else np.float32(background)
            weights[y, x] *= outline + np.float32(PLAIN_WEIGHT)


@kernel
def _quantile(cells: Cells, cell_weights: Cells, share: float) -> float:
    """A weighted quantile by bisection: a dozen vector passes beat a sort, and need no known range."""
    values, weights = cells.ravel(), cell_weights.ravel()
    lower, upper, total = np.float32(np.inf), np.float32(-np.inf), np.float32(0)
    for i in range(len(values)):
        if weights[i] > 0:
            lower, upper = min(lower, values[i]), max(upper, values[i])
            total += weights[i]
    if total == 0:
        return 0.0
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
    return float(upper)
