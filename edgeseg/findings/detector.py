"""The spots of one frame, scored and graded. Nothing here remembers an earlier frame."""

import math

import numpy as np

from edgeseg.findings.blobs import Indices, Spot, Table, measure
from edgeseg.findings.equipment import solid_level, surroundings
from edgeseg.findings.grading import SKY_BELOW_C, STANDS_OUT_K, Grader, Reading
from edgeseg.findings.grid import Cells, Grid, reduce
from edgeseg.findings.islands import find_islands
from edgeseg.findings.likeness import like_parts
from edgeseg.findings.limit import spots_over
from edgeseg.findings.peaks import find_peaks
from edgeseg.findings.scene import Scene, read_scene
from edgeseg.records.calibration import Calibration
from edgeseg.records.pixels import Pixels
from edgeseg.settings.findings import FindingsSettings

# Log-odds that make a peak suspect at the middle sensitivity, and their range over all sensitivities.
SUSPECT_ODDS = -0.8
SENSITIVITY_ODDS = 6.0
# A peak this much short of suspect still keeps its track alive.
FAINT_ODDS = 2.0
# Sunshine does not put a part this far above the rest, whatever its shape and neighbours.
SURE_RISE_K = 40.0
# The rise that makes an island suspect at the middle sensitivity. It halves at the highest.
ISLAND_RISE_K = 6.0
# Any sky that reads warmer than this is low cloud, which is about as warm as the air.
WARMEST_SKY_C = 15.0
# Past the hottest so many spots, the reference is the equipment of the frame as a whole.
MOST_EXAMINED = 32
# Lossy video leaves a clipped top a few counts short.
_CLIPPED_8_BIT = 252


class Detector:
    def __init__(self, settings: FindingsSettings) -> None:
        self._zones = settings.ignore
        self._least_odds = SUSPECT_ODDS + SENSITIVITY_ODDS * (0.5 - settings.sensitivity)
        self._island_k = ISLAND_RISE_K * 4 ** (0.5 - settings.sensitivity)
        self._grader = Grader(settings)
        self._watched: Cells = np.empty((0, 0), np.float32)
        self._watched_shape: tuple[int, ...] = ()

    def survey(self, pixels: Pixels) -> tuple[Grid, Scene]:
        grid = reduce(pixels)
        if pixels.shape != self._watched_shape:
            self._watched, self._watched_shape = np.ones_like(grid.high), pixels.shape
            rows, columns = (side / grid.cell_px for side in pixels.shape)
            for left, top, right, bottom in self._zones:
                self._watched[
                    int(top * rows) : math.ceil(bottom * rows),
                    int(left * columns) : math.ceil(right * columns),
                ] = 0
        return grid, read_scene(pixels, grid, self._watched)

    def detect(self, pixels: Pixels, grid: Grid, scene: Scene, calibration: Calibration | None) -> list[Spot]:
        """Hottest first. With a calibration, every suspect spot has a grade."""
        saturation = _saturation(pixels, calibration)
        kelvin = counts_per_kelvin(calibration, scene.equipment)
        peaks = find_peaks(scene, saturation, kelvin)
        odds = peaks.odds
        if calibration is not None:
            rises = scene.heat[peaks.blobs.table[:, 1], peaks.blobs.table[:, 0]] - scene.equipment
            odds[(rises > SURE_RISE_K * kelvin) & (odds < self._least_odds)] = self._least_odds
        chosen = odds > self._least_odds - FAINT_ODDS
        spots = measure(pixels, grid, scene, peaks.blobs.only(chosen)) if chosen.any() else []
        for spot, spot_odds in zip(spots, odds[chosen].tolist(), strict=True):
            spot.score = round(0.5 + 0.5 * math.tanh(spot_odds / 2), 3)
            spot.suspect = spot_odds >= self._least_odds and not spot.spike
        if calibration is None:
            return spots

        skyless = _is_skyless(scene, calibration, kelvin)
        if skyless:
            spots = _with_islands(spots, find_islands(pixels, grid, scene, self._island_k * kelvin))
        limit = calibration.to_counts(self._grader.limit_c)
        if regions := spots_over(limit, pixels, grid, scene):
            spots = _merged(spots, regions, limit, peaks.blobs.labels, grid.cell_px)
        if spots:
            levels = _levels(pixels, grid.cell_px, scene, spots, peaks.summits)
            readings = calibration.to_celsius(levels).astype(float).round(2).tolist()
            for spot, celsius in zip(spots, readings, strict=True):
                at_least = not spot.resolved or spot.peak >= saturation
                spot.grade = self._grader.grade(Reading(*celsius), skyless, at_least, spot.over_limit)
                spot.suspect &= spot.grade is not None
        return spots


