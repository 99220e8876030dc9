"""What every source of poses looks like."""

from collections.abc import Iterable
from typing import Literal, Protocol

from edgeseg.records.finding import Alert
from edgeseg.records.frame import Frame
from edgeseg.records.pose import Pose
from edgeseg.settings.telemetry import TelemetrySettings

State = Literal["waiting", "no fix", "stale", "ok"]


class Telemetry(Protocol):
    @property
    def state(self) -> State: ...

    def pose_at(self, frame: Frame) -> Pose | None: ...

    def announce(self, alerts: Iterable[Alert]) -> None: ...

    def close(self) -> None: ...


def open_telemetry(settings: TelemetrySettings, source_address: str) -> Telemetry | None:
    return None
