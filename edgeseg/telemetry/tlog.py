"""A ground station's log: each MAVLink packet after the time of its arrival, in microseconds of UTC."""

import functools
import logging
import math
import re
from collections.abc import Container, Iterator
from pathlib import Path

from pymavlink.dialects.v20 import ardupilotmega as mavlink

from edgeseg.records.frame import Frame
from edgeseg.records.words import utc
from edgeseg.settings.telemetry import TelemetrySettings
from edgeseg.telemetry.navigation import Navigation
from edgeseg.telemetry.replay import Replay
from edgeseg.telemetry.telemetry import TelemetryError, read_log
from edgeseg.telemetry.vehicle import Message, Vehicle

log = logging.getLogger(__name__)

# The stamp, then a header of MAVLink 1 (length, id) or of MAVLink 2 (length, flags, id).
RECORD = re.compile(rb"(\x00[\x00-\x0f].{6})(?:\xfe(.)...(.)|\xfd(.)([\x00\x01])....(...))", re.DOTALL)
CHECKSUM_BYTES = 2
LONGEST_GAP_S = 86400


def open_tlog(path: Path, settings: TelemetrySettings) -> Replay:
    """A log begins when the ground station connects, so when a video began in it is never guessed."""
    navigation, length_s, last_utc_s = _read(path, _version(path), settings)
    first_s: float | None = None
    warned = False

    def log_time_s(frame: Frame) -> float:
        nonlocal first_s, warned
        if settings.log_start_s is not None and not frame.still:
            first_s = frame.time_s if first_s is None else first_s
            return settings.log_start_s + frame.time_s - first_s
        by_utc_s = length_s + frame.time_ns / 1e9 - last_utc_s if frame.time_ns else -math.inf
        if not (warned or 0 <= by_utc_s <= length_s):
            warned = True
            log.warning(
                "%s: frames with no time of day within this log (%.0f s, ending %s UTC) get no position%s",
                path,
                length_s,
                utc(round(last_utc_s * 1e9)),
                "" if frame.still else "; set telemetry.log_start_s to where in it the video starts",
            )
        return by_utc_s

    return Replay(lambda frame: (navigation, log_time_s(frame)))


def _version(path: Path) -> tuple[int, int] | None:
    try:
        return path.stat().st_mtime_ns, path.stat().st_size
    except OSError:
        return None


@functools.lru_cache(1)
def _read(path: Path, version: object, settings: TelemetrySettings) -> tuple[Navigation, float, float]:
    """The log, its length and the UTC of its end. A scan opens the same one for each of its pictures."""
    navigation = Navigation(settings)
    vehicle = Vehicle(navigation, settings, latest_s=math.inf)
    length_s, last_utc_s = 0.0, math.nan
    for utc_s, message in _records(read_log(path), vehicle.wanted):
        # Any other step is the recorder's clock being set.
        if 0 < utc_s - last_utc_s < LONGEST_GAP_S:
            length_s += utc_s - last_utc_s
        last_utc_s = utc_s
        vehicle.hear(message, length_s)
    if not navigation.places:
        sender = f" from system {settings.system_id}" if settings.system_id else ""
        raise TelemetryError(f"{path}: no MAVLink positions (GLOBAL_POSITION_INT){sender} in it")
    return navigation, length_s, last_utc_s


def _records(data: bytes, wanted: Container[int]) -> Iterator[tuple[float, Message]]:
    """Decodes only the wanted messages, which are few, and finds its place again after damage."""
    decoder, start = mavlink.MAVLink(None), 0
    while record := RECORD.search(data, start):
        stamp, length_v1, kind_v1, length_v2, signed, kind_v2 = record.groups(b"")
        signature_bytes = mavlink.MAVLINK_SIGNATURE_BLOCK_LEN if signed == b"\x01" else 0
        start = record.end() + (length_v1 or length_v2)[0] + CHECKSUM_BYTES + signature_bytes
        if int.from_bytes(kind_v1 or kind_v2, "little") in wanted:
            try:
                yield (
                    int.from_bytes(stamp, "big") / 1e6,
                    decoder.decode(bytearray(data[record.end(1) : start])),
                )
            except mavlink.MAVError:
                start = record.end(1)
