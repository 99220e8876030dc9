"""What the daemon writes to its log."""

import logging
from collections import deque
from pathlib import Path

from edgeseg.records.finding import Alert
from edgeseg.records.health import Health, SourceState
from edgeseg.records.words import counted, describe_alert

log = logging.getLogger(__name__)

STATE_LINES, STATE_WINDOW_S = 6, 60.0


class Diary:
    """Every alert, and the source's state. A camera that flaps gets a few lines a minute."""

    def __init__(self, source_name: str, addresses: str) -> None:
        self._name, self._addresses = source_name, addresses
        self._state: SourceState = "starting"
        self._untold_changes = 0
        self._told_at_s: deque[float] = deque(maxlen=STATE_LINES)

    def note_alert(self, alert: Alert) -> None:
        picture = f"{alert.origin}: " if alert.origin not in ("", self._name) else ""
        log.info("%s%s", picture, describe_alert(alert))

    def note_state(self, state: SourceState, detail: str, now_s: float) -> None:
        if state not in (self._state, "starting", "ended"):
            self._state, self._untold_changes = state, self._untold_changes + 1
        said_enough = len(self._told_at_s) == STATE_LINES and now_s - self._told_at_s[0] < STATE_WINDOW_S
        if said_enough or not self._untold_changes or state != self._state:
            return
        detail = self._addresses if state == "ok" else detail.removeprefix(f"{self._name}: ")
        flapping = f" (after {self._untold_changes} changes)" if self._untold_changes > 1 else ""
        log.info("%s %s%s: %s", self._name, state, flapping, detail)
        self._told_at_s.append(now_s)
        self._untold_changes = 0

    def note_end(self, health: Health, skipped: int, store: Path) -> None:
        facts = [counted(health.frames, "frame")]
        facts += [f"{health.drops} more dropped"] if health.drops else []
        facts += [f"{counted(skipped, 'file')} not read in full"] if skipped else []
        facts.append(counted(health.findings, "finding"))
        log.info("%s ended: %s; the store is %s", self._name, ", ".join(facts), store)
