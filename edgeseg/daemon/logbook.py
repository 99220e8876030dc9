"""A flight's path and outages, drawn from its health reports."""

import time

from edgeseg.records.flight import Flight, FlightLog, Outage, Waypoint
from edgeseg.records.health import Health
from edgeseg.records.pose import Pose

SAVE_PERIOD_S = 5.0
HOVER_DEG = 5e-6
"""About half a metre."""


class Logbook:
    def __init__(self, flight: Flight) -> None:
        self._flight = flight
        self._path: list[Waypoint] = []
        self._outages: list[Outage] = []
        self._health: Health | None = None
        self._frames = 0
        self._last_frame_s = time.monotonic()
        self._blind: tuple[float, str] | None = None
        """Since when, and why."""
        self._due_s = 0.0

    def note_frame(self, now_s: float) -> None:
        if self._blind:
            self._outages += self._outage_so_far()
            self._blind, self._due_s = None, 0.0
        self._frames += 1
        self._last_frame_s = now_s

    def note_health(self, health: Health) -> bool:
        """Whether it is time to save the log."""
        now_s = time.monotonic()
        if health.source in ("stalled", "down"):
            self._due_s = self._due_s if self._blind else 0.0
            self._blind = self._last_frame_s, health.source_detail or health.source
        if health.pose and self._has_moved(health.pose):
            pose = health.pose
            self._path.append(Waypoint(time.time_ns(), pose.latitude, pose.longitude, pose.height_m))
        rescaled = self._health is None or self._health.scale != health.scale
        self._health = health
        if now_s < self._due_s and not rescaled:
            return False
        self._due_s = now_s + SAVE_PERIOD_S
        return True

    def log(self) -> FlightLog:
        return FlightLog(
            flight=self._flight,
            last_seen_ns=time.time_ns(),
            frames=self._frames,
            scale=self._health.scale if self._health else None,
            path=list(self._path),
            outages=self._outages + self._outage_so_far(),
        )

    def _outage_so_far(self) -> list[Outage]:
        if self._blind is None:
            return []
        # Its length comes from the steady clock, in case the wall clock was set meanwhile.
        (since_s, cause), now_ns = self._blind, time.time_ns()
        return [Outage(now_ns - round(1e9 * (time.monotonic() - since_s)), now_ns, cause)]

    def _has_moved(self, pose: Pose) -> bool:
        if not self._path:
            return True
        last = self._path[-1]
        return max(abs(pose.latitude - last.latitude), abs(pose.longitude - last.longitude)) > HOVER_DEG
