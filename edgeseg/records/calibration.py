"""How a camera's counts become temperatures. Every calibration rises with the counts."""

import numpy as np
from msgspec import Struct
from numpy.typing import ArrayLike, NDArray

ZERO_C_IN_K = 273.15


class Linear(Struct, frozen=True, tag="linear"):
    """Celsius = counts * gain + offset. `ceiling` is the count at which the sensor saturates, if known."""

    gain: float
    offset: float = -ZERO_C_IN_K
    ceiling: float | None = None

    def to_celsius(self, counts: ArrayLike) -> NDArray[np.float32]:
        return np.asarray(counts, np.float32) * np.float32(self.gain) + np.float32(self.offset)

    def to_counts(self, celsius: float) -> float:
        return (celsius - self.offset) / self.gain


CELSIUS = Linear(1.0, 0.0)
"""For pixels that already are degrees Celsius."""

Calibration = Linear
