"""Get compilation over before the first frame."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import DTypeLike

from edgeseg.pipeline import Pipeline
from edgeseg.records.calibration import Linear
from edgeseg.records.frame import Frame
from edgeseg.records.segmentation import Effort
from edgeseg.settings import Settings

PIXEL_TYPES = (np.uint16, np.uint8, np.float32)


def rehearse(settings: Settings, pixel_types: Iterable[DTypeLike] = PIXEL_TYPES) -> None:
    """Pan over a post with a hot joint at every effort, which calls each kernel that a flight will."""
    rows, columns = np.mgrid[:144, :240]
    scene = np.random.default_rng(0).normal(20, 1, rows.shape) + rows / 20
    scene += 30 * (abs(columns - 110) < 8) + 180 * np.exp(-(np.hypot(columns - 110, rows - 70) ** 2) / 30)
    for pixel_type in pixel_types:
        pipeline = Pipeline(settings)
        for step, effort in enumerate([Effort.FULL, *Effort]):
            view = scene[:, 3 * step : 3 * step + 192].astype(pixel_type)
            pipeline.process(Frame(view, step / 8, calibration=Linear(0.5, 0)), effort)
