"""The one pass over the whole frame: compare each pixel with the surface half-way between the centres."""

from typing import NamedTuple

import numpy as np

from edgeseg.clustering.adaptive.samples import Floats, axis, terms_at
from edgeseg.clustering.adaptive.surfaces import Model
from edgeseg.jit import kernel
from edgeseg.records.pixels import Mask, Pixels


class Rule(NamedTuple):
    """All that decides a pixel's class."""

    model: Model
    least_contrast: float
    reach: float
    """How far its neighbours may move a pixel's value, in sensor units."""
    sign: int

    def mask(self, pixels: Pixels) -> Mask:
        return self._apply(pixels, np.empty((1, pixels.shape[1]), np.float32))

    def memberships(self, pixels: Pixels, m: float) -> Floats:
        """As in fuzzy c-means, the cool class first. A pixel beyond a centre belongs wholly to it."""
        values = np.empty(pixels.shape, np.float32)
        self._apply(pixels, values)
        terms = terms_at(axis(pixels.shape[1]), axis(pixels.shape[0])[:, None])
        background, contrast = (sum(map(np.multiply, surface, terms)) for surface in self.model)
        z = np.clip((self.sign * values - background) / np.maximum(contrast, self.least_contrast), 0, 1)
        pull, push = z ** (2 / (m - 1)), (1 - z) ** (2 / (m - 1))
        target = pull / (pull + push)
        return np.nan_to_num(np.array([1 - target, target][:: self.sign], np.float32))

    def _apply(self, pixels: Pixels, values: Floats) -> Mask:
        mask = np.empty(pixels.shape, np.bool_)
        height, width = pixels.shape
        _label(pixels, axis(width), axis(height), *self, values, mask)
        return mask


@kernel
def _label(
    pixels: Pixels,
    xs: Floats,
    ys: Floats,
    model: Model,
    least_contrast: float,
    reach: float,
    sign: int,
    values: Floats,
    mask: Mask,
) -> None:
    """`values` receives the denoised rows. A single row serves as scratch that stays in the cache."""
    height, width = pixels.shape
    sums = np.empty(width + 2, np.float32)
    limit, flip, least = np.float32(reach), np.float32(sign), np.float32(least_contrast / 2)
    two = np.float32(2)
    background, contrast = model[0], model[1]
    for row in range(height):
        line, denoised, out = pixels[row], values[row % values.shape[0]], mask[row]
        if reach > 0:
            above, below = pixels[max(row - 1, 0)], pixels[min(row + 1, height - 1)]
            for k in range(width):
                sums[k + 1] = np.float32(above[k]) + two * np.float32(line[k]) + np.float32(below[k])
            sums[0], sums[width + 1] = sums[1], sums[width]
            for k in range(width):
                value = np.float32(line[k])
                pull = (sums[k] + two * sums[k + 1] + sums[k + 2]) * np.float32(1 / 16) - value
                denoised[k] = value + (np.float32(0) if np.isnan(pull) else min(max(pull, -limit), limit))
        else:
            for k in range(width):
                denoised[k] = line[k]

        # Along a row, the background is a parabola in x and half the contrast is a line.
        y = ys[row]
        level = np.float32(background[0])
        b0 = np.float32(y * (background[2] + y * background[5]) - (background[3] + background[5]) / 3)
        b1, b2 = np.float32(background[1] + y * background[4]), np.float32(background[3])
        c0, c1 = np.float32((contrast[0] + y * contrast[2]) / 2), np.float32(contrast[1] / 2)
        for k in range(width):
            x = xs[k]
            out[k] = flip * denoised[k] - level > b0 + x * (b1 + x * b2) + max(c0 + c1 * x, least)
