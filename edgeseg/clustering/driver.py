"""Runs any published method from frame to frame: effort, warm starts, and the way back to sensor units."""

from typing import NamedTuple

import cv2
import numpy as np

from edgeseg.clustering.fcm import Fcm
from edgeseg.clustering.grey import Grey
from edgeseg.clustering.model import Model, shift
from edgeseg.clustering.threads import default_threads
from edgeseg.records.pixels import Pixels
from edgeseg.records.segmentation import Effort, Segmentation
from edgeseg.settings.clustering import ClusteringSettings

DEFAULT_CLASSES = 3


class Allowance(NamedTuple):
    warm_iterations: int | None
    cold_iterations: int | None
    row_step: int
    """The histogram counts one row in so many."""


ALLOWANCES = {
    Effort.FULL: Allowance(None, None, 1),
    Effort.FEWER_ITERATIONS: Allowance(1, 4, 2),
    Effort.COARSE: Allowance(1, 3, 6),
    Effort.HISTOGRAM: Allowance(1, 2, 24),
}


class Memory(NamedTuple):
    """What a frame leaves to the next, in sensor units."""

    shape: tuple[int, ...]
    guess: list[float]
    centres: list[float]


class Driver:
    def __init__(self, kind: type[Model], settings: ClusteringSettings) -> None:
        self._kind, self._settings = kind, settings
        self._classes = settings.clusters or DEFAULT_CLASSES
        self._threads = settings.threads or default_threads()
        self._memory: Memory | None = None

    def reset(self) -> None:
        self._memory = None

    def segment(self, pixels: Pixels, effort: Effort) -> Segmentation:
        grey = Grey.of(pixels, self._threads)
        if not grey.top:
            return self._flat(grey)
        allowance = ALLOWANCES[effort]
        grey.count(allowance.row_step)
        model = (Fcm if effort == Effort.HISTOGRAM else self._kind)(grey, self._settings, self._classes)
        low, span = grey.low, grey.span

        guess = model.guess()
        sensor_guess = [low + span * centre for centre in guess.tolist()]
        memory, iterations, warm = self._memory, 0, False
        if memory and memory.shape == pixels.shape and shift(memory.guess, sensor_guess) <= self._settings.scene_cut:
            model.start(np.array([min(max((centre - low) / span, 0.0), 1.0) for centre in memory.centres]))
            iterations = model.converge(allowance.warm_iterations)
            warm = not model.collapsed()
        if not warm:
            model.start_cold(guess)
            iterations += model.converge(allowance.cold_iterations)
        centres = [low + span * centre for centre in model.centres()]
        self._memory = Memory(pixels.shape, sensor_guess, centres)
        labels = model.labels()
        mask = labels == model.target()
        if grey.missing is not None:
            mask[grey.missing] = labels[grey.missing] = 0
        return Segmentation(mask, labels, np.array(centres), iterations, warm)

    def _flat(self, grey: Grey) -> Segmentation:
        shape = grey.pixels.shape
        return Segmentation(np.zeros(shape, bool), np.zeros(shape, np.uint8), np.full(self._classes, grey.low), 0, False)
