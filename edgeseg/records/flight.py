"""What is kept of a flight: everything that a report needs."""

from typing import Any, Literal

from msgspec import Struct

from edgeseg.records.finding import Alert, Hotspot
from edgeseg.records.frame import Frame
from edgeseg.records.pixels import Mask


class Flight(Struct, frozen=True, kw_only=True):
    """One run of the daemon, or one scanned file."""

    id: str
    aircraft: str
    source: str
    started_ns: int
    settings: dict[str, Any]
    """As in force, free of passwords."""


class Waypoint(Struct, frozen=True):
    time_ns: int
    latitude: float
    longitude: float
    height_m: float | None


class Outage(Struct, frozen=True):
    """A time when the camera saw nothing."""

    start_ns: int
    end_ns: int
    cause: str


class FlightLog(Struct, frozen=True, kw_only=True):
    flight: Flight
    last_seen_ns: int
    frames: int
    scale: str | None
    path: list[Waypoint]
    outages: list[Outage]


class Evidence(Struct, eq=False):
    """A finding's best view."""

    frame: Frame
    mask: Mask
    hotspot: Hotspot


class Review(Struct, frozen=True):
    """The operator's word on a finding."""

    verdict: Literal["unreviewed", "confirmed", "dismissed"] = "unreviewed"
    note: str = ""


class Finding(Struct, frozen=True, kw_only=True):
    """A fault as it stands after all its alerts."""

    flight: str
    raised_ns: int
    latest: Alert
    review: Review
    has_evidence: bool
