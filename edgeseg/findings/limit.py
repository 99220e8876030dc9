"""The absolute limit: whatever is hotter alerts, but for a pixel that stays put as the scene moves."""

from dataclasses import dataclass

import numpy as np

from edgeseg.findings.blobs import Spot, measure, outline
from edgeseg.findings.grid import Grid
from edgeseg.findings.motion import has_changed
from edgeseg.findings.scene import Scene
from edgeseg.records.pixels import Pixels

Pixel = tuple[int, int]

# A spike waits this long for the scene to move, which still lets it alert within half a second.
WAIT_S = 0.4
# One frame cannot tell a stuck pixel from a slow fault that has not yet crossed into the next one.
LEAST_STAY_S = 0.2
MOST_PIXELS = 4096


def spots_over(limit: float, pixels: Pixels, grid: Grid, scene: Scene) -> list[Spot]:
    """One spot for each connected region over `limit`, which is in the frame's units."""
    level = np.nextafter(np.float32(limit), np.float32(np.inf))
    seeds = np.flatnonzero(grid.top >= level)
    if not seeds.size:
        return []
    seeds = seeds[np.argsort(-grid.high.ravel()[seeds], kind="stable")]
    spots = measure(pixels, grid, scene, outline(grid.top, seeds, float(level), 0.0))
    for spot in spots:
        spot.over_limit = True
    return spots


@dataclass(slots=True)
class _Watch:
    spot: Spot
    since_s: float
    scene: Scene
    held: bool


class StuckPixels:
    """Holds back spikes over the limit until they prove stuck, or fail to."""

    def __init__(self) -> None:
        self._stuck: set[Pixel] = set()
        self._rows = self._columns = np.empty(0, np.int64)
        self._watched: dict[Pixel, _Watch] = {}

    @property
    def held(self) -> list[Spot]:
        return [watch.spot for watch in self._watched.values() if watch.held]

    def mend(self, pixels: Pixels) -> Pixels:
        """The frame with each stuck pixel replaced by the cooler of its neighbours in the row."""
        if not self._stuck:
            return pixels
        rows, columns = self._rows, self._columns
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
            if (x, y) not in spikes and not pixels[y, x] >= watch.spot.peak - watch.spot.rise / 2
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
        for pixel, watch in list(self._watched.items()):
            age_s = time_s - watch.since_s
            if watch.since_s not in moved:
                moved[watch.since_s] = age_s >= LEAST_STAY_S and has_changed(watch.scene, scene)
            if moved[watch.since_s] and len(self._stuck) < MOST_PIXELS:
                self._stuck.add(pixel)
                del self._watched[pixel]
            watch.held &= age_s < WAIT_S
        if len(self._stuck) > len(self._rows):
            self._columns, self._rows = np.array(list(self._stuck)).T
