"""Where the camera was, and where a finding is."""

from typing import Literal

from msgspec import Struct


class Pose(Struct, frozen=True, kw_only=True):
    """The camera at one instant. Angles are the camera's own: yaw from north, pitch above the horizon."""

    latitude: float
    longitude: float
    height_m: float | None = None
    """Above the take-off point."""
    yaw_deg: float | None = None
    pitch_deg: float | None = None
    roll_deg: float = 0.0
    fov_deg: float | None = None
    """Across the frame's width."""
    range_m: float | None = None
    """Along the optical axis, from a rangefinder."""
    above_ground_m: float | None = None
    place_error_m: float = 0.0
    angle_error_deg: float = 0.0
    """Errors known of this very pose: a weak fix, or sparse samples in a turn."""


class Position(Struct, frozen=True, kw_only=True):
    """A finding's place. With method "aircraft" it is only the place that the finding was seen from."""

    latitude: float
    longitude: float
    height_m: float | None = None
    radius_m: float | None = None
    """On the map, the fault is within this distance 95 times in 100."""
    method: Literal["triangulated", "rangefinder", "ground", "aircraft"]
