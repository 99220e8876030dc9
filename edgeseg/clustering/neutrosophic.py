"""Neutrosophic c-means: a pixel is in a class (T), between two (I), or noise (F). Only T moves centres."""

from collections.abc import Iterator

import numpy as np

from edgeseg.clustering.fcm import Fcm, fcm_centres
from edgeseg.clustering.filters import edge_strength, gaussian_falloff, varying_blur
from edgeseg.clustering.fuzzy import TINY, member, winners
from edgeseg.clustering.grey import Grey
from edgeseg.clustering.levels import Floats, Labels, Plane
from edgeseg.records.pixels import Mask
from edgeseg.records.segmentation import Neutrosophic
from edgeseg.settings.clustering import ClusteringSettings


class Ncm(Fcm):
    """Guo & Sengur 2015. `u` is `T / sum(T)`, which is FCM's membership, so labels are the nearest centre."""

    paper_tolerance = 1e-4

    def start(self, centres: Floats) -> None:
        super().start(centres)
        self.weights: Floats = np.array(self.settings.weights)

    def start_cold(self, guess: Floats) -> None:
        self.start(fcm_centres(self, guess))

    def ambiguous_centres(self) -> Floats:
        """For each level, the point midway between its two nearest centres."""
        centres = np.sort(self.v[:, 0])
        pairs = np.searchsorted((centres[:-2] + centres[2:]) / 2, self.x)
        return np.asarray(((centres[:-1] + centres[1:]) / 2).take(pairs))

    def neutrosophic(self) -> Floats:
        """A row of T for each class, then I, then F."""
        rows = np.empty((self.classes + 2, len(self.x)))
        rows[:-2] = self.distances()
        rows[-2] = (self.x - self.ambiguous_centres()) ** 2
        rows[-1] = self.settings.delta**2
        return member(rows, self.settings.m, 1 / self.weights.repeat((self.classes, 1, 1)))

    def pull(self) -> Floats:
        truth = self.neutrosophic()[:-2]
        truth *= 1 / (truth.max() or 1)
        truth **= self.settings.m
        return truth

    def neutrosophic_maps(self) -> Neutrosophic:
        maps = self.grey.maps(self.neutrosophic())
        return Neutrosophic(maps[:-2], maps[-2], maps[-1])


class Nfc(Ncm):
    """Wen et al., reconstructed: only ambiguous pixels get a midway centre, and weights are counted."""

    denoises = True

    def start(self, centres: Floats) -> None:
        super().start(centres)
        self._iteration = 0
        self._sort_levels()

    def start_warm(self, centres: Floats) -> None:
        # The last frame's centres had settled under counted weights. The initial ones would unsettle them.
        self.start(centres)
        if self.settings.freeze_after:
            self._recount()

    def step(self) -> None:
        super().step()
        self._iteration += 1
        if self._iteration <= self.settings.freeze_after:
            self._recount()
            self._sort_levels()

    def ambiguous_centres(self) -> Floats:
        return np.where(self._ambiguous, super().ambiguous_centres(), self._nearest_centres())

    def _nearest_centres(self) -> Floats:
        return self.v[:, 0].take(winners(self.u)[0])

    def _sort_levels(self) -> None:
        # The runner-up is over the limit just when two classes are.
        self._ambiguous: Mask = (self.u > self.settings.ambiguity).sum(axis=0, dtype=np.uint8) > 1
        self._noise: Mask = np.abs(self.x - self._nearest_centres()) > self.settings.delta

    def _recount(self) -> None:
        kinds = np.maximum(self._ambiguous, self._noise * np.uint8(2))
        counts = np.asarray(np.bincount(kinds, self.counts, 3), np.float64)
        self.weights = counted_weights(counts, self.settings.least_weight)


def counted_weights(counts: Floats, least: float) -> Floats:
    shares = np.maximum(counts / counts.sum(), least)
    return np.asarray(shares / shares.sum())


class Ifncm(Ncm):
    """Guo 2017, reconstructed: a blur that widens with indeterminacy, before NCM and on its memberships."""

    spatial = True

    def __init__(self, grey: Grey, settings: ClusteringSettings, classes: int) -> None:
        x = grey.plane()
        x = varying_blur(x, gaussian_falloff(edge_strength(x)))
        super().__init__(grey.filtered(x), settings, classes)

    def _smoothed(self) -> Iterator[Plane]:
        """One class at a time, to spare memory."""
        grey = self.grey
        falloff = grey.look_up(gaussian_falloff(self.neutrosophic()[-2]))
        for u in self.u:
            yield varying_blur(grey.look_up(u), falloff)

    def labels(self) -> Labels:
        if not self.settings.filter_memberships:
            return super().labels()
        planes = self._smoothed()
        best = next(planes)
        labels = np.zeros(best.shape, np.uint8)
        for label in range(1, self.classes):
            plane = next(planes)
            np.maximum(labels, (plane > best) * np.uint8(label), out=labels)
            np.maximum(best, plane, out=best)
            del plane
        return labels

    def membership_maps(self) -> Plane:
        if not self.settings.filter_memberships:
            return super().membership_maps()
        maps = np.array(list(self._smoothed()))
        # Missing neighbours add nothing to the blur, so beside them the sum falls short.
        maps /= np.maximum(maps.sum(axis=0), TINY)
        return maps
