"""What each spot is compared with: its like parts, and the equipment that it sits on."""

import math
from typing import NamedTuple

import numpy as np

from edgeseg.findings.blobs import Indices, Spot
from edgeseg.findings.equipment import solid_level, surroundings
from edgeseg.findings.grid import Grid
from edgeseg.findings.likeness import like_parts
from edgeseg.findings.scene import Scene
from edgeseg.findings.sky import CLEAR_SKY_C, EVEN_K, STANDS_OUT_K, Sky
from edgeseg.records.calibration import Calibration
from edgeseg.records.pixels import Pixels

# Equipment is never much cooler than the air.
SKY_BELOW_AIR_K = 5.0
# Parts under load run this much warmer than the rest. More than that is the fault's own heat.
LOADED_K = 5.0
# Past the first so many spots, the reference is the equipment of the frame as a whole.
MOST_EXAMINED = 32


class Reading(NamedTuple):
    """A spot in Celsius. A reference is NaN if there is none in view."""

    peak_c: float
    like_parts_c: float
    equipment_c: float
    behind_c: float
    """Whatever is around it, which may be sky."""


def read(
    pixels: Pixels,
    grid: Grid,
    scene: Scene,
    sky: Sky,
    spots: list[Spot],
    summits: Indices,
    calibration: Calibration,
    air_c: float | None,
) -> list[Reading]:
    levels = np.full((len(spots), 8), np.nan)
    levels[:, 0] = [spot.peak for spot in spots]
    levels[:, 1] = [spot.shore for spot in spots]
    levels[:, 2] = min(scene.equipment, solid_level(pixels, grid.cell_px))
    boxes, examined = np.array([spot.box for spot in spots[:MOST_EXAMINED]]), levels[:MOST_EXAMINED]
    examined[:, 3:5] = like_parts(pixels, grid.cell_px, scene, boxes, examined[:, 0], summits)
    examined[:, 5:] = surroundings(pixels, grid.cell_px, boxes)
    table = calibration.to_celsius(levels).astype(float).round(2).tolist()

    usual_c = table[0][2]
    sky_c = CLEAR_SKY_C if air_c is None else air_c - SKY_BELOW_AIR_K
    if air_c is None and usual_c < sky_c + STANDS_OUT_K and sky.has_solid_equipment:
        sky_c = usual_c - STANDS_OUT_K  # A frost.
    unexamined_c = usual_c if usual_c >= sky_c else math.nan

    readings: list[Reading] = []
    for spot, (peak_c, equipment_c, _, like_c, *around) in zip(spots, table, strict=True):
        if math.isnan(equipment_c):
            examine = len(readings) < MOST_EXAMINED
            equipment_c = _equipment_c(spot, sky, usual_c, sky_c, air_c, *around) if examine else unexamined_c
        # Where the equipment is the cool thing in view, the warm shapes around it are patches of ground.
        if like_c < sky_c or (equipment_c < usual_c - STANDS_OUT_K and not sky.in_view):
            like_c = math.nan
        readings.append(Reading(peak_c, like_c, equipment_c, around[1]))
    return readings


def _equipment_c(
    spot: Spot,
    sky: Sky,
    usual_c: float,
    sky_c: float,
    air_c: float | None,
    other_parts_c: float,
    typical_c: float,
    warmest_c: float,
    through_c: float,
) -> float:
    """The structure that the spot sits on, or NaN if there is only sky. `usual_c` is the frame's level."""
    cooler_c = usual_c - STANDS_OUT_K
    even = warmest_c < typical_c + EVEN_K
    if even and typical_c > cooler_c - STANDS_OUT_K and sky.is_behind(spot.box):
        if not sky.has_solid_equipment:
            return math.nan
    elif through_c > sky_c and (typical_c > cooler_c or not sky.in_view):
        if through_c < cooler_c:
            return through_c
        if through_c > warmest_c - EVEN_K:
            return typical_c

    standing_out_k = warmest_c - typical_c
    if usual_c < sky_c:
        # Most of what is in view is sky, and a structure is told from it by standing well out.
        carried = standing_out_k > 2 * STANDS_OUT_K and (air_c is None or warmest_c >= sky_c)
        return warmest_c if carried else math.nan
    loaded_c = max(usual_c, other_parts_c, warmest_c if standing_out_k > STANDS_OUT_K else usual_c)
    return min(loaded_c, round(usual_c + LOADED_K, 2))
