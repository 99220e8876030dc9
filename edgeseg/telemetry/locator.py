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
from edgeseg.telemetry.landmarks import Landmarks, SecondPass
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
    alone: bool
    """It is in a still, which has no further views to tell a known fault from its neighbour."""
    number: int = 0
    second_pass: SecondPass | None = None
    lacks_evidence: bool = False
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
                time_s, still = (frame.time_s, frame.still) if frame else (0.0, False)
                self._tracks[alert.finding] = Track(alert, Sightlines(self._settings), time_s, still)
        spots = [(spot, self._tracks[spot.finding]) for spot in hotspots if spot.finding in self._tracks]
        if frame is not None:
            for spot, track in spots:
                self._observe(track, spot, frame)
            self._previous = frame.pixels

        placed = [told for alert in alerts for told in self._pass_on(alert)]
        if frame is not None:
            in_view = {track for _, track in spots}
            for track in self._tracks.values():
                due = abs(frame.time_s - track.reviewed_s) >= REVIEW_EVERY_S
                if due and (track in in_view or track.second_pass):
                    placed += self._review(track, frame)
        for spot, track in spots:
            spot.finding = track.number
            # A second pass may yet prove to be another fault, so it never replaces the evidence.
            spot.best_view = not track.second_pass and (spot.best_view or track.lacks_evidence)
            track.lacks_evidence = track.second_pass is not None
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
            aimed = None not in (pose.yaw_deg, pose.pitch_deg)
            lacking = "field of view (telemetry.fov_deg)" if aimed else "direction (telemetry.mount)"
            log.warning("The camera's %s is unknown, so findings get only the aircraft's position", lacking)

    def _is_new(self, frame: Frame) -> bool:
        return self._previous is None or not np.array_equal(
            frame.pixels[::31, ::31], self._previous[::31, ::31]
        )

    def _pass_on(self, alert: Alert) -> list[Alert]:
        track = self._tracks[alert.finding]
        track.alert, track.estimate = alert, track.sightlines.estimate() or track.estimate
        closing = alert.event == "closed"
        if not track.number:
            told = [self._join(track) or self._raise(track)]
        elif track.second_pass:
            told = self._check_join(track, settled=closing)
        else:
            told = [] if closing else [self._tell(track, "updated")]
        if closing:
            del self._tracks[alert.finding]
            told.append(self._close(track))
        return told

    def _review(self, track: Track, frame: Frame) -> list[Alert]:
        track.reviewed_s, track.estimate = frame.time_s, track.sightlines.estimate() or track.estimate
        track.alert = replace(track.alert, time_ns=frame.time_ns)
        if track.second_pass:
            return self._check_join(track, settled=True)
        return [self._tell(track, "updated")] if _is_news(track.position, track.told) else []

    def _raise(self, track: Track) -> Alert:
        self._count += 1
        track.number = self._count
        return self._tell(track, "raised")

    def _tell(self, track: Track, event: Event) -> Alert:
        track.told = track.position
        return replace(track.alert, event=event, finding=track.number, position=track.position)

    def _join(self, track: Track) -> Alert | None:
        """Reopens an earlier finding, if any fits. Nothing known of it changes until this pass is over."""
        ray = None if track.alone else track.ray
        if not (ray and (landmark := self._landmarks.seen_along(ray, track.alert.grade))):
            return None
        landmark.in_view = True
        track.number, track.second_pass = landmark.alert.finding, SecondPass(landmark, ray)
        return replace(landmark.alert, event="updated", time_ns=track.alert.time_ns)

    def _check_join(self, track: Track, settled: bool) -> list[Alert]:
        """If it is another fault after all, closes the earlier finding as it was, and raises this one."""
        second_pass, ray, alert = track.second_pass, track.ray, track.alert
        assert second_pass is not None and ray is not None
        if second_pass.agrees(ray, track.estimate, alert.grade) and (
            not settled or second_pass.holds_up(ray, track.hottest or alert.grade, alert.event == "closed")
        ):
            return []
        second_pass.landmark.in_view, track.second_pass = False, None
        return [second_pass.landmark.alert, self._raise(track)]

    def _close(self, track: Track) -> Alert:
        alert = self._tell(track, "closed")
        if track.second_pass:
            return track.second_pass.landmark.close(alert, track.estimate)
        if not track.alone:
            self._landmarks.remember(alert, track.estimate)
        return alert


def _is_news(position: Position | None, told: Position | None) -> bool:
    """A first position, one that is twice as sure, or one outside the circle last given."""
    if position is None or told is None:
        return position is not None
    moved_m = math.hypot(*between(told, position)[:2])
    return 2 * radius_m(position) < radius_m(told) or moved_m > radius_m(told)
