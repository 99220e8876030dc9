"""What a user would write instead of edgeseg."""

import cv2
import numpy as np

from edgeseg.records.pixels import Mask, Pixels


def otsu(pixels: Pixels, target: str = "warm") -> Mask:
    """Stretch to 8 bits, blur, and threshold by Otsu's rule. Missing pixels are never in the mask."""
    missing = np.isnan(pixels) if pixels.dtype.kind == "f" else None
    if missing is not None and missing.any():
        filled = np.where(missing, np.nan_to_num(np.fmin.reduce(pixels, None)), pixels)
        return np.asarray(otsu(filled, target) & ~missing)
    return np.asarray(_blurred_otsu(pixels) == (255 if target == "warm" else 0))


def bare_otsu(pixels: Pixels) -> None:
    cv2.threshold(pixels, 0, 65535, cv2.THRESH_OTSU)


def recipe(pixels: Pixels) -> None:
    """Stretch, blur, Otsu, open, measure the blobs, encode the mask."""
    mask = cv2.morphologyEx(_blurred_otsu(pixels), cv2.MORPH_OPEN, np.ones((3, 3), np.uint8))
    cv2.connectedComponentsWithStats(mask)
    cv2.imencode(".png", mask)


def _blurred_otsu(pixels: Pixels) -> Pixels:
    grey = cv2.normalize(pixels, np.empty(pixels.shape, np.uint8), 0, 255, cv2.NORM_MINMAX, cv2.CV_8U)
    return cv2.threshold(cv2.GaussianBlur(grey, (5, 5), 0), 0, 255, cv2.THRESH_OTSU)[1]
