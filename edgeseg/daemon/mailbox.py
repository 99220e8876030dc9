"""The hand-over between capture and processing."""

import threading
from typing import NamedTuple

from edgeseg.records.frame import Frame


class Delivery(NamedTuple):
    frame: Frame
    captured_s: float
    """Latency counts from here, and so includes the way from the camera."""
    arrived_s: float
    """The budget counts from here: less effort cannot shorten the way from the camera."""


class Mailbox:
    """Holds one frame, so that delay cannot build up."""

    def __init__(self) -> None:
        self.taken = self.drops = 0
        self.closed = False
        self._held: Delivery | None = None
        self._changed = threading.Condition(threading.Lock())

    def put(self, delivery: Delivery) -> None:
        """Replace whatever is waiting."""
        with self._changed:
            if self._held is not None:
                self.drops += 1
                delivery.frame.new_scene |= self._held.frame.new_scene
            self._held = delivery
            self._changed.notify_all()

    def wait_until_empty(self) -> None:
        with self._changed:
            self._changed.wait_for(lambda: self._held is None or self.closed)

    def take(self, timeout_s: float) -> Delivery | None:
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
