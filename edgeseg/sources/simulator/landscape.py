"""What lies behind the line: sky, hills, hedges, sun-warmed fields and a heated barn."""

import functools
import math

import cv2
import numpy as np

from edgeseg.jit import kernel
from edgeseg.records.geometry import Vector
from edgeseg.sources.simulator.line import AIR_C, SPAN_M
from edgeseg.sources.simulator.strokes import Canvas, placed, rod
from edgeseg.sources.simulator.view import View

TEXTURE_ROWS, TEXTURE_COLUMNS = 128, 2048
HORIZON_C, ZENITH_C = 7.0, -14.0
SKY_STEP_PX = 8

# Upright screens parallel to the line, nearest first: y, height, and metres a texture column.
SCREENS = np.array([[135.0, 11.0, 0.13], [300.0, 17.0, 0.3], [900.0, 36.0, 0.9], [3000.0, 150.0, 3.0]])
GROUND_COLUMN_M = 0.14
GROUND_ROWS_M = 14000.0
"""The ground's texture row is this over the distance, which keeps its grain at a grazing angle."""
GROUND_ORIGIN_Y_M = -20.0

BARN_EVERY_M = 3 * SPAN_M
BARN_AT_M = (50.0, 24.0)


class Landscape:
    def __init__(self, random: np.random.Generator) -> None:
        self._random = random
        self._clouds = self._noise(90, 22, octaves=4)
        layers = [self._trees(0.45, 60), self._trees(0.75, 36), self._hills(13.0), self._hills(10.5)]
        self._textures = np.array([*layers, self._ground()], np.float32).transpose(0, 2, 3, 1).copy()

    def paint(self, view: View) -> Canvas:
        rays = view.rays
        canvas = self._sky(view, rays)
        _paint_land(canvas, self._textures, SCREENS, view.eye, rays)
        return canvas

    def _sky(self, view: View, rays: Vector) -> Canvas:
        def centres(size: int) -> Vector:
            count = math.ceil(size / SKY_STEP_PX)
            return (np.arange(count) + 0.5) * size / count - 0.5

        columns, rows = centres(view.width), centres(view.height)[:, None]
        x, y, z = ((ray[0] * columns + (ray[1] * rows + ray[2])).astype(np.float32) for ray in rays)
        slope = np.maximum(z, 0) / np.sqrt(x * x + y * y)
        clouds = cv2.remap(
            self._clouds, np.arctan2(x, y) * 700, slope * 280, cv2.INTER_LINEAR, borderMode=cv2.BORDER_WRAP
        )
        sky = (
            ZENITH_C + (HORIZON_C - ZENITH_C) * np.exp(-4.5 * slope) + 0.55 * np.log1p(np.exp(2 * clouds - 1))
        )
        return np.asarray(cv2.resize(sky, (view.width, view.height)), np.float32)

    def _noise(self, wide: float, tall: float, octaves: int = 3) -> Canvas:
        """Blotches of about this size, with finer ones on top. Of unit variance, and repeating along x."""
        total = np.zeros((TEXTURE_ROWS, TEXTURE_COLUMNS), np.float32)
        for octave in range(octaves):
            columns = 2 ** round(math.log2(TEXTURE_COLUMNS / wide) + octave)
            cells = self._random.standard_normal(
                (int(TEXTURE_ROWS / tall * 2**octave) + 1, columns), np.float32
            )
            margin = 2 * TEXTURE_COLUMNS // columns
            size = (TEXTURE_COLUMNS + 2 * margin, TEXTURE_ROWS)
            smooth = cv2.resize(np.pad(cells, ((0, 0), (2, 2)), "wrap"), size, interpolation=cv2.INTER_CUBIC)
            total += smooth[:, margin:-margin] * 0.62**octave
        total /= total.std()
        return total

    def _trees(self, fill: float, crown: float) -> tuple[Canvas, Canvas]:
        up = np.linspace(0, 1, TEXTURE_ROWS, dtype=np.float32)[:, None]
        leaves = self._noise(9, 14)
        outline = np.tanh(1.3 * self._noise(crown * 1.6, 200, octaves=2)[:1] + 5 * (fill - 0.55))
        depth = 0.22 + 0.42 * outline + 0.07 * leaves - up
        cover = np.clip(depth * 30, 0, 1)
        return AIR_C - 4 + 0.9 * leaves + 3 * np.minimum(depth, 0.5), cover

    def _hills(self, celsius: float) -> tuple[Canvas, Canvas]:
        up = np.linspace(0, 1, TEXTURE_ROWS, dtype=np.float32)[:, None]
        depth = 0.55 + 0.17 * self._noise(260, 200, octaves=6)[:1] - up
        return celsius + 0.3 * self._noise(30, 18) + 1.5 * depth, np.clip(depth * 30, 0, 1)

    def _ground(self) -> tuple[Canvas, Canvas]:
        bare = np.clip(0.4 + 0.9 * self._noise(200, 12, octaves=4), 0, 1)
        stones = np.clip(self._noise(4, 2, octaves=2) - 1.1, 0, 1.3)
        celsius = AIR_C - 3 + 0.9 * self._noise(7, 3) + bare * (4 + 5 * stones)
        return celsius, np.ones_like(celsius)


