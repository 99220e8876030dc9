"""One finding's lines of sight, and the best position that they give. Every error here is a 95% bound."""

import math
from collections import deque
from typing import Literal, NamedTuple

import numpy as np

from edgeseg.records.geometry import Vector, camera_axes, focal_px, moved, offset_m
from edgeseg.records.pose import Pose, Position
from edgeseg.settings.telemetry import TelemetrySettings

MAX_RAYS = 48
FIRST_SPACING_M = 0.4
MIN_RAYS = 3
MAX_DEPTH_ERROR = 0.4
"""As a share of the range. Beyond it, the error is far from even on the two sides."""
LENS_ERROR = 0.05
"""Of a quoted field of view, with the lens's distortion."""
SHORT_TERM_SHARE = 0.15
DRIFT_S = 60.0
"""Most of the error of a receiver or compass holds still during one pass, and changes over minutes."""

ON_BEAM_DEG = 1.5
RANGEFINDER_ERROR_M = 1.0
MIN_DEPRESSION_DEG = 10.0
TERRAIN_SLOPE = 0.1
HEIGHT_ERROR_M = 2.0
MAX_RADIUS_M = 150.0


class Ray(NamedTuple):
    pose: Pose
    time_s: float
    direction: Vector
    off_axis_deg: float
    place_error_m: float
    angle_error_rad: float
    half_view: tuple[float, float]
    """Half the frame's width and height, over the focal length."""

    def off_centre(self, offset: Vector) -> float:
        """Where a point lies in this ray's frame: 0 at its centre, and 1 on its edge."""
        pose = self.pose
        right, down, ahead = camera_axes(pose.yaw_deg or 0, pose.pitch_deg or 0, pose.roll_deg) @ offset
        aside = max(abs(right) / self.half_view[0], abs(down) / self.half_view[1])
        return float(aside / ahead) if ahead > 0 else math.inf


class Estimate(NamedTuple):
    position: Position
    range_m: float
    depth_error_m: float
    """Along the line of sight, where it is largest."""
    direction: Vector
    time_s: float


def ray_through(
    x: float, y: float, shape: tuple[int, ...], pose: Pose, time_s: float, settings: TelemetrySettings
) -> Ray | None:
    fov_deg = pose.fov_deg or settings.fov_deg
    if pose.yaw_deg is None or pose.pitch_deg is None or fov_deg is None:
        return None
    if not (
        math.isfinite(pose.yaw_deg + pose.pitch_deg + pose.roll_deg + (pose.height_m or 0))
        and 0 < fov_deg < 180
    ):
        return None
    height, width = shape
    right, down, forward = x - (width - 1) / 2, y - (height - 1) / 2, focal_px(fov_deg, width)
    direction = np.array([right, down, forward]) @ camera_axes(pose.yaw_deg, pose.pitch_deg, pose.roll_deg)
    off_axis_deg = math.degrees(math.atan2(math.hypot(right, down), forward))
    return Ray(
        pose,
        time_s,
        direction / math.hypot(right, down, forward),
        off_axis_deg,
        max(settings.gps_error_m, pose.place_error_m),
        math.radians(
            math.hypot(settings.pointing_error_deg, pose.angle_error_deg, LENS_ERROR * off_axis_deg)
        ),
        (width / 2 / forward, height / 2 / forward),
    )


def between(start: Pose | Position, end: Pose | Position) -> Vector:
    """East, north and up, in metres."""
    up_m = 0.0 if start.height_m is None or end.height_m is None else end.height_m - start.height_m
    return np.array([*offset_m(start.latitude, start.longitude, end.latitude, end.longitude), up_m])


def unshared(change: float) -> float:
    """The error between two readings, as a share of each one's own. It stops growing once they share none."""
    return min(math.hypot(SHORT_TERM_SHARE, change), math.sqrt(2))


