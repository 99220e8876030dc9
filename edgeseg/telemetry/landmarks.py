"""Closed findings whose place is well known, so that a second pass can recognise them.

Joining two faults would hide one, which is worse than listing one twice: any doubt keeps them apart.
"""

import math
from collections import deque
from dataclasses import dataclass

from msgspec.structs import replace

from edgeseg.records.finding import SEVERITIES, Alert, Grade
from edgeseg.telemetry.sightlines import DRIFT_S, Estimate, Ray, between, radius_m, unshared

WELL_LOCATED_M = 8.0
MAX_LANDMARKS = 5000
NEARBY_DEG = 0.01
FURTHEST = 2.5
"""A fault is looked for up to this many times as far away as it was first seen."""
KEPT_MISS = 1.2
"""Looser than for a first match, so that jitter does not undo one."""
COMING_STEP = 0.02
"""A place that is coming into view gains at least this share of half a frame between two checks."""
SAME_PART_M = 1.0
SAME_HEAT_K = 2.0
SAME_HEAT_SHARE = 0.1


@dataclass(eq=False)
class Landmark:
    alert: Alert
    """The one that closed it."""
    estimate: Estimate
    in_view: bool = False

    def close(self, alert: Alert, estimate: Estimate | None) -> Alert:
        """End another pass. It can only sharpen the position or raise the reading."""
        if estimate and radius_m(estimate.position) < radius_m(self.estimate.position):
            self.estimate = estimate
        grade = max(self.alert.grade, alert.grade, key=lambda each: (rank(each), each.peak_c if each else 0))
        self.alert = replace(self.alert, grade=grade, position=self.estimate.position, time_ns=alert.time_ns)
        self.in_view = False
        return self.alert

    def miss(self, ray: Ray) -> float:
        """How far the ray passes from it, as a share of what the errors of both allow."""
        offset = between(ray.pose, self.estimate.position)
        depth_m = float(offset @ ray.direction)
        if not 0 < depth_m <= FURTHEST * self.estimate.range_m:
            return math.inf
        # Soon after, and from the same side, most errors are the same ones and cancel.
        drift = abs(ray.time_s - self.estimate.time_s) / DRIFT_S
        turn = math.hypot(*(ray.direction - self.estimate.direction))
        allowed_m = math.hypot(
            SAME_PART_M,
            ray.place_error_m * unshared(drift),
            depth_m * ray.angle_error_rad * unshared(drift + turn),
            self.estimate.depth_error_m * min(turn, 1),
        )
        return math.hypot(*(offset - depth_m * ray.direction)) / allowed_m

    def off_centre(self, ray: Ray) -> float:
        return ray.off_centre(between(ray.pose, self.estimate.position))

    def is_at(self, estimate: Estimate) -> bool:
        own, other = self.estimate.position, estimate.position
        # The height of a point on the ground is only a guess.
        offset = between(own, other)[: 2 if "ground" in (own.method, other.method) else 3]
        return math.hypot(*offset) <= math.hypot(radius_m(own), radius_m(other))

    def excess_heat(self, grade: Grade | None) -> float:
        """How much hotter a reading is than this fault's: from -1 to 1 it may be the same one."""
        own = self.alert.grade
        if own is None or grade is None:
            return 0.0 if own is grade else math.inf
        return (grade.peak_c - own.peak_c) / (SAME_HEAT_K + SAME_HEAT_SHARE * abs(own.delta_k or 0))

    def covers(self, grade: Grade | None) -> bool:
        """Whether its alerts have said all that this grade would."""
        return rank(grade) <= rank(self.alert.grade) and self.excess_heat(grade) <= 1


class Landmarks:
    def __init__(self) -> None:
        self._all: deque[Landmark] = deque(maxlen=MAX_LANDMARKS)

    def remember(self, alert: Alert, estimate: Estimate | None) -> None:
        if estimate and radius_m(estimate.position) <= WELL_LOCATED_M:
            self._all.append(Landmark(alert, estimate))

    def seen_along(self, ray: Ray, grade: Grade | None) -> Landmark | None:
        """The likeliest one. A first glimpse often reads too cool, but never too hot."""
        candidates = [
            (miss + min(abs(landmark.excess_heat(grade)), 2), landmark)
            for landmark in self._all
            if abs(landmark.estimate.position.latitude - ray.pose.latitude) < NEARBY_DEG
            and not landmark.in_view
            and landmark.covers(grade)
            and (miss := landmark.miss(ray)) <= 1
        ]
        return min(candidates, key=lambda candidate: candidate[0])[1] if candidates else None


class SecondPass:
    """An open finding that is taken for a landmark, for as long as every view agrees."""

    def __init__(self, landmark: Landmark, ray: Ray) -> None:
        self.landmark = landmark
        self._ray, self._off_centre = ray, landmark.off_centre(ray)

    def agrees(self, ray: Ray, estimate: Estimate | None, grade: Grade | None) -> bool:
        landmark = self.landmark
        return (
            landmark.covers(grade)
            and landmark.miss(ray) <= KEPT_MISS
            and (estimate is None or landmark.is_at(estimate))
        )

    def holds_up(self, ray: Ray, hottest: Grade | None, over: bool) -> bool:
        """What a first glimpse need not show: the landmark's full heat, and its own place in the frame.

        While that place is out of the frame, this may be its neighbour.
        """
        off_centre = self.landmark.off_centre(ray)
        may_come = not over and (ray is self._ray or off_centre < self._off_centre - COMING_STEP)
        self._ray, self._off_centre = ray, min(self._off_centre, off_centre)
        return (self._off_centre <= 1 or may_come) and abs(self.landmark.excess_heat(hottest)) <= 1


def rank(grade: Grade | None) -> int:
    return SEVERITIES.index(grade.severity) if grade else 0
