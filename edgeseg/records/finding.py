"""Hot spots in one frame, and the alerts that tell each fault's story."""

from typing import Literal

from msgspec import Struct

from edgeseg.records.pose import Position

Box = tuple[int, int, int, int]
"""Left, top, right and bottom in pixels; right and bottom lie just outside."""

Event = Literal["raised", "updated", "closed"]
Severity = Literal["minor", "moderate", "serious", "critical"]
SEVERITIES: tuple[Severity, ...] = ("minor", "moderate", "serious", "critical")


class Grade(Struct, frozen=True, kw_only=True):
    """The judgement of a calibrated hot spot."""

    peak_c: float
    at_least: bool
    """The spot is saturated or too small to measure, so it may be hotter."""
    reference: Literal["like parts", "equipment", "air"] | None
    reference_c: float | None
    delta_k: float | None
    severity: Severity
    rule: str


class Hotspot(Struct, kw_only=True):
    """A suspect peak in one frame."""

    x: int
    y: int
    box: Box
    score: float
    """How far it stands out, from 0 to 1. All that an uncalibrated frame can say."""
    grade: Grade | None = None
    finding: int | None = None
    """Set once the spot is confirmed."""
    best_view: bool = False
    """This frame shows the finding better than any before it, and is its evidence from now on."""


class Alert(Struct, frozen=True, kw_only=True):
    """A change in one finding. Score, grade and position are the best known so far."""

    event: Event
    finding: int
    """Counts from 1 within a flight."""
    x: int
    y: int
    width: int
    height: int
    """The size of the frame that `x` and `y` refer to."""
    score: float
    grade: Grade | None = None
    position: Position | None = None
    time_ns: int = 0
    origin: str = ""
