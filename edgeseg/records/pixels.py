"""The three pixel types that every stage accepts."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from edgeseg.errors import FrameError

Pixels = NDArray[Any]
"""2-D, C-ordered, writable; uint8, uint16 or float32. Higher is hotter, and NaN means no data."""

Mask = NDArray[np.bool_]

MAX_PIXELS = 8192 * 6144
# Raster tools mark missing data with values near the float32 limit. No sensor reads this high.
MAX_MAGNITUDE = 1e12


def check_size(width: int, height: int) -> None:
    """Call before allocating a frame whose size comes from a file or the network."""
    if width < 1 or height < 1:
        raise FrameError(f"a frame of {width}x{height} has no pixels")
    if width * height > MAX_PIXELS:
        raise FrameError(f"a frame of {width}x{height} is over the limit of {MAX_PIXELS:,} pixels")


def as_pixels(image: ArrayLike) -> Pixels:
    """Any grey image as `Pixels`, without a copy if it already is."""
    array = np.asarray(image)
    if array.dtype.kind not in "buif":
        raise FrameError(f"a frame is an array of numbers, not {type(image).__name__} of {array.dtype}")
    if array.ndim == 3 and array.shape[2] in (1, 3):
        if (array != array[..., :1]).any() and array.shape[2] == 3:
            raise FrameError("colours are not heat values: read false-colour pictures with open_source()")
        array = array[..., 0]
    if array.ndim != 2:
        raise FrameError(f"a frame is a 2-D array, not one of shape {array.shape}")
    check_size(array.shape[1], array.shape[0])

    if isinstance(image, np.ma.MaskedArray):
        array = np.where(np.ma.getmaskarray(image).reshape(*array.shape, -1)[..., 0], np.nan, array)
    if array.dtype in (np.uint8, np.uint16):
        return _kernel_ready(array, array.dtype)
    if array.dtype.kind != "f" and array.min() >= 0 and array.max() <= 65535:
        return _kernel_ready(array, np.uint16)
    if (
        float(np.fmax.reduce(array, None)) > MAX_MAGNITUDE
        or float(np.fmin.reduce(array, None)) < -MAX_MAGNITUDE
    ):
        array = np.where(np.abs(array, dtype=np.float64) <= MAX_MAGNITUDE, array, np.nan)
    return _kernel_ready(array, np.float32)


def _kernel_ready(array: Pixels, dtype: Any) -> Pixels:
    # Any other layout, or a read-only array, would make numba compile again in mid-flight.
    if array.dtype == dtype and array.flags.carray:
        return array
    return np.array(array, dtype, order="C")
