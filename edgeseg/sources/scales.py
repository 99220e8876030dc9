"""What the numbers in a frame mean, where no calibration comes with them."""

import math
import re

import numpy as np
from numpy.typing import NDArray

from edgeseg.errors import SettingsError
from edgeseg.records.calibration import CELSIUS, FAHRENHEIT, KELVIN, Calibration, Linear
from edgeseg.records.pixels import Pixels

SCALES = {
    "centikelvin": Linear(0.01),
    "decikelvin": Linear(0.1),
    "boson-low-gain": Linear(0.02),
    "tau-high-gain": Linear(0.04),
    "tau-low-gain": Linear(0.4),
    "kelvin/64": Linear(1 / 64),
    "kelvin/16": Linear(1 / 16),
    "decicelsius": Linear(0.1, 0.0),
    "centicelsius": Linear(0.01, 0.0),
    "celsius": CELSIUS,
    "fahrenheit": FAHRENHEIT,
    "kelvin": KELVIN,
}
UNITS = {"c": CELSIUS, "f": FAHRENHEIT, "k": KELVIN}

# Absolute zero, the count 0 on a kelvin scale, and huge numbers are how missing pixels are marked.
READINGS_C = (-273.14, 5000)
PLAUSIBLE_MEDIAN_C = (-70, 150)
# Nearly every scene holds something at about air temperature, which in kelvin, and on a mild day in
# Fahrenheit, is a number above this range.
COLDEST_IN_A_SCENE_C = (-100, 50)
# Even a clear winter sky is warmer than this.
COLDEST_IN_A_SCENE_K = 170

_NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?"
_GAIN = rf"({_NUMBER})(?:/({_NUMBER}))?"


def parse_scale(text: str) -> Linear:
    """A name from `SCALES`, kelvin a count such as "0.04K" or "1/64K", or "GAIN,OFFSET" giving Celsius."""
    typed = re.sub(r"\s", "", text).lower().replace("_", "-")
    if named := SCALES.get(typed) or UNITS.get(typed.lstrip("°")):
        return named
    # "0,04" is far more likely a decimal comma than a gain of nothing, and is refused with it.
    if match := re.fullmatch(rf"{_GAIN}(?:k|,({_NUMBER}))", typed):
        gain = float(match[1]) / (float(match[2] or 1) or math.nan)
        scale = Linear(gain) if match[3] is None else Linear(gain, float(match[3]))
        if 1e-6 <= scale.gain <= 1e3 and abs(scale.offset) <= 1e6:
            return scale
    raise SettingsError(
        f"source.scale: {text!r} is not one of {', '.join(SCALES)}, "
        "nor kelvin a count (0.04K), nor GAIN,OFFSET with a positive gain (0.04,-273.15)"
    )


def could_only_be_celsius(pixels: Pixels) -> bool:
    """False for numbers that may as well be kelvin, Fahrenheit, grey levels or a picture scaled to 0..1."""
    return COLDEST_IN_A_SCENE_C[0] <= _coldest(pixels) <= COLDEST_IN_A_SCENE_C[1]


def could_be_in(unit: Linear, pixels: Pixels) -> bool:
    """Kelvin can be told from the other two units by the numbers alone, however hot the scene is."""
    coldest = _coldest(pixels)
    is_possible = bool(unit.to_celsius(coldest) >= COLDEST_IN_A_SCENE_C[0])
    return is_possible and (coldest >= COLDEST_IN_A_SCENE_K) == (unit == KELVIN)


def _coldest(pixels: Pixels) -> float:
    """Leaving out a few dead pixels. NaN for numbers that look like no temperatures at all."""
    sample = _sample(pixels)
    sample = sample[(sample > READINGS_C[0]) & (sample < READINGS_C[1])]
    if not sample.size or (sample == np.rint(sample)).all() or np.abs(sample).max() <= 1:
        return math.nan
    return float(sample[sample.size // 500])


def median_c(pixels: Pixels, calibration: Calibration) -> float:
    """NaN if the frame holds no data."""
    sample = _sample(pixels)
    return float(calibration.to_celsius(sample[sample.size // 2])) if sample.size else math.nan


def doubt(pixels: Pixels, calibration: Calibration) -> str:
    """A message if the scene as a whole is implausibly hot or cold. Its text is the same on every frame."""
    return doubt_at(median_c(pixels, calibration), calibration)


def doubt_at(median: float, calibration: Calibration) -> str:
    low, high = PLAUSIBLE_MEDIAN_C
    if not (median < low or median > high):
        return ""
    side = f"below {low}" if median < low else f"above {high}"
    return (
        f"most of the scene reads {side} C with {calibration.describe()}: check the scale and the gain mode"
    )


def _sample(pixels: Pixels) -> NDArray[np.float32]:
    """A few thousand of the values that are not missing, in ascending order."""
    sample = np.sort(pixels.ravel()[:: pixels.size // 4001 | 1].astype(np.float32))
    return sample[~np.isnan(sample)]
