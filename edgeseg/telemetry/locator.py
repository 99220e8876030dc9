"""Puts findings on the map."""

from msgspec.structs import replace

from edgeseg.records.finding import Alert, Hotspot
from edgeseg.records.frame import Frame
from edgeseg.records.pose import Position
from edgeseg.settings.telemetry import TelemetrySettings


class Locator:
    def __init__(self, settings: TelemetrySettings) -> None:
        self._settings = settings

    def place(self, frame: Frame | None, hotspots: list[Hotspot], alerts: list[Alert]) -> list[Alert]:
        if frame is None or frame.pose is None:
            return alerts
        position = Position(latitude=frame.pose.latitude, longitude=frame.pose.longitude, method="aircraft")
        return [replace(alert, position=position) for alert in alerts]
