"""Poses from the log of a flight that is over."""

from collections.abc import Callable, Iterable

from edgeseg.records.finding import Alert
from edgeseg.records.frame import Frame
from edgeseg.records.pose import Pose
from edgeseg.telemetry.navigation import Navigation
from edgeseg.telemetry.telemetry import State


class Replay:
    def __init__(self, look_up: Callable[[Frame], tuple[Navigation, float]]) -> None:
        """`look_up` gives the log that covers a frame, and the frame's time in it."""
        self._look_up = look_up
        self.state: State = "waiting"

    def pose_at(self, frame: Frame) -> Pose | None:
        navigation, time_s = self._look_up(frame)
        self.state = navigation.state_at(time_s)
        return navigation.pose_at(time_s)

    def announce(self, alerts: Iterable[Alert]) -> None:
        """There is no pilot to tell."""

    def close(self) -> None:
        """The file was read whole."""
