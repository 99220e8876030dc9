"""From what a decoder gives to a frame: colours to heat, counts to degrees, gaps to NaN."""

import functools
import math
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import cv2
import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from edgeseg.errors import SourceError
from edgeseg.records.calibration import CELSIUS, Calibration, Linear
from edgeseg.records.frame import Frame
from edgeseg.records.pixels import Mask, Pixels, as_pixels
from edgeseg.settings.source import SourceSettings
from edgeseg.sources import scales

if TYPE_CHECKING:
    from edgeseg.sources.colour import ColourReader

# What mapping and survey tools write where a raster has no data.
NO_DATA_MARKS = (-999, -9999, -10000, -32767, -32768, -99999)
POSSIBLE_MEDIAN_C = (-150, 2000)
# Lossy codecs leave a grey picture with about this much colour.
GREY_TOLERANCE = 12


class Interpreter:
    """Serves one file or stream, whose frames share a unit and, until the camera switches, a palette."""

    def __init__(self, settings: SourceSettings, warn: Callable[[str], None]) -> None:
        self._settings = settings
        self._warn = warn
        self._declared = settings.scale is not None
        self._uncalibrated = (settings.scale or "").strip().lower() == "none"
        self._scale = (
            None if settings.scale is None or self._uncalibrated else scales.parse_scale(settings.scale)
        )
        self._unit_settled = False
        self._palette = ""

    def frame(self, image: NDArray[Any], stated: Linear | None = None, missing: Mask | None = None) -> Frame:
        """`image` is grey or blue-green-red. `stated` is the scale that its file gives, if any."""
        if image.dtype == np.uint8:
            return self._display_frame(image, missing)
        if image.ndim == 3 and (image != image[..., :1]).any():
            raise SourceError("its colour channels differ and have over 8 bits: save the thermal band alone")
        if image.dtype.kind == "f":
            with np.errstate(invalid="ignore"):
                image = image + 0  # Makes quiet any signalling NaN, which would upset every minimum taken.
        pixels = self._without(as_pixels(image), missing)
        if pixels.dtype == np.float32 and np.fmin.reduce(pixels, None) <= max(NO_DATA_MARKS):
            pixels = _with_gaps(pixels, np.isin(pixels, NO_DATA_MARKS))
        scale = self._scale_of(pixels, stated, fractional=image.dtype.kind == "f")
        if scale is not None and image.dtype.kind in "iu":
            scale = replace(scale, ceiling=float(np.iinfo(image.dtype).max))
        return self._measured(pixels, scale)

    def counts(self, counts: Pixels, calibration: Calibration | None) -> Frame:
        """For formats whose counts are on the maker's own curve, which no `scale` describes."""
        return self._measured(self._without(counts, None), calibration)

    def _scale_of(self, pixels: Pixels, stated: Linear | None, fractional: bool) -> Linear | None:
        if stated is not None and not self._uncalibrated:
            if self._scale not in (None, stated):
                self._warn(
                    f"the source's own scale ({stated.describe()}) is used, not the one in the settings"
                )
            return stated
        if fractional and not self._declared and not self._unit_settled and not np.isnan(pixels).all():
            self._unit_settled = True
            if scales.could_only_be_celsius(pixels):
                self._scale = CELSIUS
                self._warn(
                    "no unit is stated, so the values are taken as Celsius; set --scale if they are not"
                )
            else:
                self._warn(
                    "no unit is stated and the values may not be Celsius, so they are read as counts; "
                    "for degrees, set --scale to celsius, fahrenheit or kelvin"
                )
        return self._scale

    def _measured(self, pixels: Pixels, calibration: Calibration | None) -> Frame:
        if calibration is None:
            return Frame(pixels)
        floor, roof = map(calibration.to_counts, scales.READINGS_C)
        readings = pixels
        if np.fmin.reduce(pixels, None) <= floor or np.fmax.reduce(pixels, None) >= roof:
            readings = _with_gaps(pixels, (pixels <= floor) | (pixels >= roof))
        if isinstance(calibration, Linear):
            median = scales.median_c(readings, calibration)
            # A blank frame has no readings under any scale, and says nothing against this one.
            none_left = math.isnan(median) and np.fmin.reduce(pixels, None) < np.fmax.reduce(pixels, None)
            if median < POSSIBLE_MEDIAN_C[0] or median > POSSIBLE_MEDIAN_C[1] or none_left:
                self._warn(
                    f"with {calibration.describe()} the scene's temperatures would be impossible, "
                    "so it is read as counts: check --scale"
                )
                return Frame(pixels)
            if doubt := scales.doubt_at(median, calibration):
                self._warn(doubt)
        return Frame(readings, calibration=calibration)

    def _display_frame(self, picture: NDArray[np.uint8], missing: Mask | None) -> Frame:
        grey = picture if picture.ndim == 2 else _as_grey(picture)
        if grey is None:
            heat, palette = self._colours.read(picture, self._palette)
        elif self._settings.palette == "black-hot":
            heat, palette = 255 - grey, "black-hot"
        else:
            heat, palette = grey, "white-hot"
        switched, self._palette = self._palette not in ("", palette), palette
        pixels = self._without(heat, missing)
        # Only the user can know that a display's range was locked, and then gives its gain and offset.
        locked = self._scale is not None and "," in (self._settings.scale or "") and palette.endswith("-hot")
        if self._scale is not None and not locked:
            self._warn("an 8-bit picture holds no temperatures, so the scale is not used")
        frame = self._measured(
            pixels, replace(self._scale, ceiling=255.0) if self._scale and locked else None
        )
        frame.new_scene = switched
        return frame

    @functools.cached_property
    def _colours(self) -> "ColourReader":
        from edgeseg.sources.colour import ColourReader  # Brings in numba, which grey pictures do not need.

        return ColourReader(self._settings, self._warn)

    def _without(self, pixels: Pixels, missing: Mask | None) -> Pixels:
        """With NaN wherever the file or the user says that there is no data."""
        if self._settings.no_data is not None:
            pixels = _with_gaps(pixels, pixels == self._settings.no_data)
        if missing is not None:
            pixels = _with_gaps(pixels, missing)
        return pixels


def _with_gaps(pixels: Pixels, missing: Mask) -> Pixels:
    return np.where(missing, np.float32("nan"), pixels) if missing.any() else pixels


def _as_grey(picture: NDArray[np.uint8]) -> NDArray[Any] | None:
    """None if any pixel has real colour."""
    for part in (np.ascontiguousarray(picture[::32]), picture):
        blue, green, red = cv2.split(part)
        tint = max(cv2.norm(blue, green, cv2.NORM_INF), cv2.norm(red, green, cv2.NORM_INF))
        if tint > GREY_TOLERANCE:
            return None
    return cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY) if tint else green
