"""Frames as pictures for people."""

from collections.abc import Iterable

import cv2
import numpy as np
from numpy.typing import NDArray

from edgeseg.records.finding import Hotspot
from edgeseg.records.pixels import Mask, Pixels

Picture = NDArray[np.uint8]
"""Grey, or blue-green-red as OpenCV orders it."""

MASK_COLOUR = (255, 220, 0)
SPOT_COLOUR = (120, 255, 120)
STROKES = (((0, 0, 0), 4), (SPOT_COLOUR, 2))
"""Colours and thicknesses of a line that shows on any background."""
# Given only its name, OpenCV builds the table anew for each picture.
PALETTE = cv2.applyColorMap(np.arange(256, dtype=np.uint8), cv2.COLORMAP_INFERNO).reshape(256, 1, 3)


def display_range(pixels: Pixels) -> tuple[float, float]:
    """The counts to show as black and white. A small hot spot burns out rather than darken the scene."""
    step = max(1, round((pixels.size / 5000) ** 0.5))
    sample = np.sort(pixels[::step, ::step], axis=None)
    sample = sample[~np.isnan(sample)]
    if not sample.size:
        return 0.0, 1.0
    low, high = float(sample[sample.size // 200]), float(sample[-1 - sample.size // 500])
    headroom = min(float(np.fmax.reduce(pixels, None)) - high, (high - low) / 2 or np.inf)
    return low, high + headroom if high + headroom > low else low + 1


def to_grey(pixels: Pixels, low: float, high: float) -> Picture:
    gain = 255 / (high - low)
    return np.asarray(cv2.addWeighted(pixels, gain, pixels, 0, -low * gain, dtype=cv2.CV_8U), np.uint8)


def to_colour(grey: Picture) -> Picture:
    return np.asarray(cv2.applyColorMap(grey, PALETTE), np.uint8)


def tint(picture: Picture, mask: Mask) -> None:
    tinted = cv2.addWeighted(picture, 0.65, picture, 0, 0)
    cv2.add(tinted, (*(0.35 * channel for channel in MASK_COLOUR), 0), tinted)
    cv2.copyTo(tinted, mask.view(np.uint8), picture)


def mark(picture: Picture, hotspots: Iterable[Hotspot], zoom: float = 1.0) -> None:
    """Box each spot, leaving room so that the box hides none of it."""
    for hotspot in hotspots:
        left, top, right, bottom = (round(edge * zoom) for edge in hotspot.box)
        for colour, thickness in STROKES:
            cv2.rectangle(picture, (left - 7, top - 7), (right + 6, bottom + 6), colour, thickness)


def to_jpeg(picture: Picture, quality: int = 85) -> bytes:
    return cv2.imencode(".jpg", picture, (cv2.IMWRITE_JPEG_QUALITY, quality))[1].tobytes()
