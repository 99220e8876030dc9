"""The capture thread, which moves frames from a recording or a camera to the mailbox."""

import threading
import time
from collections.abc import Callable

from edgeseg.daemon.mailbox import Delivery, Mailbox
from edgeseg.daemon.playback import Playback
from edgeseg.daemon.reconnect import STALL_S, Reconnecting
from edgeseg.errors import SourceDownError
from edgeseg.records.frame import Frame
from edgeseg.records.health import SourceState
from edgeseg.settings.daemon import DaemonSettings
from edgeseg.sources.source import Source


class Capture:
    def __init__(self, open_source: Callable[[], Source], settings: DaemonSettings) -> None:
        """Opens the source at once, so that a wrong one is refused before anything else starts."""
        self.supply = _open_supply(open_source, settings)
        self.mailbox = Mailbox()
        self.failure: BaseException | None = None
        self._stopping = threading.Event()
        self._thread: threading.Thread | None = None

    def start(self, prepare: Callable[[], None], on_frame: Callable[[Frame], None]) -> None:
        """In a thread: call `prepare`, then pass each frame to `on_frame` and on to the mailbox."""
        self._thread = threading.Thread(
            target=self._run, args=(prepare, on_frame), name="capture", daemon=True
        )
        self._thread.start()

    def close(self) -> None:
        if self._stopping.is_set():
            return
        self._stopping.set()
        self.mailbox.close()
        if self._thread is None:
            self.supply.close()
        else:
            # A read from a stalled camera cannot be interrupted. The thread releases it when that returns.
            self._thread.join(0.3)

    def state(self) -> tuple[SourceState, str]:
        if self.failure is not None:
            return "down", str(self.failure)
        state, detail = self.supply.state()
        if self._stopping.is_set():
            return "ended", detail
        return "starting" if state == "ok" and not self.mailbox.taken else state, detail

    def _run(self, prepare: Callable[[], None], on_frame: Callable[[Frame], None]) -> None:
        try:
            prepare()
            for frame in self.supply.frames(self._stopping):
                if self._stopping.is_set():
                    break
                self._deliver(frame, on_frame)
        except BaseException as error:  # Raised again by the frame loop.
            self.failure = error
        finally:
            self.mailbox.close()
            self.supply.close()

    def _deliver(self, frame: Frame, on_frame: Callable[[Frame], None]) -> None:
        arrived_s, kind = time.monotonic(), self.supply.source and self.supply.source.kind
        # A program's own frames may be timed by some other clock than ours.
        is_stamped = kind == "live" and 0 <= arrived_s - frame.time_s < STALL_S
        captured_s = frame.time_s if is_stamped else arrived_s
        frame.time_ns = frame.time_ns or time.time_ns() - round(1e9 * (arrived_s - captured_s))
        on_frame(frame)
        self.mailbox.put(Delivery(frame, captured_s, arrived_s))
        if frame.still or kind == "stills":
            self.mailbox.wait_until_empty()


def _open_supply(open_source: Callable[[], Source], settings: DaemonSettings) -> Playback | Reconnecting:
    try:
        source = open_source()
    except SourceDownError as error:
        if not settings.wait_for_camera:
            raise
        return Reconnecting(None, open_source, why_down=str(error))
    if source.kind == "live":
        return Reconnecting(source, open_source)
    return Playback(source, open_source if settings.loop else None)
