"""A camera that is opened again whenever it fails."""

import threading
import time
from collections import deque
from collections.abc import Callable, Iterator

from edgeseg.errors import SourceDownError, SourceError
from edgeseg.records.frame import Frame
from edgeseg.records.health import SourceState
from edgeseg.sources.source import Source

STALL_S = 2.0
FIRST_RETRY_S, LONGEST_RETRY_S = 0.25, 5.0


class Reconnecting:
    first_frame = None
    """A camera's frames cannot be read ahead without going stale."""
    skipped = ()

    def __init__(self, source: Source | None, reopen: Callable[[], Source], why_down: str = "") -> None:
        self.source, self._reopen, self._why_down = source, reopen, why_down
        self.period_s: float | None = None
        """Measured, since cameras claim rates that they do not deliver."""
        self._intervals_s: deque[float] = deque(maxlen=32)
        self._heard_s: float | None = None
        self._has_worked = False

    def state(self) -> tuple[SourceState, str]:
        source = self.source
        if self._why_down or source is None:
            return "down", self._why_down
        silent_s = time.monotonic() - self._heard_s if self._heard_s else 0.0
        if silent_s > max(STALL_S, 2.5 * (self.period_s or 0)):
            return "stalled", source.notice or "no new frames"
        return "ok", source.notice

    def frames(self, stopping: threading.Event) -> Iterator[Frame]:
        retry_s, self._heard_s = FIRST_RETRY_S, time.monotonic()
        while not stopping.is_set():
            try:
                self.source = self.source or self._reopen()
                for index, frame in enumerate(self.source):
                    self._note_arrival(is_first=index == 0)
                    retry_s = FIRST_RETRY_S
                    yield frame
                return
            except SourceError as error:
                # A camera that has worked may fail in any way while it comes back.
                if not (isinstance(error, SourceDownError) or self._has_worked):
                    raise
                self._why_down = str(error)
            self.close()
            self.source = None
            stopping.wait(retry_s)
            retry_s = min(2 * retry_s, LONGEST_RETRY_S)

    def close(self) -> None:
        if self.source is not None:
            self.source.close()

    def _note_arrival(self, is_first: bool) -> None:
        now_s = time.monotonic()
        if self._heard_s and not is_first:
            self._intervals_s.append(min(now_s - self._heard_s, STALL_S))
        # A mean, since streams come in bursts; without the longest, which may be a shutter freeze.
        if (count := len(self._intervals_s)) >= 8:
            self.period_s = (sum(self._intervals_s) - max(self._intervals_s)) / (count - 1)
        self._heard_s, self._why_down, self._has_worked = now_s, "", True
