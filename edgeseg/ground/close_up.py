"""A finding's picture for the list, where a whole frame would shrink the spot to nothing."""

import cv2
import numpy as np

from edgeseg import pictures
from edgeseg.records.flight import Evidence

WIDTH_PX, HEIGHT_PX = 180, 144


def close_up_jpeg(evidence: Evidence) -> bytes:
    """In the colours of the whole frame, with the spot as near the middle as the frame's edges allow."""
    pixels, spot = evidence.frame.pixels, evidence.hotspot
    height, width = pixels.shape
    left, top, right, bottom = spot.box
    span = max(width / 6, 2 * (right - left), 2 * (bottom - top) * WIDTH_PX / HEIGHT_PX, 48)
    zoom = max(WIDTH_PX / span, WIDTH_PX / width, HEIGHT_PX / height)
    rows, columns = _around(spot.y, HEIGHT_PX / zoom, height), _around(spot.x, WIDTH_PX / zoom, width)
    grey = pictures.to_grey(pixels[rows, columns], *pictures.display_range(pixels))
    return pictures.to_jpeg(pictures.to_colour(np.asarray(cv2.resize(grey, (WIDTH_PX, HEIGHT_PX)))))


def _around(middle: int, length: float, limit: int) -> slice:
    whole = max(round(length), 1)
    start = max(min(middle - whole // 2, limit - whole), 0)
    return slice(start, start + whole)
