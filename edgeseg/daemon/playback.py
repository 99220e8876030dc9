"""A recording, played like a camera."""

import itertools
import threading
import time
from collections.abc import Callable, Iterator
from functools import cached_property

from msgspec.structs import replace

from edgeseg.errors import SourceError
from edgeseg.records.frame import Frame
from edgeseg.records.health import SourceState
from edgeseg.sources.source import Source

# Slow enough for a subscriber to get every still's mask.
STILL_PERIOD_S = 1 / 30
LONGEST_PAUSE_S = 2.0


class Playback:
    def __init__(self, source: Source, reopen: Callable[[], Source] | None) -> None:
        """With `reopen`, it starts again at its end."""
        self.source, self._reopen = source, reopen
        self.skipped = source.skipped
        """Of the first pass."""

    @cached_property
    def first_frame(self) -> Frame:
        if not self._opening:
            raise SourceError(f"{self.source.name}: holds no frames")
        return self._opening[0]

    @cached_property
    def _opening(self) -> list[Frame]:
        return list(itertools.islice(self.source, 2))

    @property
    def period_s(self) -> float | None:
        """None for stills, which have no deadline."""
        return 1 / self.source.fps if self.source.fps else None

    def state(self) -> tuple[SourceState, str]:
        return "ok", self.source.notice

    def frames(self, stopping: threading.Event) -> Iterator[Frame]:
        due_s, previous_s = time.monotonic(), None
        for frame in self._passes() if len(self._opening) > 1 else self._lone_picture():
            if previous_s is not None:
                due_s += self._pause_s(frame, previous_s)
            previous_s, now_s = frame.time_s, time.monotonic()
            # After a hold-up, go on from here: a burst of late frames would only be dropped.
            due_s = max(due_s, now_s - 0.01)
            if stopping.wait(due_s - now_s):
                return
            yield frame

    def close(self) -> None:
        self.source.close()

    def _pause_s(self, frame: Frame, previous_s: float) -> float:
        if frame.still:
            return STILL_PERIOD_S
        if frame.new_scene:
            return self.period_s or STILL_PERIOD_S
        # Nobody wants to sit through the minutes for which a recording's camera was down.
        return min(max(frame.time_s - previous_s, 0), max(LONGEST_PAUSE_S, self.period_s or 0))

    def _passes(self) -> Iterator[Frame]:
        while self._opening:
            yield self._opening.pop(0)
        yield from self.source
        while self._reopen:
            self.source = self._reopen()
            if (first := next(iter(self.source), None)) is None:
                return
            first.new_scene = True
            yield from itertools.chain([first], self.source)

    def _lone_picture(self) -> Iterator[Frame]:
        """No later frame will confirm its faults. Looped, it is a steady view that raises each once."""
        picture = self.first_frame
        if self._reopen is None:
            yield replace(picture, still=True)
            return
        for index in itertools.count():
            time_s = picture.time_s + index * (self.period_s or STILL_PERIOD_S)
            yield replace(picture, time_s=time_s, still=False, new_scene=False)
