"""Where the aircraft's pose comes from, and how the camera is mounted."""

from typing import Annotated

from msgspec import Meta

from edgeseg.settings.section import Section


class TelemetrySettings(Section, frozen=True, kw_only=True):
    mavlink: Annotated[
        str | None, Meta(description="The autopilot: a serial port, a UDP address or a .tlog file.")
    ] = None
