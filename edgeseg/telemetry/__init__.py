"""Where the camera was, and where its findings are."""

from pathlib import Path

from edgeseg.settings.telemetry import TelemetrySettings
from edgeseg.telemetry.locator import Locator
from edgeseg.telemetry.srt import open_subtitles
from edgeseg.telemetry.telemetry import Telemetry, TelemetryError

__all__ = ["Locator", "Telemetry", "TelemetryError", "open_telemetry"]


def open_telemetry(settings: TelemetrySettings, source_address: str, live: bool = True) -> Telemetry | None:
    """The log in the settings, or else the DJI subtitles beside a video, or else the autopilot.

    With `live` off, an autopilot is left alone: where it is now says nothing of recorded files.
    """
    address = (settings.mavlink or "").strip()
    # These two imports need the mavlink extra.
    if address.lower().endswith(".tlog"):
        from edgeseg.telemetry.tlog import open_tlog

        return open_tlog(Path(address).expanduser(), settings)
    subtitles = open_subtitles(source_address, settings)
    if subtitles or not (address and live):
        return subtitles
    from edgeseg.telemetry.autopilot import Autopilot

    return Autopilot(address, settings)
