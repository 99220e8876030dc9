"""Puts findings on the map, and counts a fault once however often the aircraft passes it."""

import logging
import math
from dataclasses import dataclass

import numpy as np
from msgspec.structs import replace

from edgeseg.records.finding import Alert, Event, Grade, Hotspot
from edgeseg.records.frame import Frame
from edgeseg.records.geometry import is_place
from edgeseg.records.pixels import Pixels
from edgeseg.records.pose import Position
from edgeseg.settings.telemetry import TelemetrySettings
from edgeseg.telemetry.landmarks import Landmark, Landmarks
from edgeseg.telemetry.sightlines import Estimate, Ray, Sightlines, between, radius_m, ray_through

log = logging.getLogger(__name__)

BETWEEN_SCENES_S = 1e6
"""Each file has its own timeline, so two scenes count as far apart in time."""
RAY_EVERY_S = 0.09
REVIEW_EVERY_S = 0.5
"""Also how long a spot that reads too cool for a known fault has to show its full heat."""


@dataclass(eq=False)
class Track:
    """An open finding."""

    alert: Alert
    """The inspector's latest."""
    sightlines: Sightlines
    reviewed_s: float
    number: int = 0
    landmark: Landmark | None = None
    """The earlier finding that this is taken to be, for as long as the evidence agrees."""
    hottest: Grade | None = None
    pixel: tuple[int, int] | None = None
    ray: Ray | None = None
    seen_from: Position | None = None
    estimate: Estimate | None = None
    told: Position | None = None

    @property
    def position(self) -> Position | None:
        return self.estimate.position if self.estimate else self.seen_from


class Locator:
    def __init__(self, settings: TelemetrySettings) -> None:
        self._settings = settings
        self._tracks: dict[int, Track] = {}
        self._landmarks = Landmarks()
        self._count = 0
        self._scene_start_s = 0.0
        self._previous: Pixels | None = None
        self._warned = False

    def place(self, frame: Frame | None, hotspots: list[Hotspot], alerts: list[Alert]) -> list[Alert]:
        """Adds positions, and gives alerts and `hotspots` the numbers that users see. None ends a scene."""
        if frame is None:
            self._scene_start_s += BETWEEN_SCENES_S
        if not (self._tracks or alerts):
            return alerts
        for alert in alerts:
            if alert.finding not in self._tracks:
                self._tracks[alert.finding] = Track(
                    alert, Sightlines(self._settings), frame.time_s if frame else 0.0
                )
        spots = [(spot, self._tracks[spot.finding]) for spot in hotspots if spot.finding in self._tracks]
        if frame is not None:
            for spot, track in spots:
                self._observe(track, spot, frame)
            self._previous = frame.pixels

        placed = [told for alert in alerts for told in self._pass_on(alert)]
        for spot, track in spots:
            due = frame is not None and abs(frame.time_s - track.reviewed_s) >= REVIEW_EVERY_S
            if frame is not None and due and track.alert.event != "closed":
                was_joined = track.landmark is not None
                placed += self._review(track, frame)
                spot.best_view |= was_joined and track.landmark is None
            spot.finding = track.number
            spot.best_view &= track.landmark is None
        return placed

    def _observe(self, track: Track, spot: Hotspot, frame: Frame) -> None:
        if spot.grade and (track.hottest is None or spot.grade.peak_c > track.hottest.peak_c):
            track.hottest = spot.grade
        pose, moved, track.pixel = frame.pose, (spot.x, spot.y) != track.pixel, (spot.x, spot.y)
        # The aircraft flies on while the shutter freezes the picture, so the pose no longer fits it.
        if pose is None or not is_place(pose.latitude, pose.longitude) or not (moved or self._is_new(frame)):
            return
        if track.seen_from is None or spot.best_view:
            track.seen_from = Position(
                latitude=pose.latitude, longitude=pose.longitude, height_m=pose.height_m, method="aircraft"
            )
        time_s = self._scene_start_s + frame.time_s
        if track.ray and 0 < time_s - track.ray.time_s < RAY_EVERY_S:
            return
        if ray := ray_through(spot.x, spot.y, frame.pixels.shape, pose, time_s, self._settings):
            track.ray = ray
            track.sightlines.add(ray)
        elif not self._warned:
            self._warned = True
            lacking = (
                "field of view (telemetry.fov_deg)"
                if pose.yaw_deg is not None
                else "direction (telemetry.mount)"
            )
            log.warning("The camera's %s is unknown, so findings get only the aircraft's position", lacking)

    def _is_new(self, frame: Frame) -> bool:
        return self._previous is None or not np.array_equal(
            frame.pixels[::31, ::31], self._previous[::31, ::31]
        )

    def _pass_on(self, alert: Alert) -> list[Alert]:
        track = self._tracks[alert.finding]
        track.alert, track.estimate = alert, track.sightlines.estimate() or track.estimate
        told = []
        if not track.number:
            track.landmark = self._landmarks.seen_along(track.ray, alert.grade) if track.ray else None
            told = [self._join(track, track.landmark) if track.landmark else self._raise(track)]
        elif track.landmark and not _may_be(track, track.landmark, settled=alert.event == "closed"):
            told = self._part(track, track.landmark)
        elif alert.event != "closed" and track.landmark is None:
            told = [self._tell(track, "updated")]
        if alert.event == "closed":
            del self._tracks[alert.finding]
            told.append(self._close(track))
        return told

    def _review(self, track: Track, frame: Frame) -> list[Alert]:
        track.reviewed_s, track.estimate = frame.time_s, track.sightlines.estimate() or track.estimate
        track.alert = replace(track.alert, time_ns=frame.time_ns)
        if track.landmark:
            return [] if _may_be(track, track.landmark, settled=True) else self._part(track, track.landmark)
        return [self._tell(track, "updated")] if _is_news(track.position, track.told) else []

    def _raise(self, track: Track) -> Alert:
        self._count += 1
        track.number = self._count
        return self._tell(track, "raised")

    def _tell(self, track: Track, event: Event) -> Alert:
        track.told = track.position
        return replace(track.alert, event=event, finding=track.number, position=track.position)

    def _join(self, track: Track, landmark: Landmark) -> Alert:
        """Reopens the earlier finding, and changes nothing that is known of it until this pass is over."""
        landmark.in_view, track.number = True, landmark.alert.finding
        return replace(landmark.alert, event="updated", time_ns=track.alert.time_ns)

    def _part(self, track: Track, landmark: Landmark) -> list[Alert]:
        landmark.in_view, track.landmark = False, None
        return [landmark.alert, self._raise(track)]

    def _close(self, track: Track) -> Alert:
        alert, landmark = self._tell(track, "closed"), track.landmark
        if landmark is None:
            self._landmarks.remember(alert, track.estimate)
            return alert
        return landmark.close(alert, track.estimate)


def _may_be(track: Track, landmark: Landmark, settled: bool) -> bool:
    excess = landmark.excess_heat(track.hottest or track.alert.grade)
    return (
        excess <= 1
        and (excess >= -1 or not settled)
        and (track.ray is None or landmark.miss(track.ray) <= 1.2)
        and (track.estimate is None or landmark.is_at(track.estimate))
    )


def _is_news(position: Position | None, told: Position | None) -> bool:
    """A first position, one that is twice as sure, or one outside the circle last given."""
    if position is None or told is None:
        return position is not None
    return 2 * radius_m(position) < radius_m(told) or math.hypot(*between(told, position)[:2]) > radius_m(
        told
    )
