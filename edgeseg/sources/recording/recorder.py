"""Record frames in a thread of their own, so that no disk or encoder holds the camera up."""

import contextlib
import copy
import errno
import logging
import queue
import shutil
import threading
import time
from pathlib import Path

from edgeseg.records.frame import Frame
from edgeseg.sources.recording.segment import INDEX
from edgeseg.sources.recording.writer import SegmentWriter

log = logging.getLogger(__name__)

MAX_WAITING_BYTES = 48 << 20
# Left for alerts and evidence, which matter more.
RESERVE_BYTES = 64 << 20
RETRY_S = 2.0
PROBLEM_SHOWN_S = 10.0
DRAIN_S = 3.0


class Recorder:
    """Frames that cannot be written are left out and counted; recording goes on when it can."""

    def __init__(self, folder: Path) -> None:
        self._folder = Path(folder)
        self._waiting: queue.SimpleQueue[Frame | None] = queue.SimpleQueue()
        self._segment: SegmentWriter | None = None
        self._number = max(
            (int(path.stem) for path in self._folder.glob(f"*{INDEX}") if path.stem.isdecimal()), default=0
        )
        self._cause, self._cause_s = "", 0.0
        self._retry_at_s = 0.0
        self._give_up_at_s = float("inf")
        # Each counter has one thread that writes it.
        self._bytes_in = self._bytes_out = 0
        self._refused = self._unwritten = 0
        self._thread = threading.Thread(target=self._run, name="recorder", daemon=True)
        self._thread.start()

    @property
    def problem(self) -> str:
        """Why frames were lately left out, or nothing."""
        if not self._cause or time.monotonic() - self._cause_s > PROBLEM_SHOWN_S:
            return ""
        return f"{self._cause}; {self._refused + self._unwritten} frames left out so far"

    def write(self, frame: Frame) -> None:
        if self._bytes_in - self._bytes_out >= MAX_WAITING_BYTES:
            self._refused += 1
            self._note("the encoder or the disk is slower than the camera")
        else:
            self._bytes_in += frame.pixels.nbytes
            self._waiting.put(copy.copy(frame))

    def close(self) -> None:
        self._give_up_at_s = time.monotonic() + DRAIN_S
        self._waiting.put(None)
        self._thread.join(2 * DRAIN_S)
        if left_out := self._refused + self._unwritten:
            log.warning("The recording lacks %d frames: %s", left_out, self._cause)

    def _run(self) -> None:
        while True:
            wait_s = max(self._segment.deadline_s - time.monotonic(), 0) if self._segment else None
            try:
                frame = self._waiting.get(timeout=wait_s)
            except queue.Empty:  # The camera has stalled. What it gave must not stay unsynced meanwhile.
                self._finish_segment()
                continue
            if frame is None:
                break
            self._unwritten += not self._record(frame)
            self._bytes_out += frame.pixels.nbytes
        self._finish_segment()

    def _record(self, frame: Frame) -> bool:
        if time.monotonic() > self._give_up_at_s:
            self._note("stopped with frames still waiting for the encoder")
            return False
        if time.monotonic() < self._retry_at_s:
            return False
        if self._segment and not self._segment.takes(frame):
            self._finish_segment()
        try:
            self._folder.mkdir(parents=True, exist_ok=True)
            if shutil.disk_usage(self._folder).free < RESERVE_BYTES:
                raise OSError(errno.ENOSPC, "the disk is full")
            if self._segment is None:
                self._segment = SegmentWriter(self._folder / f"{self._number + 1:06}", frame)
                self._number += 1
            self._segment.write(frame)
        except OSError as error:
            self._finish_segment()
            self._note(f"cannot record: {error.strerror}")
            self._retry_at_s = time.monotonic() + RETRY_S
            return False
        return True

    def _finish_segment(self) -> None:
        segment, self._segment = self._segment, None
        if segment is None:
            return
        try:
            # The store may have deleted it for space.
            with contextlib.suppress(FileNotFoundError):
                segment.close()
        except OSError as error:
            self._note(f"cannot record: {error.strerror}")

    def _note(self, cause: str) -> None:
        if not self.problem:
            log.warning("Recording: %s", cause)
        self._cause, self._cause_s = cause, time.monotonic()