class Sightlines:
    def __init__(self, settings: TelemetrySettings) -> None:
        self._structure_height_m = settings.structure_height_m
        self._rays: list[Ray] = []
        self._spacing_m = FIRST_SPACING_M
        self._on_beam: deque[Ray] = deque(maxlen=15)
        self._on_ground: Estimate | None = None

    def add(self, ray: Ray) -> None:
        """Keeps rays evenly spread along the path, however long the finding stays in view."""
        if ray.pose.range_m and ray.off_axis_deg <= ON_BEAM_DEG:
            self._on_beam.append(ray)
        self._on_ground = _tightest(self._on_ground, self._ground(ray))
        if not self._rays or math.hypot(*between(self._rays[-1].pose, ray.pose)) >= self._spacing_m:
            self._rays.append(ray)
            if len(self._rays) > MAX_RAYS:
                self._rays, self._spacing_m = self._rays[::2], 2 * self._spacing_m

    def estimate(self) -> Estimate | None:
        """Crossing rays overrule the others: a beam can slip through a lattice, and the ground is a guess."""
        crossing = _triangulated(self._rays)
        ranged = self._ranged()
        if crossing is None:
            return ranged or self._on_ground
        others = (other for other in (ranged, self._on_ground) if other and _within(other, crossing))
        return _tightest(crossing, *others)

    def _ranged(self) -> Estimate | None:
        if not self._on_beam:
            return None
        rays = sorted(self._on_beam, key=lambda ray: ray.pose.range_m or 0.0)
        # A beam that misses reads long, so trust the short readings, and count the spread as doubt.
        ray, middle = rays[len(rays) // 4], rays[len(rays) // 2]
        offset, middle_offset = (each.direction * (each.pose.range_m or 0.0) for each in (ray, middle))
        spread_m = math.hypot(*(between(ray.pose, middle.pose) + middle_offset - offset))
        return _estimate(ray, offset, RANGEFINDER_ERROR_M + spread_m, "rangefinder")

    def _ground(self, ray: Ray) -> Estimate | None:
        pose, descent = ray.pose, -float(ray.direction[2])
        drop_m = pose.above_ground_m or pose.height_m
        if pose.range_m and (pose.pitch_deg or 0) < -MIN_DEPRESSION_DEG:
            drop_m = pose.range_m * math.sin(math.radians(-(pose.pitch_deg or 0)))
        if drop_m is None or drop_m < HEIGHT_ERROR_M or descent < math.sin(math.radians(MIN_DEPRESSION_DEG)):
            return None
        range_m = drop_m / descent
        run_m = math.sqrt(max(range_m**2 - drop_m**2, 0))
        # The fault may be anywhere up a structure that stands in the way, or below what the beam struck.
        structure_m = min(self._structure_height_m, max(drop_m, (pose.height_m or 0) - drop_m))
        height_error_m = structure_m + HEIGHT_ERROR_M + run_m * (TERRAIN_SLOPE + ray.angle_error_rad)
        return _estimate(ray, ray.direction * range_m, height_error_m / descent, "ground")


def _triangulated(rays: list[Ray]) -> Estimate | None:
    """The point nearest to all rays, by least squares; then again without those that strayed."""
    if len(rays) < MIN_RAYS:
        return None
    middle = rays[len(rays) // 2]
    eyes = np.array([between(middle.pose, ray.pose) for ray in rays])
    directions = np.array([ray.direction for ray in rays])
    across = np.eye(3) - directions[:, :, None] * directions[:, None, :]
    kept = np.ones(len(rays), bool)
    for _ in range(2):
        normal = across[kept].sum(0) + 1e-9 * np.eye(3)
        point = np.linalg.solve(normal, np.einsum("nij,nj->i", across[kept], eyes[kept]))
        misses_m = np.linalg.norm(np.einsum("nij,nj->ni", across, point - eyes), axis=1)
        kept = misses_m <= 3 * np.sort(misses_m)[len(rays) // 2] + 1e-6
    depths_m = np.einsum("ni,ni->n", point - eyes, directions)
    range_m = math.hypot(*point)
    if depths_m[kept].min() <= 0 or range_m == 0:
        return None

    # The length of an even run of viewpoints is the root of 12 times their variance.
    line = point / range_m
    baseline_m = math.sqrt(12 * (eyes[kept] - np.outer(eyes[kept] @ line, line)).var(0).sum())
    drifted = unshared(abs(rays[-1].time_s - rays[0].time_s) / DRIFT_S)
    wander_m = drifted * math.hypot(middle.place_error_m, range_m * middle.angle_error_rad)
    scatter_m = 2 * math.sqrt(np.mean(misses_m[kept] ** 2))
    depth_error = math.hypot(LENS_ERROR, math.hypot(wander_m, scatter_m) / max(baseline_m, 1e-9))
    if depth_error > MAX_DEPTH_ERROR:
        return None
    return _estimate(middle, point, range_m * depth_error / (1 - depth_error), "triangulated")


def _estimate(
    ray: Ray, offset: Vector, depth_error_m: float, method: Literal["triangulated", "rangefinder", "ground"]
) -> Estimate | None:
    east_m, north_m, up_m = offset.tolist()
    range_m, pose = math.hypot(east_m, north_m, up_m), ray.pose
    along_m = depth_error_m * math.hypot(east_m, north_m) / range_m
    radius_m = math.hypot(ray.place_error_m, range_m * ray.angle_error_rad, along_m)
    if not radius_m <= MAX_RADIUS_M:
        return None
    latitude, longitude = moved(pose.latitude, pose.longitude, east_m, north_m)
    position = Position(
        latitude=round(latitude, 7),
        longitude=round(longitude, 7),
        height_m=None if pose.height_m is None else round(pose.height_m + up_m, 1),
        radius_m=math.ceil(radius_m * 10) / 10,
        method=method,
    )
    return Estimate(position, range_m, depth_error_m, offset / range_m, ray.time_s)


def radius_m(position: Position | None) -> float:
    return math.inf if position is None or position.radius_m is None else position.radius_m


def _tightest(*estimates: Estimate | None) -> Estimate | None:
    return min(filter(None, estimates), key=lambda estimate: radius_m(estimate.position), default=None)


def _within(estimate: Estimate, other: Estimate) -> bool:
    return math.hypot(*between(estimate.position, other.position)) <= radius_m(other.position)