def barn_near(x: float) -> Vector:
    """It stands so close that the frame's bottom edge always cuts it."""
    barn = round((x + 20 - BARN_AT_M[0]) / BARN_EVERY_M)
    return placed(_barn(), BARN_AT_M[0] + barn * BARN_EVERY_M, BARN_AT_M[1])


@functools.cache
def _barn() -> Vector:
    gable = [
        rod((0, y, 0), (0, y, 7.2 - 0.55 * abs(y - 3)), 0.3, 24.5, 26.0) for y in np.arange(6, -0.1, -0.2)
    ]
    wall = [rod((x, 0, 0), (x, 0, 5.5), 0.42, 25.0, 27.0) for x in np.arange(9, 0, -0.3)]
    roof = [
        rod((x, -0.3, 5.4), (x, 3, 7.25), 0.3, 30.0 + 0.4 * math.sin(9 * x), 31.5)
        for x in np.arange(9.2, -0.2, -0.2)
    ]
    return np.array(gable + wall + roof)


@kernel
def _paint_land(canvas: Canvas, textures: Canvas, screens: Vector, eye: Vector, rays: Vector) -> None:
    """Follow each ray through the screens to the ground. A texture holds (temperature, cover) pairs."""
    height, width = canvas.shape
    count = len(screens)
    skyline = 0.0
    for layer in range(count):
        skyline = max(skyline, (screens[layer, 1] - eye[2]) / (screens[layer, 0] - eye[1]))
    for row in range(height):
        x, y, z = (
            rays[0, 1] * row + rays[0, 2],
            rays[1, 1] * row + rays[1, 2],
            rays[2, 1] * row + rays[2, 2],
        )
        if z > skyline * y and z + rays[2, 0] * width > skyline * (y + rays[1, 0] * width):
            continue
        for column in range(width):
            forward = 1 / max(y + rays[1, 0] * column, 1e-3)
            along, slope = (x + rays[0, 0] * column) * forward, (z + rays[2, 0] * column) * forward
            celsius, clear = 0.0, 1.0
            for layer in range(count):
                distance = screens[layer, 0] - eye[1]
                up = eye[2] + slope * distance
                if up >= screens[layer, 1]:
                    continue
                if up >= 0:
                    texture = layer
                    u = (eye[0] + along * distance) / screens[layer, 2]
                    v = up / screens[layer, 1] * (TEXTURE_ROWS - 1)
                else:
                    texture, distance = count, -eye[2] / slope
                    u = (eye[0] + along * distance) / GROUND_COLUMN_M
                    v = GROUND_ROWS_M / max(eye[1] + distance - GROUND_ORIGIN_Y_M, 1.0)
                whole_u, whole_v = math.floor(u), int(v)
                u, v = u - whole_u, v - whole_v
                left, right = whole_u & (TEXTURE_COLUMNS - 1), (whole_u + 1) & (TEXTURE_COLUMNS - 1)
                low, high = whole_v & (TEXTURE_ROWS - 1), (whole_v + 1) & (TEXTURE_ROWS - 1)
                value = cover = 0.0
                for texel_row, weight in ((low, 1 - v), (high, v)):
                    a, b = textures[texture, texel_row, left, 0], textures[texture, texel_row, right, 0]
                    value += weight * (a + (b - a) * u)
                    a, b = textures[texture, texel_row, left, 1], textures[texture, texel_row, right, 1]
                    cover += weight * (a + (b - a) * u)
                celsius += clear * cover * value
                clear *= 1 - cover
                if clear < 1e-3:
                    break
            canvas[row, column] = celsius + clear * canvas[row, column]
