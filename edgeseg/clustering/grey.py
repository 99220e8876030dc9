"""A frame on the papers' scale of 0 to 1: its histogram, and the way back from levels to pixels."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np

from edgeseg.clustering import levels
from edgeseg.clustering.levels import Floats, Histogram, Labels, Plane
from edgeseg.jit import kernel
from edgeseg.records.pixels import Mask, Pixels

FLOAT_STEPS = 16384
FILTERED_STEPS = 4096
LEAST_SPAN = 1e-30
LEAST_SAMPLED_ROWS = 8


@dataclass(eq=False)
class Grey:
    """Pixels whose value `low + level * step` stands for `level / top`."""

    pixels: Pixels
    low: float
    step: float
    top: int
    """0 if the frame is flat."""
    missing: Mask | None = None
    """Where the pixels are NaN."""
    row_step: int = 1
    """The histogram counts one row in so many."""
    shrunk_by: int = 1

    @classmethod
    def of(cls, pixels: Pixels, row_step: int = 1) -> "Grey":
        """An integer frame gets a level for each count, so that its histogram loses nothing."""
        row_step = max(1, min(row_step, len(pixels) // LEAST_SAMPLED_ROWS))
        if pixels.dtype != np.float32:
            least, most, histogram = levels.survey_integers(pixels, row_step)
            grey = cls(pixels, float(least), 1.0, most - least, None, row_step)
            grey.histogram = grey._with_contrast(histogram)
            return grey
        low, high, missing = float(pixels.min()), float(pixels.max()), None
        if math.isnan(low):
            missing = np.isnan(pixels)
            low, high = (float(np.nan_to_num(end.reduce(pixels, None))) for end in (np.fmin, np.fmax))
        if high - low < LEAST_SPAN:
            return cls(pixels, low, 1.0, 0, missing)
        # A power of two, so that whole counts stored as floats fall exactly on levels.
        step = 2.0 ** math.ceil(math.log2((high - low) / FLOAT_STEPS))
        return cls(pixels, low, step, math.ceil((high - low) / step), missing, row_step)

    @property
    def span(self) -> float:
        return self.step * self.top

    @property
    def _scale(self) -> levels.Scale:
        return float(self.low), 1 / self.step, self.top + 1

    def filtered(self, plane: Plane, steps: int = FILTERED_STEPS) -> "Grey":
        """Take over a filtered copy of `plane()`."""
        np.clip(plane, 0, 1, out=plane)
        return replace(self, pixels=self.with_gaps(plane), low=0.0, step=1 / steps, top=steps)

    def halved(self) -> "Grey":
        """At half the width and height. A pixel is missing only if all four of its sources are."""

        def shrink(image: Pixels) -> Pixels:
            height, width = image.shape
            if height % 2 or width % 2:
                image = cv2.copyMakeBorder(image, 0, height % 2, 0, width % 2, cv2.BORDER_REPLICATE)
            return cv2.resize(image, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)

        if self.missing is None:
            half = replace(self, pixels=shrink(self.pixels), shrunk_by=2)
            if self.pixels.dtype != np.float32:
                half.histogram = self.histogram  # Already counted, and as good a guess.
            return half
        missing = shrink(self.missing * np.uint8(255)) == 255
        return replace(self, missing=missing, shrunk_by=2).filtered(shrink(self.plane()))

    def enlarged(self, image: Pixels) -> Pixels:
        """A map of this frame or of its `halved()`, at this frame's size."""
        height, width = self.pixels.shape
        if image.shape == (height, width):
            return image
        doubled = cv2.resize(image, None, fx=2, fy=2, interpolation=cv2.INTER_NEAREST)
        return np.ascontiguousarray(doubled[:height, :width])

    def plane(self) -> Plane:
        """A new array on the scale of 0 to 1. Missing pixels copy a neighbour, so that filters can run."""
        plane = np.empty(self.pixels.shape, np.float32)
        has_gaps = self.missing is not None
        _normalise(self.pixels, float(self.low), 1 / self.span, has_gaps, plane)
        return plane

    def with_gaps(self, plane: Plane) -> Plane:
        if self.missing is not None:
            np.copyto(plane, np.nan, where=self.missing)
        return plane

    @cached_property
    def histogram(self) -> Histogram:
        return self._with_contrast(levels.count(self.pixels, self._scale, self.row_step))

    def _with_contrast(self, sample: Histogram) -> Histogram:
        """Count every row if the sampled ones are flat."""
        if self.row_step == 1 or len(sample.levels) > 1:
            return sample
        if self.pixels.dtype == np.float32:
            return levels.count(self.pixels, self._scale, 1)
        return levels.survey_integers(self.pixels, 1)[2]

    def paint(self, winners: Labels) -> Labels:
        """Label each pixel, given the label of each level in the histogram."""
        return levels.paint(self.pixels, self._scale, self.histogram.levels, winners)

    def look_up(self, values: Floats, out: Plane | None = None) -> Plane:
        """A map of the frame, given a value for each level in the histogram. Missing pixels get 0."""
        plane = np.empty(self.pixels.shape, np.float32) if out is None else out
        levels.look_up(self.pixels, self._scale, self.histogram.levels, values, plane)
        return plane

    def maps(self, values: Floats) -> Plane:
        planes = np.empty((len(values), *self.pixels.shape), np.float32)
        for row, plane in zip(values, planes, strict=True):
            self.look_up(row, plane)
        return planes


@kernel
def _normalise(pixels: Pixels, low: float, gain: float, has_gaps: bool, plane: Plane) -> None:
    height, width = plane.shape
    for y in range(height):
        for x in range(width):
            plane[y, x] = (np.float32(pixels[y, x]) - np.float32(low)) * np.float32(gain)
    if has_gaps:
        # From the left or above; then, for a gap that holds the first pixel, from the right or below.
        for direction in (1, -1):
            top, left = (0, 0) if direction == 1 else (height - 1, width - 1)
            for y in range(top, top + direction * height, direction):
                for x in range(left, left + direction * width, direction):
                    if np.isnan(plane[y, x]):
                        beside = plane[y, x - direction if x != left else x]
                        plane[y, x] = plane[y - direction, x] if np.isnan(beside) and y != top else beside
