"""The absolute limit: whatever is hotter alerts, unless it is a pixel that stays put while the scene moves."""

from typing import NamedTuple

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


class _Watch(NamedTuple):
    since_s: float
    scene: Scene


class StuckPixels:
    """Holds back spikes over the limit until they prove stuck, or fail to."""

    def __init__(self) -> None:
        self._stuck: set[Pixel] = set()
        self._rows = self._columns = np.empty(0, np.int64)
        self._watched: dict[Pixel, _Watch] = {}
        self._present: set[Pixel] = set()
        self.held: list[Spot] = []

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

    def screen(self, spots: list[Spot], scene: Scene, time_s: float) -> list[Spot]:
        """The spots that may alert now. A held spike that vanishes was not stuck, and is let go late."""
        spikes = {(spot.x, spot.y): spot for spot in spots if spot.spike}
        if not spikes and not self._present:
            return spots
        passed = [spot for spot in spots if not spot.spike]
        vanished = [spot for spot in self.held if (spot.x, spot.y) not in spikes]
        # When one spike goes as another comes, it is one thing on the move.
        moving = bool(self._present - spikes.keys() - self._stuck)
        changed: dict[float, bool] = {}
        self.held = []
        for pixel, spot in spikes.items():
            since_s, before = self._watched.setdefault(pixel, _Watch(time_s, scene))
            if since_s not in changed:
                changed[since_s] = time_s - since_s >= LEAST_STAY_S and has_changed(before, scene)
            if changed[since_s] and len(self._stuck) < MOST_PIXELS:
                self._stuck.add(pixel)
            elif time_s - since_s >= WAIT_S or (moving and pixel not in self._present):
                passed.append(spot)
            else:
                self.held.append(spot)
        if len(self._stuck) > len(self._rows):
            self._columns, self._rows = np.array(list(self._stuck)).T
        arrived = spikes.keys() - self._present
        self._present = set(spikes)
        self._watched = {pixel: self._watched[pixel] for pixel in spikes}
        return passed if arrived else passed + vanished
