"""The spots of one frame, scored and graded. Nothing here remembers an earlier frame."""

import math

import numpy as np

from edgeseg.findings.blobs import Indices, Spot, measure
from edgeseg.findings.grading import Grader
from edgeseg.findings.grid import Cells, Grid, reduce
from edgeseg.findings.islands import find_islands
from edgeseg.findings.limit import spots_over
from edgeseg.findings.peaks import find_peaks
from edgeseg.findings.references import read
from edgeseg.findings.scene import Scene, read_scene
from edgeseg.findings.sky import CLEAR_SKY_C, Sky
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
# On a day when nothing in view is cooler than this, the sun may warm the ground above any equipment.
WARM_DAY_C = 15.0
# Lossy video leaves a clipped top a few counts short.
_CLIPPED_8_BIT = 252


class Detector:
    def __init__(self, settings: FindingsSettings) -> None:
        self._zones, self._air_c = settings.ignore, settings.air_c
        self._least_odds = SUSPECT_ODDS + SENSITIVITY_ODDS * (0.5 - settings.sensitivity)
        self._island_k = ISLAND_RISE_K * 4 ** (0.5 - settings.sensitivity)
        self._grader = Grader(settings)
        self._watched: Cells = np.empty((0, 0), np.float32)
        self._watched_shape: tuple[int, ...] = ()
        self._has_searched = False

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

    def detect(
        self, pixels: Pixels, grid: Grid, scene: Scene, calibration: Calibration | None, faint: bool
    ) -> list[Spot]:
        """With `faint`, also those that can only keep a track alive. Calibrated suspects have a grade."""
        saturation = _saturation(pixels, calibration)
        kelvin = counts_per_kelvin(calibration, scene.equipment)
        peaks = find_peaks(scene, saturation, kelvin)
        odds = peaks.odds
        if calibration is not None:
            rises = scene.heat[peaks.blobs.table[:, 1], peaks.blobs.table[:, 0]] - scene.equipment
            odds[(rises > SURE_RISE_K * kelvin) & (odds < self._least_odds)] = self._least_odds
        chosen = odds >= self._least_odds - FAINT_ODDS * faint
        spots = measure(pixels, grid, scene, peaks.blobs.only(chosen)) if chosen.any() else []
        for spot, spot_odds in zip(spots, odds[chosen].tolist(), strict=True):
            spot.score = round(500 + 500 * math.tanh(spot_odds / 2)) / 1000
            spot.suspect = spot_odds >= self._least_odds and not spot.spike
        if calibration is None:
            return spots

        sky = Sky(grid, scene, kelvin, calibration.to_counts(CLEAR_SKY_C))
        limit = self.limit(calibration)
        over_ground = not sky.in_view or scene.background > calibration.to_counts(WARM_DAY_C)
        # The first frame is searched in any case, so that no kernel is left to compile in mid-flight.
        if over_ground or not self._has_searched:
            islands = find_islands(pixels, grid, scene, self._island_k * kelvin, limit, faint)
            islands = [spot for spot in islands if over_ground and not sky.may_be(spot.shore, spot.box)]
            spots, self._has_searched = _with_islands(spots, islands), True
        if regions := spots_over(limit, kelvin, pixels, grid, scene):
            spots = _merged(spots, regions, limit, peaks.blobs.labels, grid.cell_px)
        spots = [spot for spot in spots if spot.suspect or faint]
        spots.sort(key=lambda spot: (not spot.suspect, -spot.peak))
        if spots:
            readings = read(pixels, grid, scene, sky, spots, peaks.summits, calibration, self._air_c)
            for spot, reading in zip(spots, readings, strict=True):
                at_least = not spot.resolved or spot.peak >= saturation
                spot.grade = self._grader.grade(reading, at_least, spot.over_limit)
                spot.suspect &= spot.grade is not None
        return spots

    def limit(self, calibration: Calibration) -> float:
        """The absolute limit in the frame's units."""
        return calibration.to_counts(self._grader.limit_c)


def counts_per_kelvin(calibration: Calibration | None, level: float) -> float:
    """The slope at a level in the frame's units. Infinite if unknown, so that no rise counts as a kelvin."""
    if calibration is None:
        return math.inf
    celsius = float(calibration.to_celsius(level))
    celsius = celsius if celsius > -60 else 20.0
    return calibration.to_counts(celsius + 1) - calibration.to_counts(celsius)


def _saturation(pixels: Pixels, calibration: Calibration | None) -> float:
    """The level from which a pixel may be hotter than it reads."""
    most = {1: _CLIPPED_8_BIT, 2: 65535}.get(pixels.itemsize, math.inf)
    return most if calibration is None or calibration.ceiling is None else min(most, calibration.ceiling)


def _with_islands(peaks: list[Spot], islands: list[Spot]) -> list[Spot]:
    """An island that is a peak as well is one spot, and suspect if either is."""
    if not islands:
        return peaks
    spots = peaks + islands
    xs, ys = np.array([(spot.x, spot.y) for spot in spots]).T
    left, top, right, bottom = np.array([island.box for island in islands]).T[:, :, None]
    within = (left <= xs) & (xs < right) & (top <= ys) & (ys < bottom)
    doubles = set()
    for own, other in zip(*(places.tolist() for places in within.nonzero()), strict=True):
        island, spot = islands[own], spots[other]
        if other >= len(peaks) + own or island in doubles or spot in doubles:
            continue
        if island.suspect and not spot.suspect:
            doubles.add(spot)
        else:
            doubles.add(island)
            spot.shore = island.shore if math.isnan(spot.shore) else spot.shore
    return [spot for spot in spots if spot not in doubles]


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
    return spots
