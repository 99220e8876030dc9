"""How the aircraft flies, and what its navigation believes."""

import math

import numpy as np

from edgeseg.records.geometry import Vector, camera_axes, focal_px, moved
from edgeseg.records.pose import Pose
from edgeseg.settings.simulator import SimulatorSettings
from edgeseg.sources.simulator.line import ARM_M, SPAN_M
from edgeseg.sources.simulator.view import View

FIRST_PYLON = (46.8, 2.4)
FOV_DEG = 40.0
SPAN_S = 12.0
FIRST_PYLON_S = 2.0
STANDOFF_M = 18.0
LOOK_AHEAD_M = 8.0
HEIGHT_M = 11.3
PITCH_DEG = 7.5

# Standard deviations of x, y and z in metres, then of yaw, pitch and roll in degrees.
SWAY = np.array([0.15, 0.15, 0.08, 0.25, 0.2, 0.3])
SHAKE = np.array([0.0, 0.0, 0.0, 0.22, 0.18, 0.25])
NAVIGATION_DRIFT = np.array([1.0, 1.0, 0.8, 1.5, 0.4, 0.4])
NAVIGATION_JITTER = np.array([0.08, 0.08, 0.08, 0.15, 0.1, 0.1])
NAVIGATION_LAG_S = 0.03


class Wander:
    """Six smooth random signals of unit variance, each a function of time alone."""

    def __init__(self, random: np.random.Generator, shortest_s: float, longest_s: float) -> None:
        self._rates = math.tau / random.uniform(shortest_s, longest_s, (6, 8))
        self._phases = random.uniform(0, math.tau, (6, 8))

    def at(self, time_s: float) -> Vector:
        return np.asarray(np.sin(self._rates * time_s + self._phases).sum(1) / 2)


class FlightPath:
    def __init__(self, settings: SimulatorSettings, random: np.random.Generator) -> None:
        self._settings = settings
        self._bearing_deg = random.uniform(95, 115)
        self._sway = Wander(random, 3, 9)
        self._shake = Wander(random, 0.5, 1.6)
        self._drift = Wander(random, 60, 400)
        self._jitter = Wander(random, 0.4, 3)

    def view(self, time_s: float) -> View:
        state = self._state(time_s)
        width, height = self._settings.width, self._settings.height
        return View(state[:3], camera_axes(*state[3:]), focal_px(FOV_DEG, width), width, height)

    def true_pose(self, time_s: float) -> Pose:
        return self._pose(self._state(time_s))

    def reported_pose(self, time_s: float) -> Pose:
        """With the errors of a receiver without RTK, a magnetic compass and a late message."""
        error = NAVIGATION_DRIFT * self._drift.at(time_s) + NAVIGATION_JITTER * self._jitter.at(time_s)
        return self._pose(self._state(time_s - NAVIGATION_LAG_S) + error)

    def on_earth(self, x: float, y: float) -> tuple[float, float]:
        sine, cosine = math.sin(math.radians(self._bearing_deg)), math.cos(math.radians(self._bearing_deg))
        return moved(*moved(*FIRST_PYLON, x * sine, x * cosine), -y * cosine, y * sine)

    def _state(self, time_s: float) -> Vector:
        """Place and attitude. The aircraft slows at each pylon, and the gimbal lingers on it."""
        spans = (time_s - FIRST_PYLON_S) / SPAN_S
        pause = math.sin(math.tau * spans) / math.tau
        x, aim_x = SPAN_M * (spans - 0.5 * pause) - LOOK_AHEAD_M, SPAN_M * (spans - 0.9 * pause)
        yaw_deg = math.degrees(math.atan2(aim_x - x, STANDOFF_M))
        steady = np.array([x, -ARM_M - STANDOFF_M, HEIGHT_M, yaw_deg, PITCH_DEG, 0.0])
        gust = 0.15 + max(0.0, math.sin(time_s * 0.7 + 4)) ** 4
        wind = SWAY * self._sway.at(time_s) + gust * SHAKE * self._shake.at(time_s)
        return np.asarray(steady + self._settings.gusts * wind)

    def _pose(self, state: Vector) -> Pose:
        x, y, z, yaw_deg, pitch_deg, roll_deg = state.tolist()
        latitude, longitude = self.on_earth(x, y)
        return Pose(
            latitude=latitude,
            longitude=longitude,
            height_m=z,
            yaw_deg=(yaw_deg + self._bearing_deg - 90) % 360,
            pitch_deg=pitch_deg,
            roll_deg=roll_deg,
            fov_deg=FOV_DEG,
        )
