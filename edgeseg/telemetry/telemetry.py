"""What every source of poses looks like."""

from collections.abc import Iterable
from pathlib import Path
from typing import Literal, Protocol

from edgeseg.errors import EdgesegError
from edgeseg.records.finding import Alert
from edgeseg.records.frame import Frame
from edgeseg.records.pose import Pose

State = Literal["waiting", "no fix", "stale", "ok"]

MAX_LOG_BYTES = 256 * 2**20


class TelemetryError(EdgesegError):
    """A flight log or an autopilot's address cannot be used."""


class Telemetry(Protocol):
    @property
    def state(self) -> State: ...

    def pose_at(self, frame: Frame) -> Pose | None: ...

    def announce(self, alerts: Iterable[Alert]) -> None:
        """Tell the pilot of new findings, if there is one to tell. Never blocks."""

    def close(self) -> None: ...


def read_log(path: Path) -> bytes:
    try:
        if path.stat().st_size > MAX_LOG_BYTES:
            raise TelemetryError(f"{path}: over the limit of {MAX_LOG_BYTES >> 20} MB for a flight log")
        return path.read_bytes()
    except OSError as error:
        raise TelemetryError(f"{path}: {error.strerror}") from None
