"""What is kept of a flight: everything that a report needs."""

import zlib
from typing import Any, Literal

from msgspec import Struct, field

from edgeseg.records.finding import Alert, Hotspot
from edgeseg.records.frame import Frame
from edgeseg.records.packing import pack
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

    @property
    def version(self) -> str:
        """Changes as the log grows, and is the same for every copy."""
        return f"{zlib.crc32(pack((self.last_seen_ns, self.frames, len(self.path), self.outages))):08x}"


class Evidence(Struct, eq=False):
    """A finding's best view."""

    frame: Frame
    mask: Mask
    hotspot: Hotspot


class Sighting(Struct, frozen=True):
    """Evidence as it is stored and sent: a packed view, its name, and the finding's hot spot in it."""

    view: str
    hotspot: Hotspot
    data: bytes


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
    view: str | None = None
    """Names the evidence, and changes when a better view replaces it."""


LOG = 0
"""Where a finding's number names its evidence, this names the flight's log."""


class Entry(Struct, frozen=True, array_like=True):
    """One line in the catalogue of a store's logs and evidence."""

    flight: str
    finding: int
    version: str


class Cursor(Struct, kw_only=True):
    """What a client already has. Flights have unique names, so one cursor serves any number of stores."""

    alerts: dict[str, int] = field(default_factory=dict)
    """The last alert number of each run, the latest run last."""
    versions: dict[str, dict[int, str]] = field(default_factory=dict)
    """The logs and evidence, by flight and finding."""
