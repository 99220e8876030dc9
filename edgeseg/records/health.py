"""How the daemon is doing, so that "no faults" never looks like "camera dead"."""

from typing import Literal

from msgspec import Struct

from edgeseg.records.pose import Pose

SourceState = Literal["starting", "ok", "stalled", "down", "ended"]


class Health(Struct, frozen=True, kw_only=True):
    """Rates and latencies cover the last few seconds; counts cover the flight."""

    source: SourceState
    source_name: str
    source_detail: str = ""
    """Why the source is not "ok", or what is doubtful about its frames."""
    scale: str | None = None
    """The calibration in use, in words. None means that there are no temperatures."""
    method: str
    effort: str
    fps: float
    latency_p50_ms: float | None
    latency_p99_ms: float | None
    budget_ms: float | None
    frames: int
    drops: int
    budget_misses: int
    findings: int
    telemetry: Literal["off", "waiting", "no fix", "stale", "ok"] = "off"
    pose: Pose | None = None
    recording_problem: str = ""
