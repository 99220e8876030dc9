"""The camera record of a FLIR frame, and the calibration that follows from it."""

import math
import struct
from typing import NamedTuple

from edgeseg.records.calibration import ZERO_C_IN_K, Planck, black_body
from edgeseg.settings.source import SourceSettings

FULL_BYTES = 0x466


class CameraRecord(NamedTuple):
    """In the order of the record. Temperatures are in kelvin."""

    emissivity: float
    distance_m: float
    reflected_k: float
    air_k: float
    window_k: float
    window_transmission: float
    humidity: float
    r1: float
    b: float
    f: float
    alpha1: float
    alpha2: float
    beta1: float
    beta2: float
    x: float
    clip_k: float
    saturation_k: float
    stated_fov_deg: float
    o: int
    r2: float
    highest_count: int
    utc_s: int
    milliseconds: int
    fps: int

    @property
    def time_ns(self) -> int:
        return self.utc_s * 10**9 + (self.milliseconds & 0xFFFF) * 10**6

    @property
    def fov_deg(self) -> float | None:
        return self.stated_fov_deg if 1 <= self.stated_fov_deg <= 170 else None

    def calibration(self, settings: SourceSettings) -> Planck | None:
        """None if the constants are absent or make no physical sense.

        The camera sees the object and its reflections through the air, and all that through any window:
        each layer passes a share of what lies behind it, and adds the rest at its own temperature.
        """
        emissivity = self.emissivity if settings.emissivity is None else settings.emissivity
        distance_m = self.distance_m if settings.distance_m is None else settings.distance_m
        reflected_k = self.reflected_k if settings.reflected_c is None else settings.reflected_c + ZERO_C_IN_K
        # Cameras that know of no window leave the field at zero.
        window = self.window_transmission or 1.0
        if not (self.r1 > 0 and self.r2 > 0 and 100 < self.b < 1e5 and abs(self.f) < 100):
            return None
        if not (0 < emissivity <= 1 and 0 < window <= 1 and distance_m >= 0):
            return None
        air = self._air_transmission(distance_m)
        if not 0 < air < 1.1:
            return None

        r = self.r1 / self.r2
        layers = (
            (window * air * (1 - emissivity), reflected_k),
            (window * (1 - air), self.air_k),
            (1 - window, self.window_k),
        )
        stray = sum(share * black_body(r, self.b, self.f, kelvin) for share, kelvin in layers if share)
        gain = 1 / (emissivity * air * window)
        if not (abs(stray) < 1e9 and gain < 1e6 and r < 1e12):
            return None
        limits = [
            black_body(r, self.b, self.f, k) - self.o for k in (self.clip_k, self.saturation_k) if k > 300
        ]
        return Planck(
            r=r,
            b=self.b,
            f=self.f,
            gain=gain,
            offset=(self.o - stray) * gain,
            ceiling=float(math.floor(min([self.highest_count or 0xFFFF, *limits]))),
            emissivity=emissivity,
            distance_m=distance_m,
            reflected_c=reflected_k - ZERO_C_IN_K,
        )

    def _air_transmission(self, distance_m: float) -> float:
        """FLIR's two-band model, applied once over the whole distance as FLIR Tools does. NaN if it fails."""
        if distance_m == 0:
            return 1.0
        humidity = self.humidity / 100 if self.humidity > 2 else self.humidity
        air_c = self.air_k - ZERO_C_IN_K
        try:
            water = humidity * math.exp(
                1.5587 + 6.939e-2 * air_c - 2.7816e-4 * air_c**2 + 6.8455e-7 * air_c**3
            )
            first, second = (
                math.exp(-math.sqrt(distance_m) * (alpha + beta * math.sqrt(water)))
                for alpha, beta in ((self.alpha1, self.beta1), (self.alpha2, self.beta2))
            )
        except (OverflowError, ValueError):
            return math.nan
        return self.x * first + (1 - self.x) * second


# Where each run of `CameraRecord`'s fields lies.
LAYOUT = (
    (0x20, "6f"),
    (0x3C, "f"),
    (0x58, "3f"),
    (0x70, "5f"),
    (0x98, "f"),
    (0xA8, "f"),
    (0x1B4, "f"),
    (0x308, "if"),
    (0x312, "H"),
    (0x384, "II"),
    (0x464, "H"),
)


def read_camera_record(record: bytes) -> CameraRecord:
    """Older cameras write a shorter record. What it lacks reads as zero."""
    record = record.ljust(FULL_BYTES, b"\0")
    order = "<" if record[0] else ">"
    return CameraRecord._make(
        value for offset, fields in LAYOUT for value in struct.unpack_from(order + fields, record, offset)
    )
