"""Trade segmentation effort for time."""

from collections import deque

from edgeseg.records.segmentation import Effort

# Shares of the budget. The gap between them leaves room for the next step up to cost twice as much.
TIGHT, ROOMY = 0.85, 0.45
FIRST_PATIENCE_S, LONGEST_PATIENCE_S = 1.0, 30.0


class Governor:
    """Drops a step after two tight frames in eight, and takes one back after a roomy spell.

    One slow frame, such as a cold start, changes nothing. Each step up that fails doubles the wait for the
    next, so that a board on the edge does not keep missing its budget to find out.
    """

    def __init__(self) -> None:
        self.effort = Effort.FULL
        self._tight: deque[bool] = deque(maxlen=8)
        self._roomy_since_s = 0.0
        self._raised_at_s: float | None = None
        self._patience_s = FIRST_PATIENCE_S

    def observe(self, share: float, now_s: float) -> None:
        """Take the share of its budget that a frame used."""
        self._tight.append(share > TIGHT)
        if share > ROOMY:
            self._roomy_since_s = now_s

        on_trial = self._raised_at_s is not None and now_s - self._raised_at_s < LONGEST_PATIENCE_S
        if sum(self._tight) >= 2 and self.effort < Effort.HISTOGRAM:
            self._patience_s = min(2 * self._patience_s, LONGEST_PATIENCE_S) if on_trial else FIRST_PATIENCE_S
            self._step(+1, now_s)
        elif now_s - self._roomy_since_s >= self._patience_s and self.effort > Effort.FULL:
            self._step(-1, now_s)

    def _step(self, direction: int, now_s: float) -> None:
        self.effort = Effort(self.effort + direction)
        self._tight.clear()
        self._roomy_since_s = now_s
        self._raised_at_s = now_s if direction < 0 else None
