"""Intuitionistic FCM: beside its membership, each value has a non-membership and a hesitation."""

import numpy as np

from edgeseg.clustering.fcm import Fcm
from edgeseg.clustering.fuzzy import TINY, member, winners
from edgeseg.clustering.grey import Grey
from edgeseg.clustering.levels import Floats, Labels
from edgeseg.settings.clustering import ClusteringSettings


def yager(x: Floats, exponent: float) -> Floats:
    return np.asarray(np.maximum(1 - x**exponent, 0) ** (1 / exponent))


class Ifcm(Fcm):
    """Xu & Wu 2010: FCM on the triples `(x, Y(x), 1 - x - Y(x))`."""

    def describe(self, x: Floats) -> Floats:
        complement = yager(x, self.settings.yager)
        return np.array([x, complement, 1 - x - complement])

    def distances(self) -> Floats:
        distances = super().distances()
        distances *= 0.5
        return distances


class Pifcm(Ifcm):
    """After Lohani et al. 2018, reconstructed with low confidence: each pair weights its own three terms."""

    def distances(self) -> Floats:
        f, v = self.features, self.v.T[..., np.newaxis]
        p = (np.maximum(f[0], v[0]) + 1 - np.maximum(f[1], v[1])) / 2
        rho = (f[0] * v[0] + f[1] * v[1] + f[2] * v[2]) / np.sqrt((f * f).sum(axis=0) * (v * v).sum(axis=0))
        terms = p * (f[0] - v[0]) ** 2 + (1 - p) * (f[1] - v[1]) ** 2 + rho * (f[2] - v[2]) ** 2
        return np.asarray(terms / 2)


class Kifcm(Fcm):
    """After Lin 2014, reconstructed: a Gaussian kernel's distance; memberships gain their hesitation."""

    def __init__(self, grey: Grey, settings: ClusteringSettings, classes: int) -> None:
        super().__init__(grey, settings, classes)
        shares = self.counts / self.counts.sum()
        variance = float((shares * (self.x - (shares * self.x).sum()) ** 2).sum())
        self._falloff = -0.5 / max(variance * settings.kernel_width**2, TINY)

    def memberships(self) -> Floats:
        self._similarity = np.exp(self.distances() * self._falloff)
        return member(1 - self._similarity, self.settings.m)

    def pull(self) -> Floats:
        return np.asarray((1 - yager(self.u, self.settings.yager)) ** self.settings.m * self._similarity)

    def labels(self) -> Labels:
        # Far from every centre the memberships tie in floating point, and a hot spot would get class 0.
        return self.grey.paint(winners(-self.distances())[0])
