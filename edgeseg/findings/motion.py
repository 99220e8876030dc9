"""How the picture moved from one frame to another."""

from typing import NamedTuple

import numpy as np

from edgeseg.findings.grid import Cells
from edgeseg.findings.scene import Scene
from edgeseg.jit import kernel

COARSE_CELLS = 4


class Shift(NamedTuple):
    x: float
    y: float
    match: float
    """How well it explains the new frame: near 1 for a plain pan, near 0 for a cut or a blank view."""


def find_shift(before: Scene, after: Scene, cell_px: int) -> Shift:
    """The shift in pixels, up to half the frame. It compares outlines, which no gain or offset moves."""
    rows, columns = after.structure.shape
    fine = np.empty((2, rows, columns), np.float32)
    coarse = np.zeros((2, -(-rows // COARSE_CELLS), -(-columns // COARSE_CELLS)), np.float32)
    x, y, match = _find_shift(before.structure, after.structure, fine, coarse)
    return Shift(x * cell_px, y * cell_px, match)


def has_changed(before: Scene, after: Scene) -> bool:
    """A good part of the structure has moved, in any way. Noise and a change of level do not count."""
    change = (after.heat - before.heat).ravel()
    change = np.abs(change - np.sort(change)[change.size // 2])
    beyond_noise = max(2 * after.grain, 8 * float(np.sort(change)[change.size // 2]))
    return bool(np.count_nonzero(change > beyond_noise) > max(4, 0.05 * after.structure.sum()))


@kernel
def _find_shift(before: Cells, after: Cells, fine: Cells, coarse: Cells) -> tuple[float, float, float]:
    """Try every shift on the coarse grid, then climb to the best one on the fine grid."""
    _prepare(before, fine[0], coarse[0])
    _prepare(after, fine[1], coarse[1])
    old, new = fine[0], fine[1]
    energy = np.sqrt(_correlation(old, old, 0, 0) * _correlation(new, new, 0, 0))
    if energy < 1:
        return 0.0, 0.0, 0.0

    rows, columns = coarse[0].shape
    best, x, y = -np.inf, 0, 0
    for down in range(-(rows // 2), rows // 2 + 1):
        for across in range(-(columns // 2), columns // 2 + 1):
            value = _correlation(coarse[0], coarse[1], across, down)
            if value > best:
                best, x, y = value, across * COARSE_CELLS, down * COARSE_CELLS

    best = _correlation(old, new, x, y)
    while True:
        left, right = _correlation(old, new, x - 1, y), _correlation(old, new, x + 1, y)
        up, below = _correlation(old, new, x, y - 1), _correlation(old, new, x, y + 1)
        better = max(left, right, up, below)
        if better <= best:
            break
        best = better
        if better in (left, right):
            x += 1 if better == right else -1
        else:
            y += 1 if better == below else -1
    return x + _summit(left, best, right), y + _summit(up, best, below), best / energy


@kernel
def _prepare(structure: Cells, fine: Cells, coarse: Cells) -> None:
    rows, columns = structure.shape
    total = np.float32(0)
    for y in range(rows):
        for x in range(columns):
            total += structure[y, x]
    mean = total / np.float32(rows * columns)
    for y in range(rows):
        line, pooled = fine[y], coarse[y // COARSE_CELLS]
        for x in range(columns):
            line[x] = structure[y, x] - mean
        for x in range(columns):
            pooled[x // COARSE_CELLS] += line[x]


@kernel
def _correlation(old: Cells, new: Cells, across: int, down: int) -> float:
    """A sum over the overlap only, so that of two equal matches the smaller shift wins."""
    rows, columns = old.shape
    # Unsigned indices spare the test for a negative one, which would stop the loop from vectorising.
    old_start, new_start = np.uint64(max(-across, 0)), np.uint64(max(across, 0))
    total = np.float32(0)
    for y in range(max(-down, 0), rows - max(down, 0)):
        for x in range(np.uint64(max(columns - abs(across), 0))):
            total += old[y, old_start + x] * new[y + down, new_start + x]
    return float(total)


@kernel
def _summit(before: float, middle: float, after: float) -> float:
    """Where a peak with straight flanks through three evenly spaced values lies, from the middle one."""
    depth = middle - min(before, after)
    return (after - before) / (2 * depth) if depth > 0 else 0.0
