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


class Fit(NamedTuple):
    model: surfaces.Model
    iterations: int
    moved: float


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

# The samples pin the centres down no better.
DEFAULT_TOLERANCE = 0.004
DEFAULT_ITERATIONS = 30
# So that a flight is not stuck in a poor optimum, a cold start competes with the warm one every so many
# frames: more often if the classes overlap by more than DOUBTFUL, when there are several optima.
RECHECK_FRAMES, DOUBTFUL_RECHECK_FRAMES = 20, 4
DOUBTFUL = 0.45
# Neighbours that can move a pixel by only this share of the contrast are not worth their time.
NEGLIGIBLE_REACH = 0.05
# These two are in deviations of the noise. The second keeps speckle out where the contrast fades.
REACH = 2.0
LEAST_CONTRAST = 2.0


class Adaptive:
    def __init__(self, settings: ClusteringSettings) -> None:
        self._settings = settings
        self._sign = 1 if settings.target == "warm" else -1
        self._terms = TERMS[settings.background]
        self._tolerance = settings.tolerance or DEFAULT_TOLERANCE
        self.reset()

    def reset(self) -> None:
        self._model = np.zeros((2, surfaces.QUADRATIC))
        self._shape: tuple[int, ...] | None = None
        self._evidence = 0.0
        self._frames_since_cold = 0

    def segment(self, pixels: Pixels, effort: Effort = Effort.FULL) -> Segmentation:
        allowance = ALLOWANCES[effort]
        reach = REACH * self._settings.smoothing
        samples = take_samples(pixels, allowance.samples, self._sign, reach)
        fit, warm = self._fit(samples, pixels.shape, effort)

        model, self._evidence = surfaces.lifted(samples, fit.model, self._evidence if warm else None)
        level, contrast = model[:, 0].tolist()
        reach *= samples.noise
        if not allowance.neighbours or reach < NEGLIGIBLE_REACH * contrast:
            reach = 0.0
        least = max(surfaces.least_contrast(samples, model), LEAST_CONTRAST * samples.noise)
        rule = Rule(model, least, reach, self._sign)

        mask = rule.mask(pixels)
        flat = contrast <= samples.resolution and not mask.any()
        labels = mask if self._sign > 0 or flat else ~(mask | np.isnan(pixels))
        centres = np.array(sorted(self._sign * (level + height) for height in (0, 0 if flat else contrast)))
        memberships = rule.memberships(pixels, self._settings.m) if self._settings.memberships else None
        return Segmentation(mask, labels.view(np.uint8), centres, fit.iterations, warm, memberships)

    def _fit(self, samples: Samples, shape: tuple[int, ...], effort: Effort) -> tuple[Fit, bool]:
        """The frame's fit, and whether the last frame's was a good enough start."""
        limit = min(ALLOWANCES[effort].iterations, self._settings.max_iterations or DEFAULT_ITERATIONS)
        fit = Fit(self._model, 0, math.inf)
        if shape == self._shape:
            fit = self._refined(samples, fit, 1)
        warm = fit.moved < self._settings.scene_cut
        if warm and fit.moved > self._tolerance and limit > 1:
            fit = self._refined(samples, fit, limit - 1)

        self._frames_since_cold += 1
        wait = DOUBTFUL_RECHECK_FRAMES if self._evidence > DOUBTFUL else RECHECK_FRAMES
        if not warm or (self._frames_since_cold >= wait and effort == Effort.FULL):
            self._frames_since_cold = 0
            model, trials = surfaces.cold_start(samples.coarse(), self._terms, self._settings.m)
            cold = self._refined(samples, Fit(model, fit.iterations + trials, math.inf), limit)
            kept = warm and surfaces.misfit(samples, fit.model) <= surfaces.misfit(samples, cold.model)
            fit = fit._replace(iterations=cold.iterations) if kept else cold

        # A frame with one class, such as a closed shutter, says nothing about the next.
        if math.isfinite(fit.moved):
            self._model, self._shape = fit.model, shape
        return fit, warm

    def _refined(self, samples: Samples, fit: Fit, limit: int) -> Fit:
        model = fit.model.copy()
        iterations, moved = surfaces.refine(
            samples, model, self._terms, self._settings.m, self._tolerance, limit
        )
        return Fit(model, fit.iterations + iterations, moved)
