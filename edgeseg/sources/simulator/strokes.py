"""Everything built by people is drawn as straight rods, with the share of each pixel that they cover."""

import math
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from edgeseg.jit import kernel
from edgeseg.records.geometry import Vector

Canvas = NDArray[np.float32]
Point = tuple[float, float, float]
Stroke = tuple[float, ...]
"""Two ends (x, y, z), the radius in metres, and the temperature at each end."""

ALONG, ACROSS, CELSIUS = [0, 3], [1, 4], [7, 8]
"""Columns of an array of strokes."""

NEAREST_M = 2.0


def rod(start: Point, end: Point, diameter_m: float, celsius: float, end_c: float | None = None) -> Stroke:
    return (*start, *end, diameter_m / 2, celsius, celsius if end_c is None else end_c)


def cable(start: Point, end: Point, sag_m: float, diameter_m: float, celsius: float) -> list[Stroke]:
    share = np.linspace(0, 1, 17)
    points = np.linspace(start, end, share.size)
    points[:, 2] -= 4 * sag_m * share * (1 - share)
    return [rod(a, b, diameter_m, celsius) for a, b in pairwise(points.tolist())]


def placed(strokes: Sequence[Stroke] | Vector, x: float, y: float = 0.0) -> Vector:
    copy = np.array(strokes, np.float64)
    copy[:, ALONG] += x
    copy[:, ACROSS] += y
    return copy


@kernel
def draw(canvas: Canvas, strokes: Vector, eye: Vector, projection: Vector, focal: float, rim: float) -> None:
    """Paint in the order given. A rod reads `rim` colder at its edges, where it mirrors the sky."""
    height, width = canvas.shape
    for stroke in strokes:
        x0 = y0 = depth0 = x1 = y1 = depth1 = 0.0
        for axis in range(3):
            start, end = stroke[axis] - eye[axis], stroke[axis + 3] - eye[axis]
            x0, x1 = x0 + projection[0, axis] * start, x1 + projection[0, axis] * end
            y0, y1 = y0 + projection[1, axis] * start, y1 + projection[1, axis] * end
            depth0, depth1 = depth0 + projection[2, axis] * start, depth1 + projection[2, axis] * end
        if min(depth0, depth1) < NEAREST_M:
            continue
        x0, y0, x1, y1 = x0 / depth0, y0 / depth0, x1 / depth1, y1 / depth1
        radius0, radius1 = stroke[6] * focal / depth0, stroke[6] * focal / depth1
        reach = max(radius0, radius1) + 0.5
        left, right = max(min(x0, x1) - reach - 1, 0.0), min(max(x0, x1) + reach + 1, width - 1.0)
        top, bottom = max(min(y0, y1) - reach - 1, 0.0), min(max(y0, y1) + reach + 1, height - 1.0)
        length = math.sqrt((x1 - x0) ** 2 + (y1 - y0) ** 2)
        if left > right or top > bottom or length < 1e-3:
            continue
        cosine, sine = (x1 - x0) / length, (y1 - y0) / length
        # Soft ends would leave a dim bead wherever two pieces of a wire meet.
        hard_ends = reach < 1.5 and length > 4
        for row in range(math.ceil(top), int(bottom) + 1):
            first, last = left, right
            if abs(sine) > 1e-6:
                middle, half = x0 + (row - y0) * cosine / sine, reach / abs(sine)
                first, last = max(left, middle - half), min(right, middle + half)
            for column in range(math.ceil(first), math.floor(last) + 1):
                along = (column - x0) * cosine + (row - y0) * sine
                aside = abs((column - x0) * sine - (row - y0) * cosine)
                if hard_ends:
                    cover = 1.0 if 0 <= along < length else 0.0
                else:
                    cover = max(min(along + 0.5, length) - max(along - 0.5, 0.0), 0.0)
                share = min(max(along / length, 0.0), 1.0)
                radius = radius0 + (radius1 - radius0) * share
                cover *= max(min(aside + 0.5, radius) - max(aside - 0.5, -radius), 0.0)
                value = stroke[7] + (stroke[8] - stroke[7]) * share - rim * (aside / reach) ** 4
                canvas[row, column] += cover * (value - canvas[row, column])
