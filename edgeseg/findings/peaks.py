"""Peaks that stand above the equipment, and how likely each is to be a fault.

Three things count, each for a physical reason:

- Height over the equipment, in units of the equipment's contrast with its background. A healthy clamp on a
  thin wire is far above its surroundings, but level with the pole.
- Rivals: other small things nearby that are about as warm. Three like phases, or dozens of sun-warmed stones,
  vouch for one another. Broad surfaces are no rivals, and a much hotter fault is one only within its own glow.
- The length of outline on the frame's edge. What runs out of view is mostly a building or the ground.
"""

from typing import NamedTuple

import cv2
import numpy as np

from edgeseg.findings.blobs import Blobs, Indices, Table, outline
from edgeseg.findings.grid import Cells
from edgeseg.findings.scene import Scene
from edgeseg.jit import kernel

# Log-odds of a fault for each of the three features and a constant, fitted by tests/findings/fit.py.
WEIGHTS = np.array([1.6, -1.6, -2.35, 2.1])
REACH_CELLS = 12
MUCH_HOTTER = 2.5
_SMALL_THING = np.ones((5, 5), np.uint8)
_GLOW = np.ones((7, 7), np.uint8)


class Peaks(NamedTuple):
    """Hottest first."""

    blobs: Blobs
    features: Table

    @property
    def odds(self) -> Table:
        return self.features @ WEIGHTS


def find_peaks(scene: Scene, contrast: float, saturation: float) -> Peaks:
    """Each is outlined at half its rise. `contrast` is the unit of height."""
    heat = scene.heat
    clipped = heat >= saturation
    if clipped.any():
        # The camera hides how hot these are, and a fault's core is the first thing to be clipped.
        heat = heat + np.float32(contrast) * clipped
    summits = cv2.dilate(heat, _SMALL_THING)
    seeds = np.flatnonzero(heat >= np.maximum(summits, scene.equipment + scene.grain))
    blobs = outline(heat, seeds[np.argsort(-heat.ravel()[seeds], kind="stable")], scene.equipment, 0.5)

    features = np.empty((len(blobs.table), len(WEIGHTS)))
    relief, glow = cv2.morphologyEx(heat, cv2.MORPH_TOPHAT, _SMALL_THING), cv2.dilate(heat, _GLOW)
    warm = np.empty((5, heat.size), np.float32)
    _describe(heat, relief, glow, blobs.table, scene.equipment, contrast, warm, features)
    return Peaks(blobs, features)


@kernel
def _describe(
    heat: Cells,
    relief: Cells,
    glow: Cells,
    table: Indices,
    equipment: float,
    contrast: float,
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
        rivals = zero
        for i in range(count):
            # From nothing at a third of this peak's rise to all at two thirds.
            as_warm = min(max(np.float32(3) * rises[i] / rise - one, zero), one)
            as_small = min(reliefs[i] / rise, one)
            across, down = xs[i] - column, ys[i] - row
            near = one / (one + (across * across + down * down) / np.float32(REACH_CELLS**2))
            near *= near if glows[i] > np.float32(MUCH_HOTTER) * rise else one
            own = (xs[i] >= left) & (xs[i] <= right) & (ys[i] >= top) & (ys[i] <= bottom)
            rivals += zero if own else as_warm * as_small * near
        features[index, 0] = np.log(rise / contrast)
        features[index, 1] = np.log1p(rivals / 2)
        features[index, 2] = np.log1p(blob[7])
        features[index, 3] = 1
