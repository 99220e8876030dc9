"""Run methods on labelled images, and score their masks."""

import time
from collections.abc import Iterable, Mapping
from statistics import fmean

from msgspec import Struct

from edgeseg.clustering import METHODS, Segmenter
from edgeseg.evaluation import baselines, metrics
from edgeseg.records.pixels import Mask, Pixels
from edgeseg.settings.clustering import ClusteringSettings

OTSU = "otsu"


class Score(Struct, frozen=True):
    me: float
    rae: float
    iou: float
    iterations: float
    time_ms: float
    """Processor time from a cold start."""


def segmenters_for(names: Iterable[str], settings: ClusteringSettings) -> dict[str, Segmenter]:
    """Names as typed on a command line: repeated, joined by commas, or "all"."""
    typed = [name for text in names for name in text.lower().replace(",", " ").split()]
    chosen = METHODS if "all" in typed else typed
    return {name: Segmenter(settings, method=name) for name in chosen if name != OTSU}


class Scorer:
    """Scores each of several segmenters, and Otsu, on one image after another."""

    def __init__(self, segmenters: Mapping[str, Segmenter], target: str = "warm") -> None:
        self._segmenters, self._target = segmenters, target
        self._compiled_for: set[object] = set()

    def score(self, pixels: Pixels, truth: Mask) -> tuple[dict[str, Score], dict[str, Mask]]:
        if pixels.dtype not in self._compiled_for:
            self._compiled_for.add(pixels.dtype)
            self.score(pixels, truth)
        scores, masks = {}, {}
        for name in (*self._segmenters, OTSU):
            start = time.process_time()
            mask, iterations = self._segment(name, pixels)
            time_ms = 1e3 * (time.process_time() - start)
            errors = metrics.misclassification_error(mask, truth), metrics.relative_area_error(mask, truth)
            scores[name], masks[name] = Score(*errors, metrics.iou(mask, truth), iterations, time_ms), mask
        return scores, masks

    def _segment(self, name: str, pixels: Pixels) -> tuple[Mask, int]:
        if name == OTSU:
            return baselines.otsu(pixels, self._target), 0
        self._segmenters[name].reset()
        cut = self._segmenters[name].segment(pixels)
        return cut.mask, cut.iterations


def mean_scores(images: Iterable[Mapping[str, Score]]) -> dict[str, Score]:
    """Each method's mean over the images."""
    rows = list(images)
    return {
        name: Score(*(fmean(getattr(row[name], field) for row in rows) for field in Score.__struct_fields__))
        for name in rows[0]
    }
