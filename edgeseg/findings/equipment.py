"""The equipment that a hot spot sits on, as opposed to the sky or ground behind it."""

from typing import Any

import numpy as np

from edgeseg.findings.blobs import Indices, Table
from edgeseg.jit import kernel
from edgeseg.records.pixels import Pixels

RAYS = 24
RAY_SAMPLES = 7


def surroundings(pixels: Pixels, cell_px: int, boxes: Indices) -> Table:
    """Three levels around each box, in the frame's own units and NaN where unknown.

    They are the typical one, which is what lies behind the spot; the warmest in any direction, which against
    a cold sky is the structure that carries it; and the coolest along a line through it, which over warm
    ground is that structure.
    """
    levels = np.empty((len(boxes), 3))
    _look_around(pixels, cell_px, boxes, np.empty((3, RAYS)), levels)
    return levels


def solid_level(pixels: Pixels, cell_px: int) -> float:
    """The warm end of what is at least 3 pixels thick. Anything thinner reads partly as its background."""
    step = 2 * cell_px
    levels = pixels
    for _ in range(2):
        levels = np.fmin(
            np.fmin(levels[step - 1 : -2 : step], levels[step:-1:step]), levels[step + 1 :: step]
        ).T
    ordered = np.sort(levels.astype(np.float32), axis=None)
    return float(ordered[int(0.995 * ordered.searchsorted(np.float32(np.inf)))]) if ordered.size else np.inf


@kernel
def _solid(pixels: Pixels, x: int, y: int) -> float:
    """The coolest of the 3x3 pixels around a place; infinite outside the frame or with no data."""
    least = np.inf
    if 0 < x < pixels.shape[1] - 1 and 0 < y < pixels.shape[0] - 1:
        for at_y in range(y - 1, y + 2):
            for at_x in range(x - 1, x + 2):
                value = float(pixels[np.uint64(at_y), np.uint64(at_x)])
                least = value if value < least else least
    return least


@kernel
def _insert(ordered: Table, count: Any, value: float) -> Any:
    """Add a finite value to the `count` that are in rising order; the new count."""
    if not value < np.inf:
        return count
    at = count
    while at and ordered[at - 1] > value:
        ordered[at] = ordered[at - 1]
        at -= 1
    ordered[at] = value
    return count + 1


@kernel
def _look_around(pixels: Pixels, cell_px: int, boxes: Indices, work: Table, levels: Table) -> None:
    """Take the median along each of the rays that start just outside a spot's glow."""
    samples, rays, ordered = work[0], work[1], work[2]
    for index in range(len(boxes)):
        box = boxes[index]
        x, y = (box[0] + box[2] - 1) / 2, (box[1] + box[3] - 1) / 2
        start = 0.75 * max(box[2] - box[0], box[3] - box[1]) + 2
        step = max(start, 2 * cell_px) / RAY_SAMPLES
        # A literal 0 as an argument would make numba compile its callee once more.
        known = np.int64(0)
        for ray in range(RAYS):
            across, down = np.cos(2 * np.pi * ray / RAYS), np.sin(2 * np.pi * ray / RAYS)
            count = np.int64(0)
            for sample in range(RAY_SAMPLES):
                reach = start + sample * step
                value = _solid(pixels, round(x + reach * across), round(y + reach * down))
                count = _insert(samples, count, value)
            rays[ray] = samples[count // 2] if count else np.inf
            known = _insert(ordered, known, rays[ray])
        through = np.inf
        for ray in range(RAYS // 2):
            through = min(through, max(rays[ray], rays[ray + RAYS // 2]))
        levels[index, 0] = ordered[known // 2] if known else np.nan
        levels[index, 1] = ordered[known - 1] if known else np.nan
        levels[index, 2] = through if through < np.inf else np.nan
