"""The camera in the line's own axes: x along the line, y to its left, z up, in metres."""

from typing import NamedTuple

import numpy as np

from edgeseg.records.geometry import Vector


class View(NamedTuple):
    eye: Vector
    axes: Vector
    focal_px: float
    width: int
    height: int

    @property
    def projection(self) -> Vector:
        """Takes a point's offset from the eye to (column * depth, row * depth, depth)."""
        lens = [
            [self.focal_px, 0, (self.width - 1) / 2],
            [0, self.focal_px, (self.height - 1) / 2],
            [0, 0, 1],
        ]
        return np.asarray(np.array(lens) @ self.axes)

    @property
    def rays(self) -> Vector:
        """Takes (column, row, 1) to a direction."""
        return np.asarray(np.linalg.inv(self.projection), np.float64)
