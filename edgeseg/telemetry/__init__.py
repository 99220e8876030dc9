"""Where the camera was, and where its findings are."""

from edgeseg.telemetry.locator import Locator
from edgeseg.telemetry.telemetry import Telemetry, open_telemetry

__all__ = ["Locator", "Telemetry", "open_telemetry"]
