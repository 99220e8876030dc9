"""The methods in which a pixel's neighbours have a say in every iteration."""

import copy
import math
from abc import abstractmethod
from typing import cast

import numpy as np

from edgeseg.clustering import sweeps
from edgeseg.clustering.fcm import fcm_centres
from edgeseg.clustering.filters import Values, local_variance
from edgeseg.clustering.fuzzy import TINY, winners
from edgeseg.clustering.grey import Grey
from edgeseg.clustering.levels import Floats, Labels, Plane
from edgeseg.clustering.model import Model
from edgeseg.clustering.region import PAPER_DIAGONAL_PX, rough_region
from edgeseg.clustering.threads import Band, bands, share
from edgeseg.settings.clustering import ClusteringSettings

MOST_POSITION_EXPONENT = 20
MINIATURE_PIXELS = 16_000
LEAST_STRIDE = 3


class Spatial(Model):
    spatial = True
    paper_tolerance = 1e-3
    # The first iteration begins from memberships that know nothing of their neighbours.
    least_iterations = 2
    most_iterations = 100
    # Iterations are dear.
    fine_tolerance, rough_tolerance = 5e-4, 0.01

    def __init__(self, grey: Grey, settings: ClusteringSettings, classes: int) -> None:
        super().__init__(grey, settings, classes)
        self.bands = bands(grey.pixels.shape, settings.threads)

    def miniature(self) -> Model:
        height, width = self.grey.pixels.shape
        stride = max(LEAST_STRIDE, math.isqrt(height * width // MINIATURE_PIXELS))
        small = copy.copy(self)
        small.bands = bands((-(-height // stride), -(-width // stride)), 1)
        small.keep_only(slice(None, None, stride))
        return small

    @abstractmethod
    def keep_only(self, lines: slice) -> None:
        """Replace each per-pixel array by one of its own that holds these rows and columns."""

    def move_centres(self, row_sums: Floats) -> None:
        """From each row's and class's weight, followed by its weighted features."""
        sums = row_sums.sum(axis=0)
        np.divide(sums[:, 1:], sums[:, :1], out=self.v, where=sums[:, :1] > TINY)


class Flicm(Spatial):
    """Krinidis & Chatzis 2010: `u = member(D + nsum((1 - u)^m D))`, `v = mean(u^m, x)`."""

    def __init__(self, grey: Grey, settings: ClusteringSettings, classes: int) -> None:
        super().__init__(grey, settings, classes)
        self.x = grey.with_gaps(grey.plane())
        self.u = np.empty((classes, *self.x.shape), np.float32)

    def keep_only(self, lines: slice) -> None:
        self.x, self.u = self.x[lines, lines].copy(), self.u[:, lines, lines].copy()

    def start_cold(self, guess: Floats) -> None:
        self.start(fcm_centres(self, guess))

    def start(self, centres: Floats) -> None:
        self.v = centres[:, np.newaxis].copy()
        self.u.fill(1)  # Full members exert no penalty, so this sweep is plain FCM's.
        self._sweep()

    def step(self) -> None:
        self.move_centres(self._sweep())

    def _sweep(self) -> Floats:
        height, width = self.x.shape
        v, m = self.v[:, 0].astype(np.float32), np.float32(self.settings.m)
        sums = np.empty((height, self.classes, 2))
        rims = {band: self.u.take((band[0] - 1, band[1]), axis=1, mode="clip") for band in self.bands}

        def sweep(band: Band) -> None:
            work = sweeps.work_rows(self.classes + 2, width)
            sweeps.flicm_sweep(self.x, self.u, rims[band], v, m, *band, work, sums)

        share(sweep, self.bands)
        return sums

    def labels(self) -> Labels:
        return winners(self.u.reshape(self.classes, -1))[0].reshape(self.x.shape)

    def membership_maps(self) -> Plane:
        return self.u


def sugeno(x: Values, lambda_: float) -> Values:
    return cast(Values, (1 - x) / (1 + lambda_ * x))


class Difcm(Spatial):
    """Wang, Hu & Huang 2020, reconstructed: one target, less likely far from its rough position.

    `u` is the target's membership, and `v` the first two of each Sugeno triple. The target is the bright
    class, so to find a cool one the frame is inverted.
    """

    fixed_classes = 2

    def __init__(self, grey: Grey, settings: ClusteringSettings, classes: int) -> None:
        super().__init__(grey, settings, classes)
        x = grey.plane()
        if settings.target == "cool":
            np.subtract(1, x, out=x)
        self.region = rough_region(x, grey, settings)
        e, mean_variance = local_variance(x)
        self.least_spread = math.sqrt(mean_variance)  # On pure noise both centres head for the mean.
        e += mean_variance
        np.divide(settings.omega * mean_variance, e, out=e)
        self.scene = sweeps.Scene(
            grey.with_gaps(x),
            e,
            *position_weights(x.shape, self.region.centroid or (0, 0), settings),
            np.float32(settings.lambda_),
            np.float32(settings.m),
        )
        self._allocate()

    def _allocate(self) -> None:
        self.u = np.empty_like(self.scene.x)
        self._work = {band: sweeps.work_rows(sweeps.DIFCM_TERMS, self.u.shape[1]) for band in self.bands}

    def keep_only(self, lines: slice) -> None:
        x, e, by_row, by_column, *constants = self.scene
        kept = x[lines, lines], e[lines, lines], by_row[lines], by_column[lines]
        self.scene = sweeps.Scene._make((*(array.copy() for array in kept), *constants))
        self._allocate()

    def _oriented(self, centres: Floats) -> Floats:
        """Between the frame's scale, cool class first, and the target's scale, background first."""
        return centres if self.settings.target == "warm" else 1 - centres[::-1]

    def centres(self) -> list[float]:
        return list(self._oriented(self.v[:, 0]).tolist())

    def guess(self) -> Floats:
        return self._oriented(self.region.means(self.region.x))

    def landmarks(self, guess: Floats) -> list[Floats]:
        # The rough region hops from part to part during a pan, and takes the guess with it.
        return [guess, super().guess()]

    def start_cold(self, guess: Floats) -> None:
        self._start(self._oriented(guess), self.region.means(sugeno(self.region.x, self.settings.lambda_)))

    def start(self, centres: Floats) -> None:
        grey = self._oriented(centres)
        self._start(grey, sugeno(grey, self.settings.lambda_))

    def _start(self, grey: Floats, complement: Floats) -> None:
        self.v = np.column_stack((grey, complement))
        v = self.v.astype(np.float32)
        share(lambda band: sweeps.difcm_start(self.scene, self.u, v, *band, self._work[band]), self.bands)

    def step(self) -> None:
        scene, u, v, work = self.scene, self.u, self.v.astype(np.float32), self._work
        sums = np.empty((len(u), 2, 3))
        share(lambda band: sweeps.difcm_sweep(scene, u, v, band[0], band[1], work[band]), self.bands)
        share(lambda band: sweeps.difcm_sweep(scene, u, v, band[0] + 1, band[1], work[band]), self.bands)
        share(lambda band: sweeps.difcm_sums(scene, u, *band, work[band], sums), self.bands)
        self.move_centres(sums)

    def collapsed(self) -> bool:
        return not self.u.min() <= 0.5 < self.u.max()

    def labels(self) -> Labels:
        if not self.region.centroid:
            return np.full(self.u.shape, 1 - self.target(), np.uint8)
        return (self.u > 0.5 if self.settings.target == "warm" else self.u <= 0.5).view(np.uint8)

    def membership_maps(self) -> Plane:
        return np.array([1 - self.u, self.u] if self.settings.target == "warm" else [self.u, 1 - self.u])


def position_weights(
    shape: tuple[int, ...], position: tuple[float, float], settings: ClusteringSettings
) -> tuple[Plane, Plane, np.float32]:
    """`beta exp(alpha r^2 / (2 sigma))` as a factor for each row and each column, and its ceiling."""
    growth = settings.alpha / (2 * settings.sigma) * (PAPER_DIAGONAL_PX / math.hypot(*shape)) ** 2
    by_row, by_column = (
        np.exp(np.minimum(growth * (np.arange(length) - centre) ** 2, MOST_POSITION_EXPONENT))
        for length, centre in zip(shape, position, strict=True)
    )
    most = settings.beta * math.exp(MOST_POSITION_EXPONENT)
    return (settings.beta * by_row).astype(np.float32), by_column.astype(np.float32), np.float32(most)
