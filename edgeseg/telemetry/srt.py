"""The subtitles in which DJI aircraft record their position, beside each video."""

import glob
import logging
import math
import os
import re
from collections.abc import Iterator
from datetime import date
from itertools import chain, pairwise
from pathlib import Path

from edgeseg.records.frame import Frame
from edgeseg.settings.telemetry import TelemetrySettings
from edgeseg.telemetry.navigation import Navigation
from edgeseg.telemetry.replay import Replay
from edgeseg.telemetry.telemetry import TelemetryError, read_log

log = logging.getLogger(__name__)

# These match text in lower case. A number must be followed by something, or the file was cut in its middle.
NUMBER = r"([-+]?\d{1,9}(?:[.,]\d{1,20})?)(?=[^\d.])"
DEGREES = r"([-+]?\d{1,3}\.\d+)"
CLOCK = r"(\d\d?):(\d\d):(\d\d)(?:[,.](\d{1,3}))?"
TIME_CODE = re.compile(rf"{CLOCK}[ \t]*-->")
DATE_STAMP = re.compile(rf"(\d{{4}})[-./](\d\d?)[-./](\d\d?)[ t]+{CLOCK}")
NAMED_PLACE = re.compile(rf"latitude\s*:\s*{NUMBER}[^a-z]*longt?itude\s*:\s*{NUMBER}\s*\]")
BARE_PLACE = re.compile(rf"(?:gps|rtk)\s*\(\s*{DEGREES}\s*,\s*{DEGREES}\s*(?:,\s*[-\d.]+\s*(m)?\s*)?\)")
# "altitude" is left out: it is above the sea on some aircraft and above take-off on others.
HEIGHT = re.compile(rf"(?:rel_alt\s*:|barometer\s*[:(]|,\s*h\s)\s*{NUMBER}")


def _angle_layouts(letter: str, prefix: str, title: str) -> list[re.Pattern[str]]:
    gap = r"[^-+\d)]{1,12}"
    axes = ("yaw", "pitch", "roll")
    named = {axis: NUMBER.replace("(", f"(?P<{axis}>", 1) for axis in axes}
    return [
        re.compile(rf"{letter}\.pry\s*\(\s*{named['pitch']}{gap}{named['roll']}{gap}{named['yaw']}"),
        re.compile(r"[^a-z]*".join(rf"{prefix}_{axis}\s*:\s*{named[axis]}" for axis in axes)),
        re.compile(rf"{title}\s*:\s*" + r"[^a-z]*".join(rf"{axis}\s*:\s*{named[axis]}" for axis in axes)),
    ]


AIRFRAME_LAYOUTS = _angle_layouts("f", "drone", "drone")
GIMBAL_LAYOUTS = _angle_layouts("g", "gb", "gimbal")


def open_subtitles(address: str, settings: TelemetrySettings) -> Replay | None:
    """For a video, or for a folder of videos."""
    # Unlike Path, os.path takes any address without raising.
    address = os.path.expanduser(address)  # noqa: PTH111
    if not os.path.isdir(address):  # noqa: PTH112
        navigation = _read_beside(address, settings)
        return Replay(lambda frame: (navigation, frame.time_s)) if navigation else None
    if not any(Path(address).glob("*.[Ss][Rr][Tt]")):
        return None
    origin, start_s, current = "", 0.0, Navigation(settings)

    def look_up(frame: Frame) -> tuple[Navigation, float]:
        nonlocal origin, start_s, current
        if frame.origin != origin:
            origin, start_s = frame.origin, frame.time_s
            current = _read_beside(origin, settings) or Navigation(settings)
        return current, frame.time_s - start_s

    return Replay(look_up)


def _read_beside(video: str, settings: TelemetrySettings) -> Navigation | None:
    """Subtitles that hold no positions are reported, and do not stop the video from being inspected."""
    stem = os.path.splitext(video)[0]  # noqa: PTH122
    for name in glob.glob(glob.escape(stem) + ".[Ss][Rr][Tt]"):  # noqa: PTH207
        try:
            return read_srt(Path(name), settings)
        except TelemetryError as error:
            log.warning("%s; findings will have no position", error)
    return None


def read_srt(path: Path, settings: TelemetrySettings) -> Navigation:
    """Damaged entries are passed over."""
    navigation = Navigation(settings)
    for time_s, entry in _entries(read_log(path).decode(errors="replace").lower()):
        if place := _place(entry):
            height = HEIGHT.search(entry)
            navigation.places.add(time_s, *place, _number(height[1]) if height else math.nan, 0.0)
        if angles := _angles(entry, AIRFRAME_LAYOUTS):
            navigation.attitudes.add(time_s, *angles)
        if angles := _angles(entry, GIMBAL_LAYOUTS):
            navigation.gimbal.add(time_s, *angles, False)
    if not navigation.places:
        raise TelemetryError(
            f"{path}: no DJI positions in it (it must be UTF-8 text, as the aircraft wrote it)"
        )
    return navigation


def _entries(text: str) -> Iterator[tuple[float, str]]:
    """Each entry's time in the video, by its time code or, in a file with none, by its date stamp."""
    coded = TIME_CODE.search(text) is not None
    start_s = 0.0 if coded else None
    for mark, following in pairwise(chain((TIME_CODE if coded else DATE_STAMP).finditer(text), [None])):
        assert mark is not None
        *day, hours, minutes, seconds, fraction = mark.groups("0")
        try:
            days = date(*map(int, day)).toordinal() if day else 0
        except ValueError:
            continue
        time_s = ((days * 24 + int(hours)) * 60 + int(minutes)) * 60 + float(f"{seconds}.{fraction}")
        start_s = time_s if start_s is None else start_s
        yield time_s - start_s, text[mark.end() : following.start() if following else None]


def _place(entry: str) -> tuple[float, float] | None:
    if match := NAMED_PLACE.search(entry):
        return _number(match[1]), _number(match[2])
    if match := BARE_PLACE.search(entry):
        first, second = float(match[1]), float(match[2])
        # The Matrice 300 puts latitude first and ends with metres; the others end with a count of satellites.
        latitude_first = abs(second) > 90 or (match[3] and abs(first) <= 90)
        return (first, second) if latitude_first else (second, first)
    return None


def _angles(entry: str, layouts: list[re.Pattern[str]]) -> list[float] | None:
    for layout in layouts:
        if match := layout.search(entry):
            return [_number(text) for text in match.group("yaw", "pitch", "roll")]
    return None


def _number(text: str) -> float:
    return float(text.replace(",", "."))
