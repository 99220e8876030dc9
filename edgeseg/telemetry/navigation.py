"""What is known of the aircraft over time, and the camera's pose that follows from it."""

import math
from collections import defaultdict
from collections.abc import Sequence

from edgeseg.records.geometry import Vector, camera_angles, camera_axes, is_place, offset_m, wrapped
from edgeseg.records.pose import Pose
from edgeseg.settings.telemetry import TelemetrySettings
from edgeseg.telemetry.telemetry import State
from edgeseg.telemetry.timeline import Bracket, Timeline

RANGE_FRESH_S = 0.35
BEAM_ALIGNED_DEG = 2.0
STRAIGHT_DOWN = (0.0, -90.0)
LEVEL_AND_NORTH = camera_axes(0, 0, 0).T

Beam = tuple[float, float] | None
"""A rangefinder's yaw and pitch on the airframe, or None if it turns with the camera."""


class Navigation:
    """Readers add samples on one clock; NaN stands for a value that is not known."""

    def __init__(self, settings: TelemetrySettings, keep: int | None = None) -> None:
        def timeline() -> Timeline:
            return Timeline(settings.stale_s, keep)

        self._settings = settings
        self._mounting = camera_axes(
            settings.mount_yaw_deg, settings.mount_pitch_deg, settings.mount_roll_deg
        )
        self.places = timeline()
        """Latitude, longitude, height above take-off, and the receiver's own error in metres."""
        self.attitudes = timeline()
        """The airframe's yaw, pitch and roll in degrees."""
        self.gimbal = timeline()
        """Yaw, pitch and roll in degrees, then 1 if the yaw is from the nose and 0 if from north."""
        self.fields_of_view = timeline()
        self.terrain_clearances = timeline()
        self.ranges: defaultdict[Beam, Timeline] = defaultdict(timeline)

    def state_at(self, time_s: float) -> State:
        if (places := self.places.around(time_s)) is None:
            return "stale" if self.places.latest(time_s, math.inf) else "waiting"
        return "ok" if _has_fix(places) else "no fix"

    def pose_at(self, time_s: float) -> Pose | None:
        places = self.places.around(time_s)
        if places is None or not _has_fix(places):
            return None
        before, after, share = places.before, places.after, places.trusted_share
        height_m = before[2] + share * (after[2] - before[2])
        unfollowed_m = (places.share - share) * math.hypot(*offset_m(*before[:2], *after[:2]))

        attitudes = self.attitudes.around(time_s)
        airframe = None if attitudes is None else _between(attitudes)
        camera, angle_error_deg = self._camera(time_s, airframe) or (None, 0.0)
        yaw_deg, pitch_deg, roll_deg = (None, None, 0.0) if camera is None else camera_angles(camera)
        reported_fov = self.fields_of_view.latest(time_s, math.inf)
        return Pose(
            latitude=before[0] + share * (after[0] - before[0]),
            longitude=wrapped(before[1] + share * wrapped(after[1] - before[1])),
            height_m=height_m if math.isfinite(height_m) else None,
            yaw_deg=yaw_deg,
            pitch_deg=pitch_deg,
            roll_deg=roll_deg,
            fov_deg=self._settings.fov_deg or (reported_fov[0] if reported_fov else None),
            range_m=self._range_ahead_m(time_s, camera, airframe[0] if airframe else None),
            above_ground_m=self._above_ground_m(time_s),
            place_error_m=after[3] + unfollowed_m,
            angle_error_deg=angle_error_deg,
        )

    def _camera(self, time_s: float, airframe: tuple[Vector, float] | None) -> tuple[Vector, float] | None:
        heading_deg = math.degrees(math.atan2(*airframe[0].tolist()[2][:2])) if airframe else None
        if self._settings.mount == "gimbal":
            mount = self._gimbal(time_s, heading_deg)
        elif self._settings.mount == "levelled" and heading_deg is not None:
            mount = camera_axes(heading_deg, 0, 0), 0.0
        else:
            mount = airframe
        return None if mount is None else (_carried(self._mounting, mount[0]), mount[1])

    def _gimbal(self, time_s: float, heading_deg: float | None) -> tuple[Vector, float] | None:
        angles = self.gimbal.around(time_s)
        if angles is None or (heading_deg is None and (angles.before[3] or angles.after[3])):
            return None
        before, after = (
            (yaw + from_nose * (heading_deg or 0), *rest) for yaw, *rest, from_nose in angles[:2]
        )
        return _between(Bracket(before, after, angles.share))

    def _range_ahead_m(self, time_s: float, camera: Vector | None, airframe: Vector | None) -> float | None:
        def looks_with_camera(beam: Beam) -> bool:
            if beam is None or camera is None or airframe is None:
                return beam is None
            direction = _carried(camera_axes(*beam, 0), airframe)[2]
            return float(direction @ camera[2]) > math.cos(math.radians(BEAM_ALIGNED_DEG))

        for beam, ranges in self.ranges.items():
            if (range_m := _known(ranges.latest(time_s, RANGE_FRESH_S))) and looks_with_camera(beam):
                return range_m
        return None

    def _above_ground_m(self, time_s: float) -> float | None:
        below = self.ranges.get(STRAIGHT_DOWN)
        measured_m = _known(below.latest(time_s, RANGE_FRESH_S)) if below else None
        return measured_m or _known(self.terrain_clearances.latest(time_s, self._settings.stale_s))


def _has_fix(places: Bracket) -> bool:
    return is_place(*places.before[:2]) and is_place(*places.after[:2])


def _known(sample: Sequence[float] | None) -> float | None:
    return sample[0] if sample and sample[0] > 0 else None


def _between(angles: Bracket) -> tuple[Vector, float]:
    """Axes between two attitudes, and how many degrees off they may be.

    Blending axes, not angles, is safe across north and when looking straight down.
    """
    before = camera_axes(*angles.before[:3])
    change = camera_axes(*angles.after[:3]) - before
    turn_deg = math.degrees(math.hypot(*change.ravel().tolist()) / math.sqrt(2))
    return before + angles.trusted_share * change, turn_deg * min(angles.share, abs(1 - angles.share))


def _carried(axes: Vector, carrier: Vector) -> Vector:
    """Axes given for a level carrier that faces north, once the carrier has turned."""
    return axes @ LEVEL_AND_NORTH @ carrier