def counts_per_kelvin(calibration: Calibration | None, level: float) -> float:
    """The slope at a level in the frame's units. Infinite if unknown, so that no rise counts as a kelvin."""
    if calibration is None:
        return math.inf
    celsius = float(calibration.to_celsius(level))
    celsius = celsius if celsius > -60 else 20.0
    return calibration.to_counts(celsius + 1) - calibration.to_counts(celsius)


def _is_skyless(scene: Scene, calibration: Calibration, kelvin: float) -> bool:
    """Nothing in view is as cold as sky or, if it could be, the top of the frame is warm."""
    if scene.background > calibration.to_counts(WARMEST_SKY_C):
        return True
    if scene.background <= calibration.to_counts(SKY_BELOW_C):
        return False
    top = scene.heat[: 1 + len(scene.heat) // 10]
    cool = np.count_nonzero(top < max(scene.equipment - STANDS_OUT_K * kelvin, scene.background + kelvin))
    return bool(cool < top.size / 2)


def _levels(pixels: Pixels, cell_px: int, scene: Scene, spots: list[Spot], summits: Indices) -> Table:
    """A row a spot, in the order of `Reading`."""
    levels = np.full((len(spots), len(Reading._fields)), np.nan)
    levels[:, 0] = [spot.peak for spot in spots]
    levels[:, 1] = min(scene.equipment, solid_level(pixels, cell_px))
    boxes, examined = np.array([spot.box for spot in spots[:MOST_EXAMINED]]), levels[:MOST_EXAMINED]
    examined[:, 2:4] = like_parts(pixels, cell_px, scene, boxes, examined[:, 0], summits)
    examined[:, 4:] = surroundings(pixels, cell_px, boxes)
    return levels


def _saturation(pixels: Pixels, calibration: Calibration | None) -> float:
    """The level from which a pixel may be hotter than it reads."""
    most = {1: _CLIPPED_8_BIT, 2: 65535}.get(pixels.itemsize, math.inf)
    return most if calibration is None or calibration.ceiling is None else min(most, calibration.ceiling)


def _with_islands(peaks: list[Spot], islands: list[Spot]) -> list[Spot]:
    """An island that is a peak as well is one spot, and suspect."""
    if not islands:
        return peaks
    spots = {(peak.x, peak.y): peak for peak in peaks}
    for island in islands:
        spot = spots.setdefault((island.x, island.y), island)
        if not spot.suspect:
            spots[island.x, island.y] = island
    return sorted(spots.values(), key=lambda spot: -spot.peak)


def _merged(
    peaks: list[Spot], regions: list[Spot], limit: float, labels: Indices, cell_px: int
) -> list[Spot]:
    """Both kinds of spot, each once. A region over the limit may hold further suspect peaks."""
    by_blob = {labels[r.y // cell_px, r.x // cell_px]: r for r in reversed(regions) if not r.spike}
    by_blob.pop(0, None)
    tops = {(region.x, region.y) for region in regions}
    spots = list(regions)
    for peak in peaks:
        if peak.peak <= limit:
            spots.append(peak)
        elif region := by_blob.get(labels[peak.y // cell_px, peak.x // cell_px]):
            # What is barely over the limit is far larger than the part of it that is over.
            (left, top, right, bottom), box = region.box, peak.box
            region.box = min(left, box[0]), min(top, box[1]), max(right, box[2]), max(bottom, box[3])
            region.cut |= peak.cut
        elif peak.suspect and peak.peak - peak.rise / 2 > limit and (peak.x, peak.y) not in tops:
            peak.over_limit, peak.score = True, 1.0
            spots.append(peak)
    return sorted(spots, key=lambda spot: -spot.peak)
