"""Where the frame loop leaves its results. Other threads store them and send them."""

import time
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from typing import Any

from msgspec import structs

from edgeseg.daemon.logbook import Logbook
from edgeseg.daemon.preview import SMALL_PX, draw_preview
from edgeseg.link.reel import Shot
from edgeseg.link.server import Server
from edgeseg.records.finding import Alert, Hotspot
from edgeseg.records.flight import Flight
from edgeseg.records.frame import Frame
from edgeseg.records.health import Health
from edgeseg.records.messages import MaskMessage, Preview, Status
from edgeseg.records.packing import pack_mask
from edgeseg.records.pixels import Mask
from edgeseg.records.result import Result
from edgeseg.settings import Settings
from edgeseg.store.keeper import Keeper

HURRIED_PATIENCE_S = 1.0


class Outbox:
    def __init__(self, settings: Settings, flight: Flight) -> None:
        self._flight, self._link = flight, settings.link
        self._logbook = Logbook(flight)
        self._seq = 0
        self._health: Health | None = None
        self._closed = False
        self._server = Server(settings.link)
        with ExitStack() as on_error:
            on_error.callback(self._server.close)
            self._keeper = Keeper(settings.store, flight, self._server.wake)
            on_error.pop_all()
        self.directory = self._keeper.directory
        self.publish_address, self.link_address = self._server.publish_address, self._server.link_address
        self._keeper.set_log(self._logbook.log())
        self._keeper.start()
        self._server.start(self._keeper.journal)

    def wait_for_subscribers(self) -> None:
        """Call before the first frame, so that a subscriber that was started first misses nothing."""
        self._server.wait_for_subscribers()

    def send_result(self, frame: Frame, result: Result) -> None:
        """Never waits, except that a still waits for room for its evidence."""
        self._seq += 1
        now_s = time.monotonic()
        self._logbook.note_frame(now_s)
        self._keeper.add_result(frame, result)
        mask = partial(self._mask, self._seq, frame, result.mask, result.hotspots)
        shot = Shot(self._seq, now_s, frame.still, mask, partial(self._preview, self._seq, frame))
        self._server.send_shot(shot, frame.pixels.nbytes + frame.pixels.size)

    def send_alerts(self, alerts: list[Alert]) -> None:
        self._keeper.add_alerts(alerts)

    def send_health(self, health: Health) -> None:
        """Raises whatever has ended one of the threads: a daemon that cannot report must not fly on."""
        if failure := self._keeper.failure or self._server.failure:
            raise failure
        self._health = health
        if self._logbook.note_health(health):
            self._keeper.set_log(self._logbook.log())
        # "ended" is the last message of all, and waits for the rest.
        if health.source != "ended":
            self._server.send_status(self._status(health))

    def close(self, patience_s: float = 1.0, hurry: Callable[[], bool] = lambda: False) -> None:
        """Returns once the store and the clients that are listening have everything, or patience runs out.

        Once `hurry()` is true, patience is a second at most, counted from this call.
        """
        if self._closed:
            return
        self._closed = True

        def patience() -> float:
            return min(patience_s, HURRIED_PATIENCE_S) if hurry() else patience_s

        began_s = time.monotonic()
        self._keeper.set_log(self._logbook.log())
        self._keeper.finish(patience)
        stored_s, health = time.monotonic(), self._health
        if health and health.source != "ended":
            health = structs.replace(health, source="ended", source_detail=health.source_detail or "stopped")
        # However long the disk took, clients get some time for the alerts that waited on it.
        self._server.close(
            self._status(health) if health else None,
            lambda: max(began_s + patience(), stored_s + patience() / 4),
        )
        self._keeper.close()

    def _status(self, health: Health) -> Status:
        disk, detail = self._keeper.check()
        return Status(
            **structs.asdict(health),
            aircraft=self._flight.aircraft,
            time_ns=time.time_ns(),
            flight=self._flight.id,
            disk=disk,
            disk_detail=detail,
            disk_free_mb=self._keeper.free_mb,
        )

    def _mask(self, seq: int, frame: Frame, mask: Mask, hotspots: list[Hotspot]) -> MaskMessage:
        return MaskMessage(
            **self._heading(seq, frame), bits=pack_mask(mask), hotspots=hotspots, origin=frame.origin
        )

    def _preview(self, seq: int, frame: Frame, small: bool) -> Preview:
        side_px = min(self._link.preview_px, SMALL_PX) if small else self._link.preview_px
        jpeg, black, white = draw_preview(frame, side_px, self._link.preview_quality)
        celsius = frame.calibration is not None
        return Preview(**self._heading(seq, frame), jpeg=jpeg, black=black, white=white, celsius=celsius)

    def _heading(self, seq: int, frame: Frame) -> dict[str, Any]:
        height, width = frame.pixels.shape
        return {
            "aircraft": self._flight.aircraft,
            "time_ns": frame.time_ns,
            "flight": self._flight.id,
            "seq": seq,
            "width": width,
            "height": height,
        }
