"""Where the camera was, and where its findings are."""

from pathlib import Path

from edgeseg.errors import SettingsError
from edgeseg.settings.telemetry import TelemetrySettings
from edgeseg.telemetry.locator import Locator
from edgeseg.telemetry.srt import open_subtitles
from edgeseg.telemetry.telemetry import Telemetry, TelemetryError

__all__ = ["Locator", "Telemetry", "TelemetryError", "open_telemetry"]


def open_telemetry(settings: TelemetrySettings, source_address: str, live: bool = True) -> Telemetry | None:
    """The autopilot or log in the settings, or else the DJI subtitles beside a video.

    With `live` off, an autopilot is left alone: where it is now says nothing of recorded files.
    """
    address = (settings.mavlink or "").strip()
    is_log = address.lower().endswith(".tlog")
    if not (is_log or (address and live)):
        return open_subtitles(source_address, settings)
    try:
        from edgeseg.telemetry.autopilot import Autopilot
        from edgeseg.telemetry.tlog import open_tlog
    except ModuleNotFoundError as error:
        raise SettingsError(f"MAVLink needs {error.name}: pip install 'edgeseg[mavlink]'") from None
    if is_log:
        return open_tlog(Path(address).expanduser(), settings)
    return Autopilot(address, settings)
