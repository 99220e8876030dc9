"""Fit and cross-validate the weights in `edgeseg.findings.peaks`.

python -m benchmarks.hotspots DATA

DATA holds `power-*/raw16/NAME.png`, and the inspectors' boxes as YOLO text in `power-*/boxes/NAME.txt`.
"""

import sys
from pathlib import Path

import cv2
import numpy as np

from edgeseg.findings.blobs import measure
from edgeseg.findings.detector import SUSPECT_ODDS, Detector
from edgeseg.findings.peaks import find_peaks
from edgeseg.settings.findings import FindingsSettings

# Frames taken one after another show the same equipment, so they are held out together.
RUN = 8
SLACK_PX = 3


def inspections(data):
    """Each frame with its boxes as shares of its size, in the order they were taken."""
    for path in sorted(data.glob("power-*/raw16/*.png"), key=lambda path: path.stem):
        labels = path.parents[1] / "boxes" / f"{path.stem}.txt"
        rows = np.loadtxt(labels, ndmin=2)[:, 1:] if labels.exists() else np.empty((0, 4))
        middles, sizes = rows[:, :2], rows[:, 2:]
        yield (
            cv2.imread(str(path), cv2.IMREAD_UNCHANGED),
            np.hstack([middles - sizes / 2, middles + sizes / 2]),
        )


def _resized(width, height):
    method = cv2.INTER_AREA if width < 384 else cv2.INTER_LINEAR
    return lambda image, boxes: (cv2.resize(image, (width, height), interpolation=method), boxes)


def _noisy(image, boxes):
    return (image + np.random.default_rng(0).normal(0, 3, image.shape)).astype(np.float32), boxes


VIEWS = {
    "as taken": lambda image, boxes: (image, boxes),
    "upside down": lambda image, boxes: (image[::-1, ::-1].copy(), 1 - boxes[:, [2, 3, 0, 1]]),
    "transposed": lambda image, boxes: (image.T.copy(), boxes[:, [1, 0, 3, 2]]),
    "640x480": _resized(640, 480),
    "192x144": _resized(192, 144),
    "noise added": _noisy,
}


def candidates(frames, view):
    """Every peak's features, whether it is the first in a box, and its run; and the number of boxes."""
    detector, rows, faults = Detector(FindingsSettings()), [], 0
    for index, frame in enumerate(frames):
        image, boxes = view(*frame)
        size = np.array(image.shape[::-1] * 2)
        left, top, right, bottom = (boxes * size + np.array([-1, -1, 1, 1]) * SLACK_PX * max(size) / 384).T
        grid, scene = detector.survey(image)
        peaks = find_peaks(scene, np.inf, np.inf)
        free = np.ones(len(boxes), bool)
        for spot, features in zip(measure(image, grid, scene, peaks.blobs), peaks.features, strict=True):
            hits = np.flatnonzero(
                free & (left <= spot.x) & (spot.x <= right) & (top <= spot.y) & (spot.y <= bottom)
            )
            free[hits[:1]] = False
            rows.append((*features, len(hits) > 0, index // RUN))
        faults += len(boxes)
    table = np.array(rows)
    return table[:, :-2], table[:, -2], table[:, -1], faults


def fit(features, truth):
    """Logistic regression by Newton's method."""
    weights = np.zeros(features.shape[1])
    for _ in range(12):
        chance = 0.5 + 0.5 * np.tanh(features @ weights / 2)
        curvature = (features.T * chance * (1 - chance)) @ features
        weights -= np.linalg.solve(curvature, features.T @ (chance - truth))
    return weights


def cross_validate(data):
    """The weights from all frames, and each view's F1 when every run is judged by weights from the others."""
    frames = list(inspections(data))
    views = {name: candidates(frames, view) for name, view in VIEWS.items()}
    features, truth, runs = (np.concatenate([view[part] for view in views.values()]) for part in range(3))
    held_out = np.array([fit(features[runs != run], truth[runs != run]) for run in np.unique(runs)])
    scores = {}
    for name, (view_features, view_truth, view_runs, faults) in views.items():
        suspect = (view_features * held_out[view_runs.astype(int)]).sum(axis=1) >= SUSPECT_ODDS
        scores[name] = 2 * view_truth[suspect].sum() / (suspect.sum() + faults)
    return fit(features, truth), scores


if __name__ == "__main__":
    fitted, f1 = cross_validate(Path(sys.argv[1]))
    print("weights", fitted.round(2), *(f"{name}: F1 {value:.3f}" for name, value in f1.items()), sep="\n")
