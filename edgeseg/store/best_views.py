"""Each finding's best view so far, waiting to be saved.

A view can improve on every frame of an approach, and packing one costs several frames' work. So a finding's
first view is saved at once, and later ones at intervals and when it closes.
"""

import logging
import threading
import time
from collections.abc import Callable, Iterable

from edgeseg.records.finding import Hotspot
from edgeseg.records.flight import Evidence
from edgeseg.records.frame import Frame
from edgeseg.records.pixels import Mask
from edgeseg.records.result import Result

log = logging.getLogger(__name__)

MAX_WAITING_BYTES = 48_000_000
ROOM_CHECK_S = 0.1


class BestViews:
    def __init__(self, interval_s: float) -> None:
        self._interval_s = interval_s
        self._waiting: dict[int, Evidence] = {}
        self._not_before_s: dict[int, float] = {}
        self._room = threading.Condition()
        self._warned = False

    def add(self, frame: Frame, result: Result, is_saving: Callable[[], bool]) -> bool:
        """Whether a view is now due. A still has no deadline, so it waits for room while `is_saving`."""
        best = {spot.finding: spot for spot in result.hotspots if spot.best_view and spot.finding is not None}
        if not best:
            return False
        with self._room:
            while frame.still and self._fullness() >= 1 and is_saving():
                self._room.wait(ROOM_CHECK_S)
            if self._fullness() < 1:
                self._waiting |= {
                    finding: Evidence(frame, result.mask, spot) for finding, spot in best.items()
                }
            elif not self._warned:
                self._warned = True
                log.warning(
                    "The disk cannot keep up with the evidence: some pictures are lost, but no alerts"
                )
            return self._first_due() is not None

    def hurry(self, findings: Iterable[int]) -> None:
        with self._room:
            for finding in findings:
                self._not_before_s.pop(finding, None)

    def any_due(self) -> bool:
        with self._room:
            return self._first_due() is not None

    def take(self, *, everything: bool) -> tuple[Frame, Mask, dict[int, Hotspot]] | None:
        """One frame that is due, with the hot spots of all the findings that it shows best."""
        with self._room:
            first = next(iter(self._waiting.values()), None) if everything else self._first_due()
            if first is None:
                return None
            findings = [finding for finding, view in self._waiting.items() if view.frame is first.frame]
            now_s = time.monotonic()
            self._not_before_s = {finding: s for finding, s in self._not_before_s.items() if s > now_s}
            self._not_before_s |= dict.fromkeys(findings, now_s + self._interval_s)
            self._room.notify()
            return (
                first.frame,
                first.mask,
                {finding: self._waiting.pop(finding).hotspot for finding in findings},
            )

    def _first_due(self) -> Evidence | None:
        now_s, crowded = time.monotonic(), self._fullness() > 0.5
        return next(
            (view for n, view in self._waiting.items() if crowded or self._not_before_s.get(n, 0) <= now_s),
            None,
        )

    def _fullness(self) -> float:
        """Under 1 while fewer than four frames wait, however large they are."""
        sizes = {
            id(view.frame): view.frame.pixels.nbytes + view.mask.nbytes for view in self._waiting.values()
        }
        return min(sum(sizes.values()) / MAX_WAITING_BYTES, len(sizes) / 4)
