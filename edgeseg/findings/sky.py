"""What is sky, which must never be a reference. Its temperature alone does not tell."""

import math
from functools import cached_property

import cv2
import numpy as np

from edgeseg.findings.grid import Grid
from edgeseg.findings.scene import Scene
from edgeseg.records.finding import Box

# Clear sky reads below freezing in most climates.
CLEAR_SKY_C = 0.0
# A structure shows against what is behind it by at least this.
STANDS_OUT_K = 5.0
# What varies by less than this is one even surface.
EVEN_K = 2.0
# Within one cell, sky varies by little more than the camera's noise.
PLAIN_K = 1.0
# Fewer cells than this on solid outlines may all be the hot part's own.
LEAST_OUTLINE_CELLS = 12


class Sky:
    """The sky of one calibrated frame. Levels are in the frame's units, in which a kelvin is `kelvin`."""

    def __init__(self, grid: Grid, scene: Scene, kelvin: float, clear_sky: float) -> None:
        self._grid, self._scene, self._kelvin, self._clear_sky = grid, scene, kelvin, clear_sky

    @property
    def in_view(self) -> bool:
        return self.level > -math.inf

    @cached_property
    def level(self) -> float:
        """The level up to which a surface may be sky, or minus infinity with none in view.

        Either part of the frame is as cold as clear sky, or much of its top is cool and plain, like cloud.
        """
        scene, kelvin = self._scene, self._kelvin
        if scene.background <= self._clear_sky:
            return self._clear_sky
        rows = 1 + len(scene.heat) // 10
        top = scene.heat[:rows]
        cool = top < max(scene.equipment - STANDS_OUT_K * kelvin, scene.background + kelvin)
        cloud = top[cool & (top < self._grid.low[:rows] + PLAIN_K * kelvin)]
        return float(cloud.mean()) + STANDS_OUT_K * kelvin if cloud.size > top.size / 3 else -math.inf

    @cached_property
    def has_solid_equipment(self) -> bool:
        """The frame's equipment level is that of something thick with an outline, which sky never has."""
        solid = cv2.medianBlur(np.minimum(self._grid.low, self._scene.heat), 3)
        even = EVEN_K * self._kelvin
        outline = solid - cv2.erode(solid, np.ones((5, 5), np.uint8)) > even
        level = abs(solid - self._scene.equipment) < even
        return bool(np.count_nonzero(outline & level) >= LEAST_OUTLINE_CELLS)

    def is_behind(self, box: Box) -> bool:
        """A wire or two, and nothing else, cross the surface around a spot: it hangs in front of it."""
        return self.in_view and 0 < self._crossed(box) < 0.25

    def may_be(self, shore: float, box: Box) -> bool:
        """What is around a spot is as cool as the sky, and something else leads to it that could carry it."""
        return shore <= self.level and self._crossed(box) > 0

    def _crossed(self, box: Box) -> float:
        """The share of the cells on a rim around a box that hold an outline or a wire."""
        left, top, right, bottom = (edge // self._grid.cell_px for edge in box)
        reach = 3 + max(right - left, bottom - top)
        around = np.s_[max(top - reach, 0) : bottom + reach + 1, max(left - reach, 0) : right + reach + 1]
        steps = self._scene.heat[around] - self._grid.low[around]
        rim = np.concatenate((steps[0], steps[-1], steps[:, 0], steps[:, -1]))
        return np.count_nonzero(rim > max(PLAIN_K * self._kelvin, 2 * self._scene.grain)) / rim.size
