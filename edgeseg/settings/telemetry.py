"""Where the aircraft's pose comes from, and how the camera is mounted."""

from typing import Annotated, Literal

from msgspec import Meta

from edgeseg.settings.section import Section


class TelemetrySettings(Section, frozen=True, kw_only=True):
    mavlink: Annotated[
        str | None,
        Meta(description="The autopilot: /dev/PORT[:BAUD], udp:HOST:PORT, udpout:HOST:PORT or a .tlog file."),
    ] = None
    system_id: Annotated[
        Annotated[int, Meta(ge=1, le=255)] | None,
        Meta(description="Which aircraft, on a link that carries several. Unset, the first one heard."),
    ] = None
    rate_hz: Annotated[
        float,
        Meta(
            ge=0, le=50, description="Ask for this rate of pose messages when they come slower. 0 never asks."
        ),
    ] = 10.0
    stale_s: Annotated[float, Meta(gt=0, le=30, description="A pose older than this is not used.")] = 2.0
    camera_delay_s: Annotated[
        float, Meta(ge=0, le=5, description="How long a live frame takes from the lens to edgeseg.")
    ] = 0.0
    log_start_s: Annotated[
        Annotated[float, Meta(ge=-1e6, le=1e6)] | None,
        Meta(description="How far into the .tlog the video starts. Unset, frames are matched by UTC."),
    ] = None
    tell_pilot_every_s: Annotated[
        float, Meta(ge=0.1, le=60, description="The shortest time between two messages to the pilot.")
    ] = 3.0

    fov_deg: Annotated[
        Annotated[float, Meta(ge=1, le=150)] | None,
        Meta(description="The field of view across the frame's width, unless the picture states it."),
    ] = None
    mount: Annotated[
        Literal["gimbal", "levelled", "fixed"],
        Meta(
            description="What holds the camera: a gimbal that reports, one that only levels, or the airframe."
        ),
    ] = "gimbal"
    mount_yaw_deg: Annotated[
        float, Meta(ge=-360, le=360, description="The camera's turn to the right on its mount.")
    ] = 0.0
    mount_pitch_deg: Annotated[
        float, Meta(ge=-90, le=90, description="The camera's tilt on its mount: -90 is straight down.")
    ] = 0.0
    mount_roll_deg: Annotated[
        float, Meta(ge=-180, le=180, description="The camera's roll on its mount: 180 is upside down.")
    ] = 0.0
    rangefinder_id: Annotated[
        Annotated[int, Meta(ge=0, le=255)] | None,
        Meta(description="The DISTANCE_SENSOR id of a rangefinder that turns with the camera."),
    ] = None

    gps_error_m: Annotated[
        float, Meta(gt=0, le=100, description="The aircraft's position is this good, 95% of the time.")
    ] = 3.0
    pointing_error_deg: Annotated[
        float, Meta(gt=0, le=30, description="The camera's direction is this good, 95% of the time.")
    ] = 4.0
    structure_height_m: Annotated[
        float,
        Meta(ge=0, le=500, description="How far above the ground a fault can be. About 2 on a solar farm."),
    ] = 50.0
