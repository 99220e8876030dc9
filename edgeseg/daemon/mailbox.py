"""The hand-over between capture and processing."""

import threading

from edgeseg.records.frame import Frame


class Mailbox:
    """Holds one frame and the time that it arrived, so that delay cannot build up."""

    def __init__(self) -> None:
        self.taken = self.drops = 0
        self.closed = False
        self._held: tuple[Frame, float] | None = None
        self._changed = threading.Condition(threading.Lock())

    def put(self, frame: Frame, arrived_s: float) -> None:
        """Replace whatever is waiting."""
        with self._changed:
            if self._held is not None:
                self.drops += 1
                frame.new_scene |= self._held[0].new_scene
            self._held = frame, arrived_s
            self._changed.notify_all()

    def wait_until_empty(self) -> None:
        with self._changed:
            self._changed.wait_for(lambda: self._held is None or self.closed)

    def take(self, timeout_s: float) -> tuple[Frame, float] | None:
        with self._changed:
            self._changed.wait_for(lambda: self._held is not None or self.closed, timeout_s)
            held, self._held = self._held, None
            self.taken += held is not None
            self._changed.notify_all()
            return held

    def close(self) -> None:
        with self._changed:
            self.closed = True
            self._changed.notify_all()

    @property
    def exhausted(self) -> bool:
        return self.closed and self._held is None
