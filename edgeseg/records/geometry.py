"""The pinhole camera and the Earth's surface, in local axes of east, north and up."""

import math

import numpy as np
from numpy.typing import NDArray

Vector = NDArray[np.float64]

EQUATOR_RADIUS_M = 6378137.0
ECCENTRICITY_SQUARED = 6.69437999014e-3


def camera_axes(yaw_deg: float, pitch_deg: float, roll_deg: float) -> Vector:
    """Three rows: the picture's right, the picture's down, and the optical axis."""
    yaw, pitch, roll = math.radians(yaw_deg), math.radians(pitch_deg), math.radians(roll_deg)
    sy, cy, sp, cp, sr, cr = (f(angle) for angle in (yaw, pitch, roll) for f in (math.sin, math.cos))
    return np.array(
        [
            [cr * cy + sr * sp * sy, sr * sp * cy - cr * sy, -sr * cp],
            [cr * sp * sy - sr * cy, cr * sp * cy + sr * sy, -cr * cp],
            [cp * sy, cp * cy, sp],
        ]
    )


def camera_angles(axes: Vector) -> tuple[float, float, float]:
    """Yaw, pitch and roll in degrees. Straight down, any yaw will do, and the roll makes up for it."""
    east, north, up = axes[2].tolist()
    yaw_deg = math.degrees(math.atan2(east, north)) % 360
    pitch_deg = math.degrees(math.atan2(up, math.hypot(east, north)))
    right, down, _ = (camera_axes(yaw_deg, pitch_deg, 0) @ axes[0]).tolist()
    return yaw_deg, pitch_deg, math.degrees(math.atan2(down, right))


def focal_px(fov_deg: float, width: int) -> float:
    return width / 2 / math.tan(math.radians(fov_deg) / 2)


def is_place(latitude: float, longitude: float) -> bool:
    """A receiver with no fix reports 0, 0."""
    return abs(latitude) < 90 and abs(longitude) <= 180 and abs(latitude) + abs(longitude) > 0.01


def moved(latitude: float, longitude: float, east_m: float, north_m: float) -> tuple[float, float]:
    """The latitude and longitude a short way off, on the WGS 84 ellipsoid."""
    end = latitude + north_m / _metres_per_degree(latitude)[1]
    return end, wrapped(longitude + east_m / _metres_per_degree((latitude + end) / 2)[0])


def offset_m(
    latitude: float, longitude: float, to_latitude: float, to_longitude: float
) -> tuple[float, float]:
    """East and north from one place to another: the inverse of `moved`."""
    east = wrapped(to_longitude - longitude) * _metres_per_degree((latitude + to_latitude) / 2)[0]
    return east, (to_latitude - latitude) * _metres_per_degree(latitude)[1]


def wrapped(angle_deg: float) -> float:
    """The same angle, from -180 to 180."""
    return math.remainder(angle_deg, 360)


def _metres_per_degree(latitude: float) -> tuple[float, float]:
    flattened = 1 - ECCENTRICITY_SQUARED * math.sin(math.radians(latitude)) ** 2
    across = math.radians(EQUATOR_RADIUS_M) / math.sqrt(flattened)
    return across * math.cos(math.radians(latitude)), across * (1 - ECCENTRICITY_SQUARED) / flattened
