"""The capture thread: paces recordings, reopens cameras, and knows the state of the source."""

import itertools
import threading
import time
from collections.abc import Callable, Iterable, Iterator

from edgeseg.daemon.mailbox import Mailbox
from edgeseg.errors import SourceDownError, SourceError
from edgeseg.records.frame import Frame
from edgeseg.records.health import SourceState
from edgeseg.settings.daemon import DaemonSettings
from edgeseg.sources.source import Source

STALL_S = 2.0
FIRST_RETRY_S, LONGEST_RETRY_S = 0.25, 5.0
# Slow enough for a subscriber to get every still's mask.
STILL_PERIOD_S = 1 / 30


class Capture:
    def __init__(self, open_source: Callable[[], Source], settings: DaemonSettings) -> None:
        """Opens the source at once, so that a wrong one is refused before anything else starts."""
        self.mailbox = Mailbox()
        self.failure: BaseException | None = None
        self.first_frame: Frame | None = None
        """Of a recording, which can be read ahead without going stale."""
        self._open_source, self._loop = open_source, settings.loop
        self._stopping = threading.Event()
        self._thread: threading.Thread | None = None
        self._down = ""
        self._last_frame_s: float | None = None
        self._interval_s: float | None = None
        self.source: Source | None = None
        try:
            self.source = open_source()
        except SourceDownError as error:
            if not settings.wait_for_camera:
                raise
            self._down = str(error)
        if self.source is not None and self.source.kind != "live":
            self.first_frame = next(iter(self.source), None)
            if self.first_frame is None:
                raise SourceError(f"{self.source.name}: holds no frames")

    def start(self, prepare: Callable[[], None], on_frame: Callable[[Frame], None]) -> None:
        """In a thread: call `prepare`, then pass each frame to `on_frame` and on to the mailbox."""
        self._thread = threading.Thread(
            target=self._run, args=(prepare, on_frame), name="capture", daemon=True
        )
        self._thread.start()

    def close(self) -> None:
        self._stopping.set()
        self.mailbox.close()
        if self._thread is not None:
            # A read from a stalled camera cannot be interrupted. The thread releases it when that returns.
            self._thread.join(0.3)
        elif self.source is not None:
            self.source.close()

    @property
    def period_s(self) -> float | None:
        """None for stills, which have no deadline."""
        if self.source is None or self.source.kind == "stills":
            return None
        return 1 / self.source.fps if self.source.fps else self._interval_s

    def state(self) -> tuple[SourceState, str]:
        if self.failure is not None or self._down:
            return "down", str(self.failure or self._down)
        notice = self.source.notice if self.source else ""
        if self.mailbox.exhausted or self._stopping.is_set():
            return "ended", notice
        silent_s = time.monotonic() - (self._last_frame_s or time.monotonic())
        if self.first_frame is None and silent_s > max(STALL_S, 2.5 * (self.period_s or 0)):
            return "stalled", notice or "no new frames"
        return "ok" if self.mailbox.taken else "starting", notice

    def _run(self, prepare: Callable[[], None], on_frame: Callable[[Frame], None]) -> None:
        try:
            prepare()
            self._last_frame_s = time.monotonic()
            for frame in self._camera() if self.first_frame is None else self._recording():
                arrived_s = time.monotonic()
                if self._stopping.is_set():
                    break
                on_frame(frame)
                self.mailbox.put(frame, arrived_s)
                if frame.still or (self.source and self.source.kind == "stills"):
                    self.mailbox.wait_until_empty()
        except BaseException as error:  # Raised again by the frame loop.
            self.failure = error
        finally:
            if self.source is not None:
                self.source.close()
            self.mailbox.close()

    def _recording(self) -> Iterator[Frame]:
        assert self.source is not None and self.first_frame is not None
        first = self.first_frame
        while True:
            yield from self._paced(itertools.chain([first], self.source))
            if not self._loop:
                return
            self.source = self._open_source()
            first = next(iter(self.source))
            first.new_scene = True

    def _paced(self, frames: Iterable[Frame]) -> Iterator[Frame]:
        due_s, previous_s = time.monotonic(), None
        for frame in frames:
            apart = frame.still or frame.new_scene or previous_s is None
            due_s += STILL_PERIOD_S if apart else max(frame.time_s - (previous_s or 0.0), 0)
            previous_s, now_s = frame.time_s, time.monotonic()
            # After a hold-up, go on from here: a burst of late frames would only be dropped.
            due_s = max(due_s, now_s - 0.01)
            self._stopping.wait(due_s - now_s)
            yield frame

    def _camera(self) -> Iterator[Frame]:
        retry_s = FIRST_RETRY_S
        while not self._stopping.is_set():
            try:
                self.source = self.source or self._open_source()
                for frame in self.source:
                    self._note_arrival()
                    retry_s = FIRST_RETRY_S
                    yield frame
                return
            except SourceError as error:
                # A camera that has worked may fail in any way while it comes back.
                if not isinstance(error, SourceDownError) and self._interval_s is None:
                    raise
                self._down = str(error)
            if self.source is not None:
                self.source.close()
                self.source = None
            self._stopping.wait(retry_s)
            retry_s = min(2 * retry_s, LONGEST_RETRY_S)

    def _note_arrival(self) -> None:
        now_s = time.monotonic()
        interval_s = min(now_s - (self._last_frame_s or now_s), STALL_S)
        self._interval_s = (
            interval_s if self._interval_s is None else 0.9 * self._interval_s + 0.1 * interval_s
        )
        self._last_frame_s, self._down = now_s, ""
