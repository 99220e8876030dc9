"""What a hot spot is compared with: like parts, and the equipment that it sits on."""

import math
from typing import NamedTuple

import numpy as np

from edgeseg.findings.blobs import Indices, Spot, Table
from edgeseg.findings.scene import Scene
from edgeseg.jit import kernel
from edgeseg.records.pixels import Pixels

RAYS = 24
RAY_SAMPLES = 7
PATCH = 9
LEAST_LIKENESS = 0.8
# Likeness is sought for so many spots among so many peaks, hottest first, which bounds its cost.
MOST_COMPARED = 6
MOST_PARTS = 12


class Surroundings(NamedTuple):
    """Levels around a spot in the frame's own units, NaN where unknown."""

    typical: float
    """In most directions: what lies behind the spot."""
    warmest: float
    """In the warmest direction: against a cold sky, the structure that carries it."""
    through: float
    """Along the coolest line through the spot: over warm ground, the structure that carries it."""


def surroundings(pixels: Pixels, cell_px: int, spots: list[Spot]) -> list[Surroundings]:
    levels = np.empty((len(spots), 3))
    _look_around(pixels, cell_px, _boxes(spots), np.empty((3, RAYS)), levels)
    return [Surroundings(*row) for row in levels.tolist()]


def solid_level(pixels: Pixels, cell_px: int) -> float:
    """The warm end of what is at least 3 pixels thick. Anything thinner reads partly as its background."""
    levels = np.empty(
        ((pixels.shape[0] - 1) // cell_px + 1, (pixels.shape[1] - 1) // cell_px + 1), np.float32
    )
    _sample_solids(pixels, cell_px, levels)
    ordered = np.sort(levels, axis=None)
    return float(ordered[int(0.995 * np.searchsorted(ordered, np.inf))])


def like_parts(pixels: Pixels, scene: Scene, spots: list[Spot], parts: list[Spot]) -> list[float]:
    """For each spot, the usual peak of the `parts` that look like it and are no hotter; NaN if none do."""
    levels = [math.nan] * len(spots)
    spots, parts = spots[:MOST_COMPARED], [part for part in parts if not part.cut][:MOST_PARTS]
    likeness = np.empty((len(spots), len(parts), 2))
    _compare(pixels, _boxes(spots), _boxes(parts), np.empty((2, PATCH * PATCH)), likeness)
    for index, (spot, row) in enumerate(zip(spots, likeness.tolist(), strict=True)):
        alike = [
            (depth, part.peak)
            for part, (correlation, depth) in zip(parts, row, strict=True)
            if part is not spot and correlation >= LEAST_LIKENESS and part.peak <= spot.peak + spot.rise / 4
        ]
        if alike:
            # A swell of the ground may have a clamp's shape, but not its depth.
            least_depth = min(max(alike)[0] / 4, scene.contrast / 10)
            peaks = sorted(peak for depth, peak in alike if depth >= least_depth)
            levels[index] = peaks[(len(peaks) - 1) // 2]
    return levels


def _boxes(spots: list[Spot]) -> Indices:
    return np.array([(*spot.box, spot.x, spot.y) for spot in spots], np.int64).reshape(-1, 6)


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
def _sample_solids(pixels: Pixels, cell_px: int, levels: Pixels) -> None:
    for row in range(levels.shape[0]):
        for column in range(levels.shape[1]):
            levels[row, column] = _solid(pixels, column * cell_px, row * cell_px)


@kernel
def _insert(ordered: Table, count: int, value: float) -> int:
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
        known = 0
        for ray in range(RAYS):
            across, down = np.cos(2 * np.pi * ray / RAYS), np.sin(2 * np.pi * ray / RAYS)
            count = 0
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


@kernel
def _compare(pixels: Pixels, spots: Indices, parts: Indices, patches: Table, likeness: Table) -> None:
    """Correlate each spot's patch with one of the same size on each part, shifted and mirrored to fit.

    Gives the best correlation, and the deviation within the part's patch there.
    """
    for index in range(len(spots)):
        box = spots[index]
        step_x, step_y = max((box[2] - box[0]) / 4, 1.0), max((box[3] - box[1]) / 4, 1.0)
        _sample(pixels, (box[0] + box[2] - 1) / 2, (box[1] + box[3] - 1) / 2, step_x, step_y, patches[0])
        for other in range(len(parts)):
            best, best_depth = -1.0, 0.0
            x, y = float(parts[other, 4]), float(parts[other, 5])
            for _ in range(4):
                from_x, from_y = x, y
                for move_x, move_y in ((0, 0), (1, 0), (-1, 0), (0, 1), (0, -1)):
                    at_x, at_y = from_x + move_x * step_x, from_y + move_y * step_y
                    depth = _sample(pixels, at_x, at_y, step_x, step_y, patches[1])
                    straight = mirrored = 0.0
                    for row in range(0, PATCH * PATCH, PATCH):
                        for column in range(PATCH):
                            straight += patches[0, row + column] * patches[1, row + column]
                            mirrored += patches[0, row + PATCH - 1 - column] * patches[1, row + column]
                    if max(straight, mirrored) > best:
                        best, best_depth, x, y = max(straight, mirrored), depth, at_x, at_y
                if x == from_x and y == from_y:
                    break
            likeness[index, other, 0], likeness[index, other, 1] = best, best_depth


@kernel
def _sample(pixels: Pixels, x: float, y: float, step_x: float, step_y: float, patch: Table) -> float:
    """Fill `patch` with values around a place, scaled to no mean and unit length; their deviation."""
    height, width = pixels.shape
    mean = energy = 0.0
    for row in range(PATCH):
        line = pixels[min(max(int(y + 0.5 + (row - PATCH // 2) * step_y), 0), height - 1)]
        for column in range(PATCH):
            value = line[min(max(int(x + 0.5 + (column - PATCH // 2) * step_x), 0), width - 1)]
            patch[row * PATCH + column] = value
            mean += value / len(patch)
    for i in range(len(patch)):
        energy += (patch[i] - mean) ** 2
    for i in range(len(patch)):
        patch[i] = (patch[i] - mean) / np.sqrt(energy)
    return float(np.sqrt(energy / len(patch)))
