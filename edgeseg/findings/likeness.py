"""Like parts: the other things in view that have a hot spot's size and shape, such as the other phases."""

import math

import numpy as np

from edgeseg.findings.blobs import Indices, Table
from edgeseg.findings.grid import Cells
from edgeseg.findings.scene import Scene
from edgeseg.jit import kernel
from edgeseg.records.pixels import Pixels

PATCH = 9
LEAST_CORRELATION = 0.75
# Twins differ a little, so a part may be hotter than the spot by this share of the spot's rise.
LEEWAY = 0.25
# The hottest so many spots are compared with the hottest so many parts, which bounds the cost.
MOST_SPOTS = 6
MOST_PARTS = 14


def like_parts(
    pixels: Pixels, cell_px: int, scene: Scene, boxes: Indices, peaks: Table, summits: Indices
) -> list[tuple[float, float]]:
    """For each spot, the middle peak of the parts that look like it, and that of all much cooler parts.

    Either is NaN if there are none.
    """
    # A swell of the ground may have a clamp's shape, but not its sharp outline.
    parts = summits[scene.structure.ravel()[summits] >= 0.5]
    # A level top is one part, however many cells it has: only its first counts.
    heat, columns = scene.heat.ravel(), scene.heat.shape[1]
    earlier = parts[:, None] - (1, columns - 1, columns, columns + 1)
    parts = parts[(heat.take(earlier, mode="wrap") != heat[parts, None]).all(axis=1)][:MOST_PARTS]
    correlations = np.full((len(boxes), len(parts)), -1.0)
    patches = np.empty((3, PATCH**2), np.float32)
    _compare(pixels, cell_px, scene.heat, boxes[:MOST_SPOTS], parts, patches, correlations)

    levels = []
    part_peaks = heat[parts].tolist()
    for peak, row in zip(peaks.tolist(), correlations.tolist(), strict=True):
        rise = peak - scene.equipment
        cooler = [part for part in part_peaks if part < peak - rise / 2]
        alike = [
            part
            for part, correlation in zip(part_peaks, row, strict=True)
            if correlation >= LEAST_CORRELATION and part <= peak + LEEWAY * rise
        ]
        # It takes three phases to vouch for one another: a single warm twin may be a second fault.
        levels.append(
            (_middle(alike if len(alike) > 1 else [p for p in alike if p in cooler]), _middle(cooler))
        )
    return levels


def _middle(falling: list[float]) -> float:
    return falling[len(falling) // 2] if falling else math.nan


@kernel
def _compare(
    pixels: Pixels,
    cell_px: int,
    heat: Cells,
    boxes: Indices,
    parts: Indices,
    patches: Cells,
    correlations: Table,
) -> None:
    """Correlate each spot's patch with one of the same size on each part, shifted and mirrored to fit."""
    height, width = pixels.shape
    own, mirrored, other = patches[0], patches[1], patches[2]
    for index in range(len(boxes)):
        left, top, right, bottom = boxes[index, 0], boxes[index, 1], boxes[index, 2], boxes[index, 3]
        step_x, step_y = max((right - left) / 4, 1.0), max((bottom - top) / 4, 1.0)
        _sample(pixels, (left + right - 1) / 2, (top + bottom - 1) / 2, step_x, step_y, own)
        _sample(pixels, (left + right - 1) / 2, (top + bottom - 1) / 2, -step_x, step_y, mirrored)
        for part in range(len(parts)):
            row, column = divmod(parts[part], heat.shape[1])
            x, y = float(column * cell_px), float(row * cell_px)
            for at_y in range(row * cell_px, min((row + 1) * cell_px, height)):
                for at_x in range(column * cell_px, min((column + 1) * cell_px, width)):
                    if pixels[at_y, at_x] >= heat[row, column]:
                        x, y = float(at_x), float(at_y)

            best = -1.0
            for _ in range(5):
                from_x, from_y = x, y
                for move in range(int(best > -1), 5):
                    to_x = from_x + step_x * ((move == 1) - (move == 2))
                    to_y = from_y + step_y * ((move == 3) - (move == 4))
                    _sample(pixels, to_x, to_y, step_x, step_y, other)
                    straight = flipped = np.float32(0)
                    for i in range(len(other)):
                        straight += own[i] * other[i]
                        flipped += mirrored[i] * other[i]
                    if max(straight, flipped) > best:
                        best, x, y = float(max(straight, flipped)), to_x, to_y
                if x == from_x and y == from_y:
                    break
            itself = left - step_x <= x < right + step_x and top - step_y <= y < bottom + step_y
            correlations[index, part] = -1.0 if itself else best


@kernel
def _sample(pixels: Pixels, x: float, y: float, step_x: float, step_y: float, patch: Cells) -> None:
    """Fill `patch` with values around a place, scaled to no mean and unit length."""
    height, width = pixels.shape
    for column in range(PATCH):
        at_x = np.uint64(min(max(int(x + 0.5 + (column - PATCH // 2) * step_x), 0), width - 1))
        for row in range(PATCH):
            at_y = np.uint64(min(max(int(y + 0.5 + (row - PATCH // 2) * step_y), 0), height - 1))
            patch[row * PATCH + column] = pixels[at_y, at_x]
    total = energy = np.float32(0)
    for i in range(len(patch)):
        total += patch[i]
    mean = total / np.float32(len(patch))
    for i in range(len(patch)):
        patch[i] -= mean
        energy += patch[i] * patch[i]
    scale = np.float32(1) / np.sqrt(energy)
    for i in range(len(patch)):
        patch[i] *= scale
