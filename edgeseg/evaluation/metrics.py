"""How far a result is from the truth."""

import numpy as np

from edgeseg.records.pixels import Mask, Pixels


def iou(mask: Mask, truth: Mask) -> float:
    """Intersection over union; 1 if both are empty."""
    union = np.count_nonzero(mask | truth)
    return float(np.count_nonzero(mask & truth) / union) if union else 1.0


def misclassification_error(mask: Mask, truth: Mask) -> float:
    """ME: the share of pixels in the wrong class."""
    return float(np.count_nonzero(mask != truth) / truth.size)


def relative_area_error(mask: Mask, truth: Mask) -> float:
    """RAE. It ignores position, so a mask of the right size in the wrong place scores 0."""
    smaller, larger = sorted((np.count_nonzero(mask), np.count_nonzero(truth)))
    return float((larger - smaller) / larger) if larger else 0.0


def mean_absolute_error(painted: Pixels, clean: Pixels) -> float:
    """MAE in 8-bit grey levels, of images on the scale from 0 to 1."""
    return float(255 * np.abs(painted - clean).mean())


def signal_to_noise_db(painted: Pixels, clean: Pixels) -> float:
    return float(10 * np.log10(np.square(clean).sum() / np.square(painted - clean).sum()))
