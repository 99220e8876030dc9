"""How the picture moved from one frame to another."""

from typing import Any, NamedTuple

import numpy as np

from edgeseg.findings.grid import Cells
from edgeseg.findings.scene import Scene
from edgeseg.jit import kernel

COARSE_CELLS = 4
# Lattices and rows of panels repeat, and hot spots do not, so they are the better landmarks.
HOT_WEIGHT = 4.0
# Of two matches this nearly equal, the one without a leap is the likelier.
NEARLY = 0.85

Found = tuple[float, float, float]


class Shift(NamedTuple):
    x: float
    y: float
    match: float
    """How well it explains the new frame: near 1 for a plain pan, near 0 for a cut or a blank view."""


def find_shift(before: Scene, after: Scene, cell_px: int) -> Shift:
    """The shift in pixels, up to half the frame. It compares outlines, which no gain or offset moves."""
    rows, columns = after.structure.shape
    fine = np.zeros((2, rows, columns + columns // 2 + COARSE_CELLS), np.float32)
    coarse = np.zeros((2, -(-rows // COARSE_CELLS), -(-fine.shape[2] // COARSE_CELLS)), np.float32)
    for scene, lines, pooled in zip((before, after), fine, coarse, strict=True):
        _landmarks(scene.structure, scene.heat, scene.equipment, scene.contrast, lines, pooled)
    x, y, match = _find_shift(fine[0], fine[1], coarse[0], coarse[1], columns)
    return Shift(x * cell_px, y * cell_px, match)


def has_changed(before: Scene, after: Scene) -> bool:
    """A good part of the structure has moved, in any way.

    Noise and a change of level do not count, and neither does one thing that passes a hovering camera.
    """
    change = after.heat - before.heat
    change = np.abs(change - np.sort(change, axis=None)[change.size // 2])
    beyond_noise = max(2 * after.grain, 8 * float(np.sort(change, axis=None)[change.size // 2]))
    rows, columns = np.nonzero(change > beyond_noise)
    if len(rows) <= max(4, 0.05 * after.structure.sum()):
        return False
    return bool(max(np.ptp(rows), np.ptp(columns)) > min(change.shape) / 2)


@kernel
def _find_shift(old: Cells, new: Cells, old_coarse: Cells, new_coarse: Cells, columns: int) -> Found:
    """Climb from no shift and, unless that matches well, from the best of all shifts on the coarse grid."""
    # A literal 0 as an argument would make numba compile its callee once more.
    x = y = np.int64(0)
    energy = np.sqrt(_correlation(old, old, x, y) * _correlation(new, new, x, y))
    if energy < 1:
        return 0.0, 0.0, 0.0
    found = _climb(old, new, x, y)
    if found[2] < NEARLY * energy:
        most_down, most_across = len(old) // COARSE_CELLS // 2, columns // COARSE_CELLS // 2
        best = -np.inf
        for down in range(-most_down, most_down + 1):
            for across in range(-most_across, most_across + 1):
                value = _correlation(old_coarse, new_coarse, across, down)
                if value > best:
                    best, x, y = value, np.int64(across * COARSE_CELLS), np.int64(down * COARSE_CELLS)
        leap = _climb(old, new, x, y) if x or y else found
        found = leap if found[2] < NEARLY * leap[2] else found
    return found[0], found[1], found[2] / energy


@kernel
def _climb(old: Cells, new: Cells, x: Any, y: Any) -> Found:
    best = _correlation(old, new, x, y)
    while True:
        left, right = _correlation(old, new, x - 1, y), _correlation(old, new, x + 1, y)
        up, below = _correlation(old, new, x, y - 1), _correlation(old, new, x, y + 1)
        better = max(left, right, up, below)
        if not better > best:
            return x + _summit(left, best, right), y + _summit(up, best, below), best
        best = better
        if max(left, right) > max(up, below):
            x += 1 if right > left else -1
        else:
            y += 1 if below > up else -1


@kernel
def _landmarks(
    structure: Cells, heat: Cells, equipment: float, contrast: float, fine: Cells, coarse: Cells
) -> None:
    """Outlines, weighted by their heat and with the mean taken off, at both scales."""
    rows, columns = structure.shape
    level, per_rise = np.float32(equipment), np.float32(2 / contrast)
    total, zero, one = np.float32(0), np.float32(0), np.float32(1)
    for y in range(rows):
        for x in range(columns):
            hot = min(max((heat[y, x] - level) * per_rise, zero), one)
            fine[y, x] = structure[y, x] * (one + np.float32(HOT_WEIGHT - 1) * hot)
            total += fine[y, x]
    mean = total / np.float32(rows * columns)
    for y in range(rows):
        line, pooled = fine[y], coarse[y // COARSE_CELLS]
        for x in range(columns):
            line[x] -= mean
        for x in range(np.uint64(-(-columns // COARSE_CELLS))):
            for inner in range(np.uint64(COARSE_CELLS)):
                pooled[x] += line[x * np.uint64(COARSE_CELLS) + inner]


@kernel
def _correlation(old: Cells, new: Cells, across: Any, down: Any) -> float:
    """A sum over the overlap only, so that of two equal matches the smaller shift wins.

    Each row ends in enough zeros that a shift is an offset into the flat array.
    """
    offset = down * old.shape[1] + across
    old_flat, new_flat = old.ravel()[max(-offset, 0) :], new.ravel()[max(offset, 0) :]
    total = np.float32(0)
    for i in range(min(len(old_flat), len(new_flat))):
        total += old_flat[i] * new_flat[i]
    return float(total)


@kernel
def _summit(before: float, middle: float, after: float) -> float:
    """Where a peak with straight flanks through three evenly spaced values lies, from the middle one."""
    depth = middle - min(before, after)
    return (after - before) / (2 * depth) if depth > 0 else 0.0
