"""Peaks that stand above the equipment, and how likely each is to be a fault.

Three things count, each for a physical reason:

- Height over the equipment, in units of the equipment's contrast with its background. A healthy clamp on a
  thin wire is far above its surroundings, but level with the pole.
- Rivals: other small things nearby that are about as warm. Three like phases, or dozens of sun-warmed stones,
  vouch for one another. Broad surfaces are no rivals, and all hotter things count as one twin at most.
- The length of outline on the frame's edge. What runs out of view is mostly a building or the ground.
"""

from typing import NamedTuple

import cv2
import numpy as np

from edgeseg.findings.blobs import Blobs, Indices, Table, outline
from edgeseg.findings.grid import Cells
from edgeseg.findings.scene import Scene
from edgeseg.jit import kernel

# Log-odds of a fault for each of the three features and a constant, fitted by benchmarks/hotspots.py.
WEIGHTS = np.array([1.77, -1.75, -2.01, 2.15])
REACH_CELLS = 12
# By the ratio of rises. What is much hotter is a rival only from close by, where a peak may be part of it.
HOTTER, MUCH_HOTTER = 1.3, 2.5
# A colder sky makes a fault no less of one, so a contrast that is known in kelvin counts only up to this.
MOST_CONTRAST_K = 25.0
# Between this rise and half as much again, one small twin or any hotter neighbour stops being an excuse.
CLEAR_RISE_K = 6.0
TWIN_CELLS = 6
_SMALL_THING = np.ones((5, 5), np.uint8)
_GLOW = np.ones((7, 7), np.uint8)


class Peaks(NamedTuple):
    """Hottest first."""

    blobs: Blobs
    features: Table
    summits: Indices
    """The flat index of every cell that tops those around it, shoulders of other peaks included."""

    @property
    def odds(self) -> Table:
        return np.asarray(self.features @ WEIGHTS)


def find_peaks(scene: Scene, saturation: float, kelvin: float) -> Peaks:
    """Each is outlined at half its rise. `kelvin` is one kelvin in the frame's units, or infinite."""
    contrast = min(scene.contrast, MOST_CONTRAST_K * kelvin)
    heat = scene.heat
    nearby = cv2.dilate(heat, _SMALL_THING)
    summits = np.flatnonzero(heat >= np.maximum(nearby, scene.equipment + scene.grain))
    summits = summits[np.argsort(-heat.ravel()[summits], kind="stable")]
    blobs = outline(heat, summits, scene.equipment, 0.5)

    clipped = heat >= saturation
    if clipped.any():
        # The camera hides how hot these are, and a fault's small core is the first thing to be clipped.
        small = (blobs.table[:, 4:6] - blobs.table[:, 2:4]).max(axis=1) < len(_GLOW)
        bonus = np.zeros(len(summits) + 1, np.float32)
        bonus[blobs.table[small, 6]] = contrast
        heat = heat + bonus[blobs.labels] * clipped
    features = np.empty((len(blobs.table), len(WEIGHTS)))
    relief = np.asarray(cv2.morphologyEx(heat, cv2.MORPH_TOPHAT, _SMALL_THING), np.float32)
    glow = np.asarray(cv2.dilate(heat, _GLOW), np.float32)
    warm = np.empty((5, heat.size), np.float32)
    _describe(
        heat, relief, glow, blobs.table, scene.equipment, contrast, CLEAR_RISE_K * kelvin, warm, features
    )
    return Peaks(blobs, features, summits)


@kernel
def _describe(
    heat: Cells,
    relief: Cells,
    glow: Cells,
    table: Indices,
    equipment: float,
    contrast: float,
    clear_rise: float,
    warm: Cells,
    features: Table,
) -> None:
    """`relief` is how far a cell stands out at a small scale, and `glow` the hottest level close to it."""
    xs, ys, rises, reliefs, glows = warm[0], warm[1], warm[2], warm[3], warm[4]
    count = 0
    for y in range(heat.shape[0]):
        for x in range(heat.shape[1]):
            xs[count], ys[count], reliefs[count] = x, y, relief[y, x]
            rises[count], glows[count] = heat[y, x] - equipment, glow[y, x] - equipment
            count += (heat[y, x] > equipment) & (relief[y, x] > 0)

    zero, one = np.float32(0), np.float32(1)
    for index in range(len(table)):
        blob = table[index]
        column, row = np.float32(blob[0]), np.float32(blob[1])
        left, top = np.float32(blob[2] - 1), np.float32(blob[3] - 1)
        right, bottom = np.float32(blob[4] + 1), np.float32(blob[5] + 1)
        rise = np.float32(heat[blob[1], blob[0]] - equipment)
        itself = alike = hotter = zero
        for i in range(count):
            # From nothing at a third of this peak's rise to all at two thirds.
            as_warm = min(max(np.float32(3) * rises[i] / rise - one, zero), one)
            as_small = min(reliefs[i] / rise, one)
            across, down = xs[i] - column, ys[i] - row
            near = one / (one + (across * across + down * down) / np.float32(REACH_CELLS**2))
            near *= near if glows[i] > np.float32(MUCH_HOTTER) * rise else one
            own = (xs[i] >= left) & (xs[i] <= right) & (ys[i] >= top) & (ys[i] <= bottom)
            above = glows[i] > np.float32(HOTTER) * rise
            weight = as_warm * as_small
            itself += weight if own else zero
            alike += zero if own | above else weight * near
            hotter += weight * near if above & (not own) else zero
        clear = min(max(2 * (float(rise) / clear_rise - 1), 0.0), 1.0)
        rivals = max(float(alike) - clear * min(float(itself), TWIN_CELLS), 0.0)
        rivals += (1 - clear) * float(min(hotter, itself))
        features[index, 0] = np.log(rise / contrast)
        features[index, 1] = np.log1p(rivals / 2)
        features[index, 2] = np.log1p(blob[7])
        features[index, 3] = 1
