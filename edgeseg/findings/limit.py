"""The absolute limit: whatever is hotter alerts, but for a pixel that stays put as the scene moves."""

from dataclasses import dataclass

import numpy as np

from edgeseg.findings.blobs import Blobs, Spot, measure, outline
from edgeseg.findings.grid import Grid, reduce
from edgeseg.findings.motion import has_changed
from edgeseg.findings.scene import Scene
from edgeseg.records.pixels import Pixels

Pixel = tuple[int, int]
_STUCK = np.dtype([("x", np.int64), ("y", np.int64), ("level", float), ("seen_s", float)])

# A spike waits this long for the scene to move, which still lets it alert within half a second.
WAIT_S = 0.4
# One frame cannot tell a stuck pixel from a slow fault that has not yet crossed into the next one.
LEAST_STAY_S = 0.2
# A stuck pixel that has read normally for this long is trusted again, so that it can hide no later fault.
RECOVER_S = 2.0
MOST_PIXELS = 4096
# Regions joined by what is this close to the limit are one, or noise would shatter a surface that is at it.
JOINED_K = 0.5


def spots_over(limit: float, kelvin: float, pixels: Pixels, grid: Grid, scene: Scene) -> list[Spot]:
    """One spot for each connected region over `limit`, which like `kelvin` is in the frame's units."""
    level = np.nextafter(np.float32(limit), np.float32(np.inf))
    if grid.top.max() < level:
        return []
    blobs = _regions(grid, level, kelvin)
    table = blobs.table
    if grid.cell_px > 1 and (table[:, 4:6] - table[:, 2:4]).max() > 1:
        # A row of separate parts runs together on cells this coarse.
        grid = _finer(pixels, grid, table[:, 3].min(), table[:, 5].max() + 1)
        blobs = _regions(grid, level, kelvin)
    spots = measure(pixels, grid, scene, blobs)
    for spot in spots:
        spot.over_limit = True
    return spots


def _regions(grid: Grid, level: np.float32, kelvin: float) -> Blobs:
    seeds = np.flatnonzero(grid.top >= level)
    seeds = seeds[np.argsort(-grid.high.ravel()[seeds], kind="stable")]
    blobs = outline(grid.top, seeds, float(level) - JOINED_K * kelvin, 0.0)
    blobs.levels[:] = level
    return blobs


def _finer(pixels: Pixels, grid: Grid, first_row: int, end_row: int) -> Grid:
    """Cells of half the size, filled in only over those rows of `grid`."""
    cell_px = grid.cell_px // 2
    first = first_row * grid.cell_px // cell_px
    band = reduce(pixels[first * cell_px : end_row * grid.cell_px], cell_px)
    cells = np.full((2, -(-len(pixels) // cell_px), band.top.shape[1]), -np.inf, np.float32)
    cells[:, first : first + len(band.top)] = band.top, band.high
    return Grid(cell_px, cells[0], cells[1], cells[1])


@dataclass(slots=True)
class _Watch:
    spot: Spot
    since_s: float
    scene: Scene
    held: bool

    @property
    def level(self) -> float:
        """While the pixel reads this much, the spike is still there."""
        return self.spot.peak - self.spot.rise / 2


class StuckPixels:
    """Holds back spikes over the limit until they prove stuck, or fail to."""

    def __init__(self) -> None:
        self._stuck = np.empty(0, _STUCK)
        self._watched: dict[Pixel, _Watch] = {}

    @property
    def held(self) -> list[Spot]:
        return [watch.spot for watch in self._watched.values() if watch.held]

    def mend(self, pixels: Pixels, time_s: float) -> Pixels:
        """The frame with each stuck pixel replaced by the cooler of its neighbours in the row."""
        stuck = self._stuck
        if not stuck.size:
            return pixels
        rows, columns = stuck["y"], stuck["x"]
        high = pixels[rows, columns] >= stuck["level"]
        stuck["seen_s"][high] = time_s
        if not high.all():
            self._stuck = stuck[time_s - stuck["seen_s"] < RECOVER_S]
        mended = pixels.copy()
        mended[rows, columns] = np.fmin(
            pixels[rows, np.maximum(columns - 1, 0)],
            pixels[rows, np.minimum(columns + 1, pixels.shape[1] - 1)],
        )
        return mended

    def screen(self, spots: list[Spot], pixels: Pixels, scene: Scene, time_s: float) -> list[Spot]:
        """The spots that may alert now. A held spike that vanishes was not stuck, and is let go late."""
        spikes = {(spot.x, spot.y): spot for spot in spots if spot.spike and spot.over_limit}
        if not spikes and not self._watched:
            return spots
        gone = [
            self._watched.pop((x, y))
            for (x, y), watch in list(self._watched.items())
            if (x, y) not in spikes and not pixels[y, x] >= watch.level
        ]
        arrived = not spikes.keys() <= self._watched.keys()
        for pixel, spot in spikes.items():
            # When one spike comes as another goes, it is one thing on the move.
            self._watched.setdefault(pixel, _Watch(spot, time_s, scene, held=not gone)).spot = spot
        self._judge(scene, time_s)

        free = {pixel for pixel, watch in self._watched.items() if not watch.held}
        passed = [spot for spot in spots if (spot.x, spot.y) not in spikes or (spot.x, spot.y) in free]
        return passed + [watch.spot for watch in gone if watch.held and not arrived]

    def _judge(self, scene: Scene, time_s: float) -> None:
        moved: dict[float, bool] = {}
        proven: list[tuple[int, int, float, float]] = []
        for pixel, watch in list(self._watched.items()):
            age_s = time_s - watch.since_s
            if watch.since_s not in moved:
                moved[watch.since_s] = age_s >= LEAST_STAY_S and has_changed(watch.scene, scene)
            if moved[watch.since_s] and len(self._stuck) + len(proven) < MOST_PIXELS:
                proven.append((*pixel, watch.level, time_s))
                del self._watched[pixel]
            watch.held &= age_s < WAIT_S
        if proven:
            self._stuck = np.append(self._stuck, np.array(proven, _STUCK))
