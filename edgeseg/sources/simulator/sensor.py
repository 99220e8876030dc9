"""An uncooled radiometric camera: a soft lens, noise, stripes and two bad pixels."""

import cv2
import numpy as np

from edgeseg.records.calibration import Linear
from edgeseg.records.pixels import Pixels
from edgeseg.settings.simulator import SimulatorSettings
from edgeseg.sources.simulator.strokes import Canvas

CENTIKELVIN = Linear(0.01, ceiling=65535)
BLUR_PX = 0.8
STUCK_C = 140.0
NOISE_MARGIN_PX = 256


class Sensor:
    def __init__(self, settings: SimulatorSettings, random: np.random.Generator) -> None:
        self._seed = settings.seed
        width, height = settings.width, settings.height
        self.stuck_pixel, self.dead_pixel = (
            (int(random.uniform(left, left + 0.3) * width), int(random.uniform(0.1, 0.9) * height))
            for left in (0.1, 0.6)
        )
        # Fresh noise for each frame would cost more than the scene, so frames cut theirs from one sheet.
        sheet = (height + NOISE_MARGIN_PX, width + NOISE_MARGIN_PX)
        self._noise_k = settings.noise_k * random.standard_normal(sheet, np.float32)
        self._stripes_k = 0.4 * settings.noise_k * random.standard_normal(width, np.float32)

    def expose(self, celsius: Canvas, index: int, drift_k: float) -> Pixels:
        height, width = celsius.shape
        cv2.GaussianBlur(celsius, (5, 5), BLUR_PX, celsius)
        celsius += self._stripes_k
        top, left = divmod((self._seed + index) * 40503 % NOISE_MARGIN_PX**2, NOISE_MARGIN_PX)
        noise = self._noise_k[top : top + height, left : left + width]
        scale = 1 / CENTIKELVIN.gain
        counts = cv2.addWeighted(
            celsius, scale, noise, scale, CENTIKELVIN.to_counts(drift_k), dtype=cv2.CV_16U
        )
        counts[self.stuck_pixel[::-1]] = round(CENTIKELVIN.to_counts(STUCK_C))
        counts[self.dead_pixel[::-1]] = 0
        return counts
