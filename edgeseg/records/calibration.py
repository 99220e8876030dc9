"""How a camera's counts become temperatures. Every calibration rises with the counts."""

import math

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

    def describe(self) -> str:
        if self.offset == -ZERO_C_IN_K:
            return "kelvin" if self.gain == 1 else f"{self.gain:g} K a count"
        named = {CELSIUS: "degrees Celsius", FAHRENHEIT: "degrees Fahrenheit"}
        return named.get(Linear(self.gain, self.offset), f"{self.gain:g} C a count from {self.offset:g} C")


class Planck(Struct, frozen=True, kw_only=True, tag="planck"):
    """A FLIR camera's response curve: kelvin = b / ln(r / signal + f).

    `signal = counts * gain + offset` is the object's own radiation, after taking away what it reflects and
    what the air and any window add. The last three fields record what went into `gain` and `offset`.
    """

    r: float
    b: float
    f: float
    gain: float
    offset: float
    ceiling: float | None = None
    emissivity: float
    distance_m: float
    reflected_c: float

    def to_celsius(self, counts: ArrayLike) -> NDArray[np.float32]:
        """NaN for counts that no temperature would give."""
        signal = np.asarray(counts, np.float32) * np.float32(self.gain) + np.float32(self.offset)
        with np.errstate(divide="ignore", invalid="ignore"):
            exponent = np.log(np.float32(self.r) / signal + np.float32(self.f))
            celsius = np.float32(self.b) / exponent - np.float32(ZERO_C_IN_K)
        return np.where((signal > 0) & (exponent > 0), celsius, np.float32("nan"))

    def to_counts(self, celsius: float) -> float:
        return (black_body(self.r, self.b, self.f, celsius + ZERO_C_IN_K) - self.offset) / self.gain

    def describe(self) -> str:
        return (
            f"FLIR calibration, emissivity {self.emissivity:.2f}, distance {self.distance_m:.3g} m, "
            f"reflected {self.reflected_c:.1f} C"
        )


def black_body(r: float, b: float, f: float, kelvin: float) -> float:
    """The signal of a black body on a `Planck` curve."""
    if kelvin <= 0 or b / kelvin > 700:
        return 0.0
    denominator = math.exp(b / kelvin) - f
    return r / denominator if denominator > 0 else math.inf


CELSIUS = Linear(1.0, 0.0)
"""For pixels that already are degrees Celsius."""

FAHRENHEIT = Linear(5 / 9, -160 / 9)
KELVIN = Linear(1.0)

Calibration = Linear | Planck
