"""Seeded frames, and the ways that these tests look at results."""

import numpy as np

from edgeseg.clustering import METHODS

PUBLISHED = [name for name in METHODS if name != "adaptive"]
PAPER = {"stop": "memberships", "start": "even"}


def post(shape=(96, 128), seed=0, shift=0, noise=8.0):
    """A hot block on a warm band, against a cold sky, in 16-bit counts; and where the block is."""
    y, x = np.indices(shape) / np.reshape(shape, (2, 1, 1))
    block = (abs(x - 0.5 - shift / shape[1]) < 0.14) & (abs(y - 0.45) < 0.25)
    scene = np.where(block, 500, 130 * (y > 0.6)) + 30 * x
    return np.rint(30000 + scene + np.random.default_rng(seed).normal(0, noise, shape)).astype(
        np.uint16
    ), block


def unit(image):
    return (image - float(image.min())) / float(np.ptp(image))


def iou(mask, truth):
    return (mask & truth).sum() / (mask | truth).sum()
