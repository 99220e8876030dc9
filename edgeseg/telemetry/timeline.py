"""Samples of one quantity, looked up by time."""

from array import array
from bisect import bisect_right
from collections.abc import Sequence
from typing import NamedTuple

# Two samples closer than this give a rate that is mostly the jitter of their time stamps.
SHORTEST_STEP_S = 0.01


class Bracket(NamedTuple):
    before: Sequence[float]
    after: Sequence[float]
    share: float
    """0 at `before` and 1 at `after`; over 1 when the time is past both."""

    @property
    def trusted_share(self) -> float:
        """A trend is followed for one step past the last sample, and no further."""
        return min(self.share, 2.0)


class Timeline:
    def __init__(self, stale_s: float, keep: int | None) -> None:
        """Holds at least the newest `keep` samples, or all."""
        self._stale_s, self._keep = stale_s, keep
        self._times_s, self._values = array("d"), array("d")
        self._width = 0

    def __len__(self) -> int:
        return len(self._times_s)

    def add(self, time_s: float, *values: float) -> None:
        if self._times_s and time_s < self._times_s[-1] + SHORTEST_STEP_S:
            return
        self._width = len(values)
        self._times_s.append(time_s)
        self._values.extend(values)
        if self._keep and len(self) >= 2 * self._keep:
            del self._times_s[: self._keep], self._values[: self._keep * self._width]

    def around(self, time_s: float) -> Bracket | None:
        """The samples on each side of a time, or the last two before it. None if they are stale."""
        times_s = self._times_s
        last = bisect_right(times_s, time_s) - 1
        if last < 0 or time_s - times_s[last] > self._stale_s:
            return None
        for first in (last, last - 1):
            if (
                0 <= first < len(self) - 1
                and (step_s := times_s[first + 1] - times_s[first]) <= self._stale_s
            ):
                return Bracket(self._row(first), self._row(first + 1), (time_s - times_s[first]) / step_s)
        return Bracket(self._row(last), self._row(last), 0.0)

    def latest(self, time_s: float, within_s: float) -> Sequence[float] | None:
        """For a quantity that jumps, so that a value between two samples would be false."""
        last = bisect_right(self._times_s, time_s) - 1
        return self._row(last) if last >= 0 and time_s - self._times_s[last] <= within_s else None

    def _row(self, index: int) -> Sequence[float]:
        return self._values[index * self._width : (index + 1) * self._width]
