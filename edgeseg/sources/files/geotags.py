"""Where and when a photo was taken, from its EXIF and XMP tags. A tag that makes no sense is left out."""

import contextlib
import math
import re
from collections.abc import Mapping
from datetime import datetime, timezone
from typing import Any

from PIL.ExifTags import GPS, IFD, Base
from PIL.Image import Exif

from edgeseg.records.frame import Frame
from edgeseg.records.geometry import is_place
from edgeseg.records.pose import Pose
from edgeseg.sources.files.damage import BAD_BYTES

FULL_FRAME_DIAGONAL_MM = math.hypot(36, 24)


def xmp_fields(xmp: bytes) -> dict[str, str]:
    """Simple values by name, without prefix. Makers write them as attributes or as elements."""
    pattern = r""":(\w{1,64})(?:\s*=\s*["']([^"'<]{1,64})["']|>([^<]{1,64})</)"""
    return {name: (a or b).strip() for name, a, b in re.findall(pattern, xmp.decode(errors="replace"))}


def number(value: Any, low: float, high: float) -> float | None:
    with contextlib.suppress(*BAD_BYTES):
        return float(value) if low <= float(value) <= high else None
    return None


def add_geotags(frame: Frame, exif: Exif, xmp: bytes, fov_deg: float | None = None) -> None:
    """`fov_deg` is the field of view, if the thermal data states one."""
    fields = xmp_fields(xmp)
    details, gps = _directory(exif, IFD.Exif), _directory(exif, IFD.GPSInfo)
    frame.time_ns = _utc_ns(details, gps, fields) or frame.time_ns or _camera_clock_ns(exif, details)
    if (place := _place(gps, fields)) is None:
        return
    ranged = fields.get("LRFStatus", "Normal") == "Normal"
    frame.pose = Pose(
        latitude=place[0],
        longitude=place[1],
        height_m=number(fields.get("RelativeAltitude"), -1e4, 1e4),
        yaw_deg=number(fields.get("GimbalYawDegree", gps.get(GPS.GPSImgDirection)), -360, 360),
        pitch_deg=number(fields.get("GimbalPitchDegree"), -180, 180),
        roll_deg=number(fields.get("GimbalRollDegree"), -180, 180) or 0.0,
        fov_deg=fov_deg or _fov_deg(details, *frame.pixels.shape),
        range_m=number(fields.get("LRFTargetDistance"), 0.1, 1e4) if ranged else None,
    )


def _directory(exif: Exif, tag: int) -> Mapping[int, Any]:
    with contextlib.suppress(*BAD_BYTES):
        return exif.get_ifd(tag)
    return {}


def _place(gps: Mapping[int, Any], fields: Mapping[str, str]) -> tuple[float, float] | None:
    def degrees(tag: int, side_tag: int, signs: Mapping[str, int]) -> float:
        return signs[gps[side_tag][0].upper()] * sum(float(n) / 60**i for i, n in enumerate(gps[tag]))

    if gps.get(GPS.GPSStatus) == "V":
        return None
    place = (0.0, 0.0)
    with contextlib.suppress(*BAD_BYTES):
        # Some DJI firmware misspells the name.
        place = float(fields["GpsLatitude"]), float(fields.get("GpsLongitude") or fields["GpsLongtitude"])
    with contextlib.suppress(*BAD_BYTES, AttributeError):
        place = (
            degrees(GPS.GPSLatitude, GPS.GPSLatitudeRef, {"N": 1, "S": -1}),
            degrees(GPS.GPSLongitude, GPS.GPSLongitudeRef, {"E": 1, "W": -1}),
        )
    return place if is_place(*place) else None


def _fov_deg(details: Mapping[int, Any], height: int, width: int) -> float | None:
    focal_mm = number(details.get(Base.FocalLengthIn35mmFilm), 5, 2000)
    if focal_mm is None or number(details.get(Base.DigitalZoomRatio), 1.01, math.inf):
        return None
    width_mm = FULL_FRAME_DIAGONAL_MM * width / math.hypot(width, height)
    return math.degrees(2 * math.atan(width_mm / 2 / focal_mm))


def _utc_ns(details: Mapping[int, Any], gps: Mapping[int, Any], fields: Mapping[str, str]) -> int:
    """From the tags whose time zone is known, or 0."""
    with contextlib.suppress(*BAD_BYTES):
        sign, hours, minutes = re.findall(r"([-+])(\d\d):(\d\d)", details[Base.OffsetTimeOriginal])[0]
        return _taken_ns(details) - int(f"{sign}1") * (60 * int(hours) + int(minutes)) * 60 * 10**9
    with contextlib.suppress(*BAD_BYTES):
        return _parsed_ns(fields["UTCAtExposure"])
    with contextlib.suppress(*BAD_BYTES):
        hour, minute, second = map(float, gps[GPS.GPSTimeStamp])
        return _parsed_ns(f"{gps[GPS.GPSDateStamp]} {hour:02.0f}:{minute:02.0f}:{second:06.3f}")
    return 0


def _camera_clock_ns(exif: Exif, details: Mapping[int, Any]) -> int:
    """The camera's clock as it read, taken for UTC, or 0."""
    with contextlib.suppress(*BAD_BYTES):
        return _taken_ns(details)
    with contextlib.suppress(*BAD_BYTES):
        return _parsed_ns(exif[Base.DateTime])
    return 0


def _taken_ns(details: Mapping[int, Any]) -> int:
    return _parsed_ns(f"{details[Base.DateTimeOriginal]}.{details.get(Base.SubsecTimeOriginal, '')}")


def _parsed_ns(text: str) -> int:
    """Makers differ in the marks between the numbers."""
    pattern = r"(\d{4})\D(\d\d)\D(\d\d)\D(\d\d):(\d\d):(\d\d)\W*(\d{0,9})"
    *whole, fraction = re.findall(pattern, text)[0]
    year, month, day, hour, minute, second = map(int, whole)
    if not 1970 <= year <= 2200:
        raise ValueError(text)
    moment = datetime(year, month, day, hour, minute, second, tzinfo=timezone.utc)
    return int(moment.timestamp()) * 10**9 + int(fraction.ljust(9, "0"))
