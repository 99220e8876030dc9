"""Fuzzy c-means and its suppressed forms. On the histogram they give exactly the per-pixel result."""

import numpy as np

from edgeseg.clustering.fuzzy import member, move_centres, squared_distances, suppress, winners
from edgeseg.clustering.grey import Grey
from edgeseg.clustering.levels import Floats, Labels, Plane
from edgeseg.clustering.model import Model
from edgeseg.jit import kernel
from edgeseg.settings.clustering import ClusteringSettings


class Fcm(Model):
    """Bezdek 1981: `u = member((x - v)^2)`, `v = mean(u^m, x)`."""

    def __init__(self, grey: Grey, settings: ClusteringSettings, classes: int) -> None:
        super().__init__(grey, settings, classes)
        _, self.x, self.counts = grey.histogram
        self.features = self.describe(self.x)

    def describe(self, x: Floats) -> Floats:
        """The features of grey levels, as (features, levels)."""
        return x[np.newaxis]

    def distances(self) -> Floats:
        return squared_distances(self.features, self.v)

    def memberships(self) -> Floats:
        return member(self.distances(), self.settings.m)

    def pull(self) -> Floats:
        """How hard a pixel of each level pulls on each centre."""
        return np.asarray(self.u**self.settings.m)

    def start(self, centres: Floats) -> None:
        self.v = self.describe(centres).T.copy()
        self.u = self.memberships()

    def step(self) -> None:
        move_centres(self.pull(), self.counts, self.features, self.v)
        self.u = self.memberships()

    def leap(self, move: Floats) -> None:
        super().leap(move)
        self.u = self.memberships()

    def labels(self) -> Labels:
        return self.grey.paint(winners(self.u)[0])

    def membership_maps(self) -> Plane:
        return self.grey.maps(self.u)


class Sfcm(Fcm):
    """Suppressed FCM, Fan et al. 2003: losing classes hand part of their membership to the winner."""

    def kept(self, winning: Floats) -> Floats:
        """The share that losers keep, given the winner's membership."""
        return np.full_like(winning, self.settings.suppression)

    def memberships(self) -> Floats:
        u = super().memberships()
        labels, winning = winners(u)
        suppress(u, labels, self.kept(winning))
        return u


class IfsFcm(Sfcm):
    """Lan & Ma 2016, reconstructed: the winner gains its hesitation `1 - u - N(u)`; losers share `N(u)`."""

    def kept(self, winning: Floats) -> Floats:
        _complement_share(winning, self.settings.m0)
        return winning


@kernel
def _complement_share(u: Floats, m0: float) -> None:
    """`N(u) / (1 - u)` in place. It is constant on the second of the complement's two straight pieces."""
    for k in range(len(u)):
        u[k] = (1 - u[k] * m0 / (1 - m0)) / (1 - u[k]) if u[k] < 1 - m0 else (1 - m0) / m0


def fcm_centres(model: Model, guess: Floats) -> Floats:
    """The cold start of the methods whose papers begin with plain FCM."""
    fcm = Fcm(model.grey, model.settings, model.classes)
    fcm.start_cold(guess)
    fcm.converge()
    return fcm.v[:, 0]
