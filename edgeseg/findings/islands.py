"""Hot spots on broad, cool equipment, such as a cell of a solar panel over sunlit ground.

They may be cooler than most of the frame, so `peaks` passes them over. What marks them is that one even
temperature surrounds them, which is true of no stone and no gap in a lattice.
"""

import cv2
import numpy as np

from edgeseg.findings.blobs import Spot, measure, outline
from edgeseg.findings.grid import Grid
from edgeseg.findings.scene import Scene
from edgeseg.records.pixels import Pixels

# The surroundings may vary by this share of the spot's rise over them.
EVENNESS = 0.25
# Rings of cells: a tight one for narrow equipment, and a wide one for large spots.
_SHORES = [np.pad(np.zeros((side, side), np.uint8), 1, constant_values=1) for side in (3, 5)]


def find_islands(pixels: Pixels, grid: Grid, scene: Scene, least_rise: float) -> list[Spot]:
    """Only for a frame with no sky in it, against which every healthy clamp would be an island."""
    return [spot for ring in _SHORES for spot in _within(ring, pixels, grid, scene, least_rise)]


def _within(ring: Pixels, pixels: Pixels, grid: Grid, scene: Scene, least_rise: float) -> list[Spot]:
    shore = cv2.dilate(scene.heat, ring, borderType=cv2.BORDER_REPLICATE)
    rises = np.asarray(scene.heat - shore, np.float32)
    seeds = np.flatnonzero(rises > least_rise)
    if seeds.size:
        unevenness = shore - cv2.erode(scene.heat, ring)
        seeds = seeds[unevenness.ravel()[seeds] < EVENNESS * rises.ravel()[seeds]]
    if not seeds.size:
        return []

    blobs = outline(rises, seeds[np.argsort(-rises.ravel()[seeds], kind="stable")], 0.0, 0.5)
    columns, rows = blobs.table[:, :2].T
    blobs.levels[:] += shore[rows, columns]
    spots = measure(pixels, grid, scene, blobs)
    for spot, rise in zip(spots, rises[rows, columns].tolist(), strict=True):
        spot.rise, spot.score = rise, round(rise / (rise + least_rise), 3)
    return [spot for spot in spots if not spot.spike]
