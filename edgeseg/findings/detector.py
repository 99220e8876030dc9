"""The spots of one frame, scored and graded. Nothing here remembers an earlier frame."""

import math

import numpy as np

from edgeseg.findings.blobs import Spot, measure
from edgeseg.findings.grading import Grader, Reading
from edgeseg.findings.grid import Cells, Grid, reduce
from edgeseg.findings.limit import spots_over
from edgeseg.findings.peaks import find_peaks
from edgeseg.findings.references import MOST_PARTS, like_parts, solid_level, surroundings
from edgeseg.findings.scene import Scene, read_scene
from edgeseg.records.calibration import Calibration
from edgeseg.records.pixels import Pixels
from edgeseg.settings.findings import FindingsSettings

# Log-odds that make a peak suspect at the middle sensitivity, and their range over all sensitivities.
SUSPECT_ODDS = -0.8
SENSITIVITY_ODDS = 6.0
# A peak this much short of suspect still keeps its track alive.
FAINT_ODDS = 2.0
# A colder sky makes a fault no less of one, so a known contrast counts only up to this.
MOST_CONTRAST_K = 25.0
# Sunshine does not put a part this far above the rest, whatever its shape and neighbours.
SURE_RISE_K = 40.0
# Lossy video leaves a clipped top a few counts short.
_CLIPPED_8_BIT = 252


class Detector:
    def __init__(self, settings: FindingsSettings) -> None:
        self._zones = settings.ignore
        self._least_odds = SUSPECT_ODDS + SENSITIVITY_ODDS * (0.5 - settings.sensitivity)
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
        kelvin = math.inf if calibration is None else counts_per_kelvin(calibration, scene.equipment)
        peaks = find_peaks(scene, min(scene.contrast, MOST_CONTRAST_K * kelvin), saturation)
        odds = peaks.odds
        chosen = odds > self._least_odds - FAINT_ODDS
        if calibration is not None:
            sure = peaks.blobs.levels > scene.equipment + SURE_RISE_K * kelvin / 2
            odds = np.where(sure, np.maximum(odds, self._least_odds), odds)
            chosen |= sure
            # The rest of the hottest peaks are the candidates for like parts.
            chosen[: MOST_PARTS * bool(chosen.any())] = True
        spots = measure(pixels, grid, scene, peaks.blobs.only(chosen)) if chosen.any() else []
        for spot, spot_odds in zip(spots, odds[chosen].tolist(), strict=True):
            spot.score = round(0.5 + 0.5 * math.tanh(spot_odds / 2), 3)
            spot.suspect = spot_odds >= self._least_odds
        if calibration is None:
            return spots

        parts = spots
        faint = 0.5 + 0.5 * math.tanh((self._least_odds - FAINT_ODDS) / 2)
        spots = [spot for spot in parts if spot.score >= faint]
        limit = calibration.to_counts(self._grader.limit_c)
        spots = _merged(spots, spots_over(limit, pixels, grid, scene), limit)
        if not spots:
            return spots
        equipment = min(scene.equipment, solid_level(pixels, grid.cell_px))
        levels = [
            (spot.peak, like, equipment, *around)
            for spot, like, around in zip(
                spots,
                like_parts(pixels, scene, spots, parts),
                surroundings(pixels, grid.cell_px, spots),
                strict=True,
            )
        ]
        for spot, celsius in zip(spots, _to_celsius(calibration, levels), strict=True):
            at_least = not spot.resolved or spot.peak >= saturation
            spot.grade = self._grader.grade(Reading(*celsius), at_least, spot.over_limit)
            spot.suspect &= spot.grade is not None
        return spots


def counts_per_kelvin(calibration: Calibration, level: float) -> float:
    """The slope at a level in the frame's units, or at room temperature if that level is no temperature."""
    celsius = float(calibration.to_celsius(level))
    celsius = celsius if celsius > -60 else 20.0
    return calibration.to_counts(celsius + 1) - calibration.to_counts(celsius)


def _to_celsius(calibration: Calibration, levels: list[tuple[float, ...]]) -> list[list[float]]:
    counts = np.array(levels, np.float32)
    celsius: list[list[float]] = np.where(np.isnan(counts), np.nan, calibration.to_celsius(counts)).tolist()
    return celsius


def _saturation(pixels: Pixels, calibration: Calibration | None) -> float:
    """The level from which a pixel may be hotter than it reads."""
    most = {1: _CLIPPED_8_BIT, 2: 65535}.get(pixels.itemsize, math.inf)
    return most if calibration is None or calibration.ceiling is None else min(most, calibration.ceiling)


def _merged(peaks: list[Spot], hot_regions: list[Spot], limit: float) -> list[Spot]:
    """Both kinds of spot, each once. A region over the limit may hold further suspect peaks."""
    if not hot_regions:
        return peaks
    regions = {(region.x, region.y): region for region in hot_regions}
    spots = []
    for peak in peaks:
        if peak.peak <= limit or regions.pop((peak.x, peak.y), None) or peak.suspect:
            if peak.peak > limit:
                peak.over_limit, peak.suspect, peak.score = True, True, 1.0
            spots.append(peak)
    return sorted([*spots, *regions.values()], key=lambda spot: -spot.peak)
