"""Small-window filters on float32 planes. All replicate the border."""

from typing import Any, TypeVar

import cv2
import numpy as np
from numpy.typing import NDArray

from edgeseg.clustering.levels import Plane
from edgeseg.jit import kernel

Values = TypeVar("Values", bound=NDArray[Any])

LEAST_VARIANCE = 1e-12


def local_variance(x: Plane) -> tuple[Plane, float]:
    """Each pixel's 3x3 variance, and the mean of them all."""
    variance = np.empty_like(x)
    _variance(x, variance)
    return variance, max(cv2.mean(variance)[0], LEAST_VARIANCE)


def box_mean(x: Plane, size: int) -> Plane:
    taps = np.full(size, 1 / size, np.float32)
    return np.asarray(cv2.sepFilter2D(x, -1, taps, taps, borderType=cv2.BORDER_REPLICATE), np.float32)


def wiener(x: Plane) -> Plane:
    """Move each pixel towards its 3x3 mean, by the share of its local variance that is noise."""
    variance, noise = local_variance(x)
    mean = box_mean(x, 3)
    _restore_detail(x, variance, np.float32(noise), mean)
    return mean


def edge_strength(x: Plane) -> Plane:
    """The Sobel magnitude, stretched to run from 0 to 1."""
    across, down = (cv2.Sobel(x, -1, dx, 1 - dx, borderType=cv2.BORDER_REPLICATE) for dx in (1, 0))
    magnitude = cv2.magnitude(across, down, across)
    return np.asarray(cv2.normalize(magnitude, magnitude, 0, 1, cv2.NORM_MINMAX), np.float32)


def gaussian_falloff(indeterminacy: Values) -> Values:
    """In place: the value, one pixel from its peak, of a Gaussian with `sigma = 1 + indeterminacy`."""
    values = indeterminacy
    np.square(np.add(values, 1, out=values), out=values)
    np.exp(np.divide(-0.5, values, out=values), out=values)
    return values


def varying_blur(plane: Plane, falloff: Plane) -> Plane:
    """In place: a 5x5 Gaussian mean whose width differs from pixel to pixel."""
    padded = np.asarray(cv2.copyMakeBorder(plane, 2, 2, 2, 2, cv2.BORDER_REPLICATE), np.float32)
    _varying_blur(padded, falloff, plane)
    return plane


@kernel
def _variance_of_nine(values: tuple[np.float32, ...]) -> np.float32:
    """From differences, because float32 would lose faint noise in `mean(x^2) - mean(x)^2`."""
    a, b, c, d, middle, e, f, g, h = values
    a, b, c, d = a - middle, b - middle, c - middle, d - middle
    e, f, g, h = e - middle, f - middle, g - middle, h - middle
    mean = (a + b + c + d + e + f + g + h) * np.float32(1 / 9)
    square = (a * a + b * b + c * c + d * d + e * e + f * f + g * g + h * h) * np.float32(1 / 9)
    return np.float32(square - mean * mean)


@kernel
def _variance(x: Plane, out: Plane) -> None:
    height, width = x.shape
    for y in range(height):
        a, b, c, row = x[max(y - 1, 0)], x[y], x[min(y + 1, height - 1)], out[y]
        for i in range(width - 2):
            j, k = i + 1, i + 2
            row[j] = _variance_of_nine((a[i], a[j], a[k], b[i], b[j], b[k], c[i], c[j], c[k]))
        for j in range(0, width, max(width - 1, 1)):
            i, k = max(j - 1, 0), min(j + 1, width - 1)
            row[j] = _variance_of_nine((a[i], a[j], a[k], b[i], b[j], b[k], c[i], c[j], c[k]))


@kernel
def _restore_detail(x: Plane, variance: Plane, noise: np.float32, mean: Plane) -> None:
    for y in range(len(x)):
        for i in range(x.shape[1]):
            signal = np.float32(1) - noise / max(variance[y, i], noise)
            mean[y, i] += signal * (x[y, i] - mean[y, i])


@kernel
def _varying_blur(padded: Plane, falloff: Plane, out: Plane) -> None:
    """Along each axis the weights are `(g^4, g, 1, g, g^4)`, for the pixel's own falloff `g`."""
    for y in range(len(out)):
        a, b, c, d, e = padded[y], padded[y + 1], padded[y + 2], padded[y + 3], padded[y + 4]
        for i in range(out.shape[1]):
            near = falloff[y, i]
            far = (near * near) * (near * near)
            total = np.float32(0)
            for offset in range(5):
                k = i + offset
                weight = np.float32(1) if offset == 2 else near if offset % 2 else far
                total += weight * (c[k] + near * (b[k] + d[k]) + far * (a[k] + e[k]))
            norm = np.float32(1) + np.float32(2) * (near + far)
            out[y, i] = total / (norm * norm)
