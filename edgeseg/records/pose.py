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


class Position(Struct, frozen=True, kw_only=True):
    """A finding's place. With method "aircraft" it is only the place that the finding was seen from."""

    latitude: float
    longitude: float
    height_m: float | None = None
    radius_m: float | None = None
    method: Literal["triangulated", "rangefinder", "ground", "aircraft"]
