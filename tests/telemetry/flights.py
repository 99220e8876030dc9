"""Flights past known faults, with an inspector that is never wrong."""

import math

import numpy as np

from edgeseg.records.finding import Alert, Grade, Hotspot
from edgeseg.records.frame import Frame
from edgeseg.records.pose import Pose
from edgeseg.settings.telemetry import TelemetrySettings
from edgeseg.telemetry import Locator

WIDTH, HEIGHT, FOV_DEG = 640, 512, 40.0
# At 45 degrees north, from published tables of the length of a degree.
HOME, EAST_M_PER_DEG, NORTH_M_PER_DEG = (45.0, 7.0), 78847.0, 111132.0
PICTURES = [np.full((HEIGHT, WIDTH), level, np.uint8) for level in (0, 1)]


def pose_at(east, north, up, **rest):
    place = {"latitude": HOME[0] + north / NORTH_M_PER_DEG, "longitude": HOME[1] + east / EAST_M_PER_DEG}
    return Pose(**place, height_m=up, **{"fov_deg": FOV_DEG} | rest)


def local(position):
    return (position.longitude - HOME[1]) * EAST_M_PER_DEG, (position.latitude - HOME[0]) * NORTH_M_PER_DEG


def error_m(position, truth):
    return math.dist(local(position), truth[:2])


def pixel_of(point, eye, yaw_deg, pitch_deg):
    """Worked out apart from the product's own geometry. None if it is out of view."""
    east, north, up = np.subtract(point, eye)
    yaw, pitch = math.radians(yaw_deg), math.radians(pitch_deg)
    ahead, right = north * math.cos(yaw) + east * math.sin(yaw), east * math.cos(yaw) - north * math.sin(yaw)
    depth, above = (
        ahead * math.cos(pitch) + up * math.sin(pitch),
        up * math.cos(pitch) - ahead * math.sin(pitch),
    )
    focal = WIDTH / 2 / math.tan(math.radians(FOV_DEG / 2))
    x, y = round(319.5 + focal * right / depth), round(255.5 - focal * above / depth)
    return (x, y) if depth > 0 and 0 <= x < WIDTH and 0 <= y < HEIGHT else None


def grade_of(peak_c):
    return Grade(
        peak_c=peak_c,
        at_least=False,
        reference="like parts",
        reference_c=24.0,
        delta_k=peak_c - 24,
        severity="critical" if peak_c > 39 else "moderate",
        rule="test",
    )


def alert_of(event, finding, peak_c=60.0, x=0, y=0):
    grade = peak_c and grade_of(peak_c)
    return Alert(event=event, finding=finding, x=x, y=y, width=WIDTH, height=HEIGHT, score=0.9, grade=grade)


class Survey:
    """Feeds a Locator as the inspector would: raised on entering the view, closed on leaving it."""

    def __init__(self, **settings):
        self.locator = Locator(TelemetrySettings(**settings))
        self.alerts, self.spots, self.time_s = [], [], 0.0
        self._open, self._count, self._frames = {}, 0, 0

    def show(self, pose, seen, step_s=0.1, frozen=False, still=False):
        """`seen` maps each fault in view to its pixel and temperature."""
        self.time_s += step_s
        self._frames += not frozen
        alerts = [alert_of("closed", *self._open.pop(key)) for key in list(self._open) if key not in seen]
        spots = []
        for key, ((x, y), peak_c) in seen.items():
            if new := key not in self._open:
                self._count += 1
                alerts.append(alert_of("raised", self._count, peak_c, x, y))
            number = self._count if new else self._open[key][0]
            self._open[key] = number, peak_c, x, y
            box, grade = (x, y, x + 1, y + 1), peak_c and grade_of(peak_c)
            spots.append(Hotspot(x=x, y=y, box=box, score=0.9, grade=grade, finding=number, best_view=new))
        self.alerts += self.locator.place(
            Frame(PICTURES[self._frames % 2], self.time_s, pose=pose, still=still), spots, alerts
        )
        self.spots += spots

    def fly(self, eyes, faults, yaw_deg=0.0, pitch_deg=0.0, gps_error=(0, 0, 0), **pose):
        """`faults` maps places to temperatures."""
        for eye in eyes:
            pixels = {point: pixel_of(point, eye, yaw_deg, pitch_deg) for point in faults}
            seen = {point: (pixel, faults[point]) for point, pixel in pixels.items() if pixel}
            self.show(pose_at(*np.add(eye, gps_error), yaw_deg=yaw_deg, pitch_deg=pitch_deg, **pose), seen)
        self.show(None, {})
        return self

    def events(self, event):
        return [alert for alert in self.alerts if alert.event == event]

    @property
    def findings(self):
        return {alert.finding: alert for alert in self.alerts}
