"""What `adaptive` does with each frame, and what it carries to the next."""

import math
import sys
from typing import NamedTuple

import numpy as np

from edgeseg.clustering.adaptive import surfaces
from edgeseg.clustering.adaptive.labelling import Rule
from edgeseg.clustering.adaptive.samples import COARSE_COUNT, FULL_COUNT, Samples, take_samples
from edgeseg.records.pixels import Pixels
from edgeseg.records.segmentation import Effort, Segmentation
from edgeseg.settings.clustering import ClusteringSettings


class Allowance(NamedTuple):
    samples: int
    iterations: int
    neighbours: bool


ALLOWANCES = {
    Effort.FULL: Allowance(FULL_COUNT, sys.maxsize, True),
    Effort.FEWER_ITERATIONS: Allowance(FULL_COUNT, 2, True),
    Effort.COARSE: Allowance(COARSE_COUNT, 2, True),
    Effort.HISTOGRAM: Allowance(COARSE_COUNT, 1, False),
}
TERMS = {"curved": surfaces.QUADRATIC, "plane": surfaces.PLANE, "level": surfaces.LEVEL}

# Twice that of the histogram methods: the samples pin the centres down no better.
DEFAULT_TOLERANCE = 0.004
DEFAULT_ITERATIONS = 30
# Neighbours that can move a pixel by only this share of the contrast are not worth their time.
NEGLIGIBLE_REACH = 0.05
# These two are in deviations of the noise. The second keeps speckle out where the contrast fades.
REACH = 2.0
LEAST_CONTRAST = 2.0


class Adaptive:
    def __init__(self, settings: ClusteringSettings) -> None:
        self._settings = settings
        self._sign = 1 if settings.target == "warm" else -1
        self._terms = TERMS["curved"]
        self._tolerance = settings.tolerance or DEFAULT_TOLERANCE
        self.reset()

    def reset(self) -> None:
        self._model = np.zeros((2, surfaces.QUADRATIC))
        self._shape: tuple[int, ...] | None = None
        self._evidence = 0.0

    def segment(self, pixels: Pixels, effort: Effort = Effort.FULL) -> Segmentation:
        allowance = ALLOWANCES[effort]
        reach = REACH
        samples = take_samples(pixels, allowance.samples, self._sign, reach)
        model, iterations, warm = self._fit(samples, pixels.shape, allowance.iterations)

        model, self._evidence = surfaces.lifted(samples, model, self._evidence if warm else None)
        level, contrast = model[:, 0].tolist()
        reach *= samples.noise
        if not allowance.neighbours or reach < NEGLIGIBLE_REACH * contrast:
            reach = 0.0
        least = max(surfaces.least_contrast(samples, model), LEAST_CONTRAST * samples.noise)
        rule = Rule(model, least, reach, self._sign)

        mask = rule.mask(pixels)
        labels = mask if self._sign > 0 else ~(mask | np.isnan(pixels))
        target_level = level + contrast if contrast > samples.resolution or mask.any() else level
        centres = np.array(sorted((self._sign * level, self._sign * target_level)))
        memberships = rule.memberships(pixels) if self._settings.memberships else None
        return Segmentation(mask, labels.view(np.uint8), centres, iterations, warm, memberships)

    def _fit(self, samples: Samples, shape: tuple[int, ...], limit: int) -> tuple[surfaces.Model, int, bool]:
        limit = min(limit, self._settings.max_iterations or DEFAULT_ITERATIONS)
        model, iterations, moved = self._model.copy(), 0, math.inf
        if shape == self._shape:
            iterations, moved = surfaces.refine(samples, model, self._terms, self._tolerance, 1)
        warm = moved < self._settings.scene_cut
        if warm:
            limit -= 1
        else:
            model, trials = surfaces.cold_start(samples.coarse(), self._terms)
            iterations += trials
        if limit and (moved > self._tolerance or not warm):
            more, moved = surfaces.refine(samples, model, self._terms, self._tolerance, limit)
            iterations += more
        # A frame with one class, such as a closed shutter, says nothing about the next.
        if math.isfinite(moved):
            self._model, self._shape = model, shape
        return model, iterations, warm
