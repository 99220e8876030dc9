"""One aircraft's MAVLink messages, turned into samples."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from pymavlink.dialects.v20 import ardupilotmega as mavlink

from edgeseg.records.geometry import camera_angles
from edgeseg.settings.telemetry import TelemetrySettings
from edgeseg.telemetry.navigation import STRAIGHT_DOWN, Beam, Navigation

Message = Any

BEAMS: dict[int, Beam] = {
    mavlink.MAV_SENSOR_ROTATION_PITCH_270: STRAIGHT_DOWN,
    **{mavlink.MAV_SENSOR_ROTATION_NONE + eighth: (45.0 * eighth, 0.0) for eighth in range(8)},
}
GIMBAL_MESSAGES = ("GIMBAL_DEVICE_ATTITUDE_STATUS", "MOUNT_ORIENTATION", "MOUNT_STATUS")
"""Best first. An aircraft may send several, and they need not agree."""

SIGMAS_IN_95_PERCENT = 2.0
CLOCK_DRIFT = 1e-3


class BootClock:
    """Puts the autopilot's time stamps on our clock, so that a late message still tells of the right moment.

    The quickest message so far gives the offset between the two.
    """

    def __init__(self, latest_s: float) -> None:
        self._latest_s = latest_s
        self._boot_s = self._arrival_s = -math.inf
        self.lateness_s = 0.0

    def note(self, boot_s: float, arrival_s: float) -> None:
        step_s, waited_s = boot_s - self._boot_s, arrival_s - self._arrival_s
        self._boot_s, self._arrival_s = boot_s, arrival_s
        lateness_s = self.lateness_s + waited_s - step_s * (1 + CLOCK_DRIFT)
        # The old offset is no guide after a reboot or a gap, or if the sender leaves its stamps at zero.
        unbroken = -0.25 < step_s < 1 and (step_s != 0 or waited_s < 0.02) and lateness_s < self._latest_s
        self.lateness_s = max(lateness_s, 0.0) if unbroken else 0.0


class Vehicle:
    """Follows the first autopilot heard, with the gimbal and sensors that share its system id."""

    def __init__(self, navigation: Navigation, settings: TelemetrySettings, latest_s: float) -> None:
        """A message that seems over `latest_s` late means that the autopilot's clock has changed."""
        self.autopilot: tuple[int, int] | None = None
        """Its system and component ids."""
        self._navigation, self._settings = navigation, settings
        self._latest_s = latest_s
        self._clock = BootClock(latest_s)
        self._gps_has_fix, self._gps_error_m = True, 0.0
        self._gimbal: tuple[int, int, int] | None = None
        self._gimbal_heard_s = -math.inf
        self._from_autopilot: dict[int, Callable[[Message, float], None]] = {
            mavlink.MAVLINK_MSG_ID_GLOBAL_POSITION_INT: self._on_position,
            mavlink.MAVLINK_MSG_ID_GPS_RAW_INT: self._on_gps,
            mavlink.MAVLINK_MSG_ID_ATTITUDE: self._on_attitude,
            mavlink.MAVLINK_MSG_ID_ATTITUDE_QUATERNION: self._on_attitude_quaternion,
            mavlink.MAVLINK_MSG_ID_TERRAIN_REPORT: self._on_terrain,
        }
        self._from_any_component: dict[int, Callable[[Message, float], None]] = {
            mavlink.MAVLINK_MSG_ID_GIMBAL_DEVICE_ATTITUDE_STATUS: self._on_gimbal_status,
            mavlink.MAVLINK_MSG_ID_MOUNT_ORIENTATION: self._on_mount_orientation,
            mavlink.MAVLINK_MSG_ID_MOUNT_STATUS: self._on_mount_status,
            mavlink.MAVLINK_MSG_ID_CAMERA_FOV_STATUS: self._on_field_of_view,
            mavlink.MAVLINK_MSG_ID_DISTANCE_SENSOR: self._on_distance,
        }
        self.wanted = {mavlink.MAVLINK_MSG_ID_HEARTBEAT, *self._from_autopilot, *self._from_any_component}

    def forget_clock(self) -> None:
        """The autopilot may have rebooted unheard."""
        self._clock = BootClock(self._latest_s)

    def hear(self, message: Message, arrival_s: float) -> bool:
        """Returns whether the message came from this aircraft."""
        kind, sender = message.get_msgId(), (message.get_srcSystem(), message.get_srcComponent())
        if (
            self.autopilot is None
            and _is_from_autopilot(message)
            and self._settings.system_id in (None, sender[0])
        ):
            self.autopilot = sender
        if self.autopilot is None or sender[0] != self.autopilot[0] or kind < 0:
            return False
        handle = self._from_any_component.get(kind)
        if sender == self.autopilot and kind in self._from_autopilot:
            handle = self._from_autopilot[kind]
            if "time_boot_ms" in message.fieldnames:
                self._clock.note(message.time_boot_ms / 1e3, arrival_s)
        if handle:
            handle(message, arrival_s - self._clock.lateness_s)
        return sender == self.autopilot

    def _on_position(self, message: Message, time_s: float) -> None:
        place = (message.lat / 1e7, message.lon / 1e7) if self._gps_has_fix else (math.nan, math.nan)
        self._navigation.places.add(time_s, *place, message.relative_alt / 1e3, self._gps_error_m)

    def _on_gps(self, message: Message, time_s: float) -> None:
        self._gps_has_fix = message.fix_type >= mavlink.GPS_FIX_TYPE_3D_FIX
        self._gps_error_m = SIGMAS_IN_95_PERCENT * message.h_acc / 1e3 if message.h_acc < 2**32 - 1 else 0.0

    def _on_attitude(self, message: Message, time_s: float) -> None:
        self._add_attitude(time_s, *map(math.degrees, (message.yaw, message.pitch, message.roll)))

    def _on_attitude_quaternion(self, message: Message, time_s: float) -> None:
        self._add_attitude(time_s, *_angles(message.q1, message.q2, message.q3, message.q4))

    def _add_attitude(self, time_s: float, *angles_deg: float) -> None:
        if math.isfinite(sum(angles_deg)):
            self._navigation.attitudes.add(time_s, *angles_deg)

    def _on_terrain(self, message: Message, time_s: float) -> None:
        if message.spacing and math.isfinite(message.current_height):
            self._navigation.terrain_clearances.add(time_s, message.current_height)

    def _on_gimbal_status(self, message: Message, time_s: float) -> None:
        from_north = mavlink.GIMBAL_DEVICE_FLAGS_YAW_IN_EARTH_FRAME | mavlink.GIMBAL_DEVICE_FLAGS_YAW_LOCK
        from_nose = (
            message.flags & mavlink.GIMBAL_DEVICE_FLAGS_YAW_IN_VEHICLE_FRAME or not message.flags & from_north
        )
        self._add_gimbal(message, time_s, _angles(*message.q), bool(from_nose))

    def _on_mount_orientation(self, message: Message, time_s: float) -> None:
        # A sender that predates `yaw_absolute` leaves it at zero.
        from_nose = not math.isfinite(message.yaw_absolute) or message.yaw_absolute == 0
        yaw_deg = message.yaw if from_nose else message.yaw_absolute
        self._add_gimbal(message, time_s, (yaw_deg, message.pitch, message.roll), from_nose)

    def _on_mount_status(self, message: Message, time_s: float) -> None:
        angles_deg = message.pointing_c / 100, message.pointing_a / 100, message.pointing_b / 100
        self._add_gimbal(message, time_s, angles_deg, True)

    def _add_gimbal(
        self, message: Message, time_s: float, angles_deg: tuple[float, ...], from_nose: bool
    ) -> None:
        rank = GIMBAL_MESSAGES.index(message.get_type())
        gimbal = rank, message.get_srcComponent(), getattr(message, "gimbal_device_id", 0)
        is_best = self._gimbal is None or gimbal <= self._gimbal
        if math.isfinite(sum(angles_deg)) and (
            is_best or time_s - self._gimbal_heard_s > self._settings.stale_s
        ):
            self._gimbal, self._gimbal_heard_s = gimbal, time_s
            self._navigation.gimbal.add(time_s, *angles_deg, from_nose)

    def _on_field_of_view(self, message: Message, time_s: float) -> None:
        if 0 < message.hfov < 180:
            self._navigation.fields_of_view.add(time_s, message.hfov)

    def _on_distance(self, message: Message, time_s: float) -> None:
        with_camera = message.id == self._settings.rangefinder_id
        if with_camera or message.orientation in BEAMS:
            hit = message.min_distance < message.current_distance < message.max_distance
            range_m = message.current_distance / 100 if hit and message.signal_quality != 1 else math.nan
            self._navigation.ranges[None if with_camera else BEAMS[message.orientation]].add(time_s, range_m)


def _is_from_autopilot(message: Message) -> bool:
    if message.get_type() == "HEARTBEAT":
        return bool(
            message.autopilot != mavlink.MAV_AUTOPILOT_INVALID and message.type != mavlink.MAV_TYPE_GCS
        )
    return bool(message.get_type() == "GLOBAL_POSITION_INT" and message.get_srcComponent() <= 1)


def _angles(w: float, x: float, y: float, z: float) -> tuple[float, float, float]:
    """Yaw, pitch and roll of a quaternion from forward-right-down to north-east-down axes."""
    if not 0.5 < w * w + x * x + y * y + z * z < 2:
        return math.nan, math.nan, math.nan
    right = [w * w - x * x + y * y - z * z, 2 * (x * y - w * z), -2 * (y * z + w * x)]
    forward = [2 * (x * y + w * z), w * w + x * x - y * y - z * z, -2 * (x * z - w * y)]
    return camera_angles(np.array([right, [0, 0, 0], forward]))
