"""What the pilot is told: one short line a finding, the worst first, and never in a flood."""

import math
from collections.abc import Iterable

from edgeseg.records.finding import Alert
from edgeseg.records.words import describe_peak
from edgeseg.telemetry.landmarks import rank

MAX_WAITING = 100


class PilotQueue:
    def __init__(self, every_s: float) -> None:
        self._every_s = every_s
        self._waiting: dict[int, Alert] = {}
        self._told_s = -math.inf

    def add(self, alerts: Iterable[Alert]) -> None:
        for alert in alerts:
            if alert.event == "raised" or alert.finding in self._waiting:
                self._waiting[alert.finding] = alert
            if len(self._waiting) > MAX_WAITING:
                del self._waiting[min(self._waiting.values(), key=_urgency).finding]

    def take(self, now_s: float) -> Alert | None:
        if not self._waiting or now_s - self._told_s < self._every_s:
            return None
        self._told_s = now_s
        return self._waiting.pop(max(self._waiting.values(), key=_urgency).finding)


def pilot_text(alert: Alert) -> str:
    """Plain ASCII, within the 50 bytes of one STATUSTEXT."""
    grade = alert.grade
    facts = f"{grade.severity}, {describe_peak(grade)}" if grade else f"score {alert.score:.2f}"
    return f"Hot spot {alert.finding}: {facts}".replace("°", "")


def _urgency(alert: Alert) -> tuple[int, int]:
    return rank(alert.grade), -alert.finding
