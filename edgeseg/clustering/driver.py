"""Runs any published method from frame to frame: effort, warm starts, and the way back to sensor units."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from msgspec.structs import astuple, replace

from edgeseg.clustering.denoise import denoised
from edgeseg.clustering.fcm import Fcm
from edgeseg.clustering.grey import Grey
from edgeseg.clustering.levels import Floats, Plane
from edgeseg.clustering.model import Model, shift
from edgeseg.errors import SettingsError
from edgeseg.records.pixels import Pixels
from edgeseg.records.segmentation import Effort, Neutrosophic, Segmentation
from edgeseg.settings.clustering import ClusteringSettings

DEFAULT_CLASSES = 3
LEAST_SIDE_TO_HALVE_PX = 32
RECHECK_FRAMES, MOST_RECHECK_FRAMES = 8, 128


class Allowance(NamedTuple):
    warm_iterations: int | None
    cold_iterations: int | None
    row_step: int


ALLOWANCES = {
    Effort.FULL: Allowance(None, None, 1),
    Effort.FEWER_ITERATIONS: Allowance(1, 2, 2),
    Effort.COARSE: Allowance(1, 2, 5),
    Effort.HISTOGRAM: Allowance(1, 1, 24),
}


def settings_at(effort: Effort, settings: ClusteringSettings) -> ClusteringSettings:
    """The first things to go are the second filters, which cost the most and change the least."""
    return (
        settings if effort == Effort.FULL else replace(settings, wavelet_levels=0, filter_memberships=False)
    )


def class_count(settings: ClusteringSettings, fixed: int | None) -> int:
    if fixed and settings.clusters not in (None, fixed):
        raise SettingsError(
            f"clusters: {settings.method} always has {fixed} classes; for {settings.clusters}, "
            "choose another method, such as fcm"
        )
    return fixed or settings.clusters or DEFAULT_CLASSES


class Memory(NamedTuple):
    """What a frame leaves to the next, in sensor units."""

    shape: tuple[int, ...]
    landmarks: list[list[float]]
    centres: list[float]


class Driver:
    def __init__(self, kind: type[Model], settings: ClusteringSettings) -> None:
        self._kind, self._settings = kind, settings
        self._classes = class_count(settings, kind.fixed_classes)
        self._denoises = kind.denoises if settings.denoise is None else settings.denoise
        self.reset()

    def reset(self) -> None:
        self._memory: Memory | None = None
        self._frames_unchecked, self._recheck_frames = 0, RECHECK_FRAMES

    def segment(self, pixels: Pixels, effort: Effort) -> Segmentation:
        frame = Grey.of(pixels, ALLOWANCES[effort].row_step)
        if not frame.top:
            return self._flat(frame)
        model = self._model(frame, effort)
        memory, iterations, warm = self._fit(model, frame, effort)
        self._memory = memory
        return self._result(model, frame, memory.centres, iterations, warm)

    def _model(self, grey: Grey, effort: Effort) -> Model:
        settings = settings_at(effort, self._settings)
        if effort == Effort.HISTOGRAM:
            return Fcm(grey, settings, self._classes)
        per_pixel = self._kind.spatial or self._denoises
        if effort == Effort.COARSE and per_pixel and min(grey.pixels.shape) >= LEAST_SIDE_TO_HALVE_PX:
            grey = grey.halved()
        return self._kind(denoised(grey, settings) if self._denoises else grey, settings, self._classes)

    def _fit(self, model: Model, frame: Grey, effort: Effort) -> tuple[Memory, int, bool]:
        """Warm if the scene is still the same, else cold. A cut or a new gain makes the landmarks jump."""
        shape, low, span, last = frame.pixels.shape, frame.low, frame.span, self._memory
        guess = model.guess()
        landmarks = [(low + span * levels).tolist() for levels in model.landmarks(guess)]
        iterations, warm = 0, False
        if (
            last
            and last.shape == shape
            and min(map(shift, last.landmarks, landmarks)) <= self._settings.scene_cut
        ):
            model.start_warm(np.array([min(max((centre - low) / span, 0.0), 1.0) for centre in last.centres]))
            iterations = model.converge(ALLOWANCES[effort].warm_iterations, roughly=True)
            warm = not (model.collapsed() or self._has_strayed(model, guess, effort))
        else:
            self.reset()
        if not warm:
            model.start_cold(guess)
            iterations += model.converge(ALLOWANCES[effort].cold_iterations)
        return Memory(shape, landmarks, [low + span * centre for centre in model.centres()]), iterations, warm

    def _has_strayed(self, model: Model, guess: Floats, effort: Effort) -> bool:
        """A warm fit keeps to its own optimum as the scene drifts, so now and then ask what a cold one finds.

        The miniature can be wrong, and cold starts are slow: each alarm in a row doubles the wait.
        """
        self._frames_unchecked += 1
        if self._frames_unchecked < self._recheck_frames or effort != Effort.FULL:
            return False
        strayed = model.distance_to_cold(guess) > self._settings.scene_cut / 2
        self._frames_unchecked = 0
        self._recheck_frames = (
            min(2 * self._recheck_frames, MOST_RECHECK_FRAMES) if strayed else RECHECK_FRAMES
        )
        return strayed

    def _result(
        self, model: Model, frame: Grey, centres: list[float], iterations: int, warm: bool
    ) -> Segmentation:
        order = sorted(range(self._classes), key=centres.__getitem__)
        labels = frame.enlarged(model.labels())
        if order != sorted(order):
            labels = np.argsort(order).astype(np.uint8)[labels]
        mask = labels == order.index(model.target())
        if frame.missing is not None:
            mask &= ~frame.missing
            labels *= ~frame.missing
        result = Segmentation(mask, labels, np.array(sorted(centres)), iterations, warm)
        if self._settings.memberships:
            result.memberships = _maps(model.membership_maps(), order, frame)
            if maps := model.neutrosophic_maps():
                truth, *others = astuple(maps)
                result.neutrosophic = Neutrosophic(_maps(truth, order, frame), *_maps(others, [0, 1], frame))
        return result

    def _flat(self, frame: Grey) -> Segmentation:
        """Nothing to divide, and nothing to remember: a closed shutter says nothing about the next frame."""
        shape, classes = frame.pixels.shape, self._classes
        result = Segmentation(
            np.zeros(shape, bool), np.zeros(shape, np.uint8), np.full(classes, frame.low), 0, False
        )
        if self._settings.memberships:
            result.memberships = _maps(
                np.full((classes, *shape), 1 / classes, np.float32), range(classes), frame
            )
        return result


def _maps(planes: Sequence[Plane] | Plane, order: Iterable[int], frame: Grey) -> Plane:
    maps = np.array([frame.enlarged(planes[index]) for index in order], np.float32)
    if frame.missing is not None:
        maps[:, frame.missing] = 0
    return maps
