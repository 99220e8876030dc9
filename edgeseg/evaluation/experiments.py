"""The source papers' experiments. Every method starts and stops by its paper's rule, not the product's."""

import time
from collections.abc import Sequence
from statistics import fmean
from typing import Any

import cv2
import numpy as np
from msgspec import Struct
from skimage import data as sample_images

from edgeseg.clustering import METHODS, Segmenter
from edgeseg.evaluation import metrics, scenes
from edgeseg.evaluation.labelled import Pair
from edgeseg.evaluation.output import with_progress
from edgeseg.evaluation.scoring import Score, Scorer, mean_scores
from edgeseg.settings import Settings

SAMPLE_IMAGES = ("camera", "coins", "text", "moon", "cell")
VARIANCES = (0.01, 0.02, 0.05, 0.1)
FUZZIFIERS = (1.5, 2.0, 2.5, 3.0, 3.5, 4.0)

Variants = dict[str, dict[str, Any]]
"""A name in the tables, and the settings that it changes."""

NOISE_VARIANTS: Variants = {
    **{name: {"method": name} for name in ("fcm", "ncm", "flicm", "ifncm", "nfc")},
    "nfc, no denoiser": {"method": "nfc", "denoise": False},
    "fcm, denoised": {"method": "fcm", "denoise": True},
}
FOCUSED_DIFCM: Variants = {"difcm, sigma 0.5": {"method": "difcm", "sigma": 0.5}}
SCENE_VARIANTS: Variants = {
    **{name: {"method": name} for name in ("fcm", "flicm", "ifcm", "kifcm", "pifcm", "difcm")},
    **FOCUSED_DIFCM,
}


class Convergence(Struct):
    iterations: int
    time_ms: float
    same_labels: float
    """The share of pixels labelled as by FCM."""


class Fidelity(Struct):
    mae: float
    snr_db: float


def convergence() -> dict[str, dict[str, Convergence]]:
    """Lan & Ma: IFS-FCM against FCM, by image and method."""
    results: dict[str, dict[str, Convergence]] = {}
    for name in with_progress(SAMPLE_IMAGES, "Convergence"):
        image = getattr(sample_images, name)()
        segmenters = {method: _as_published(method=method) for method in ("fcm", "ifs-fcm")}
        reference = segmenters["fcm"].segment(image).labels
        results[name] = {}
        for method, segmenter in segmenters.items():
            times_s = []
            for _ in range(10):
                start = time.process_time()
                cut = segmenter.segment(image)
                times_s.append(time.process_time() - start)
            same = float(np.mean(cut.labels == reference))
            results[name][method] = Convergence(cut.iterations, 1e3 * min(times_s), same)
    return results


def noise(seeds: int) -> dict[float, dict[str, Fidelity]]:
    """Wen et al.: the noisy cameraman with each pixel painted as its centre, by variance and method."""
    clean = cv2.resize(sample_images.camera(), (256, 256), interpolation=cv2.INTER_AREA) / 255
    results: dict[float, dict[str, Fidelity]] = {}
    for variance in with_progress(VARIANCES, "Noise"):
        noisy = [
            np.clip(np.random.default_rng(seed).normal(clean, variance**0.5), 0, 1) for seed in range(seeds)
        ]
        results[variance] = {}
        for name, changes in NOISE_VARIANTS.items():
            painted = [cut.centres[cut.labels] for cut in map(_as_published(**changes).segment, noisy)]
            results[variance][name] = Fidelity(
                fmean(metrics.mean_absolute_error(image, clean) for image in painted),
                fmean(metrics.signal_to_noise_db(image, clean) for image in painted),
            )
    return results


def fuzzifier(seeds: int) -> dict[str, dict[float, dict[str, Score]]]:
    """Wang, Hu & Huang: simulated equipment, by condition, m and method. Otsu and adaptive have no m."""
    results: dict[str, dict[float, dict[str, Score]]] = {condition: {} for condition in scenes.CONDITIONS}
    for m in with_progress(FUZZIFIERS, "Fuzzifier"):
        segmenters = {name: _as_published(m=m, **changes) for name, changes in SCENE_VARIANTS.items()}
        scorer = Scorer({**segmenters, "adaptive": Segmenter()})
        for condition, by_m in results.items():
            by_m[m] = mean_scores(scorer.score(*scenes.scene(condition, seed))[0] for seed in range(seeds))
    return results


def real_frames(pairs: Sequence[Pair]) -> dict[str, Score]:
    """Every method on a labelled set."""
    variants = {name: {"method": name} for name in METHODS} | FOCUSED_DIFCM
    scorer = Scorer({name: _as_published(**changes) for name, changes in variants.items()})
    return mean_scores(
        scorer.score(*pair.read(Settings()))[0] for pair in with_progress(pairs, "Real frames")
    )


def _as_published(**changes: Any) -> Segmenter:
    return Segmenter(start="even", stop="memberships", warm_start=False, **changes)
