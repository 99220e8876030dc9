"""The frame loop: take the newest frame, process it, send the result, note the time."""

import gc
import time
import uuid
from collections.abc import Sequence
from contextlib import ExitStack, closing

import msgspec
import numpy as np

from edgeseg.daemon.budget import Governor
from edgeseg.daemon.capture import Capture
from edgeseg.daemon.diary import Diary
from edgeseg.daemon.feed import Feed, open_feed
from edgeseg.daemon.mailbox import Delivery
from edgeseg.daemon.meter import Meter
from edgeseg.daemon.notify import notify
from edgeseg.daemon.outbox import Outbox
from edgeseg.daemon.rehearsal import PIXEL_TYPES, load_kernels
from edgeseg.pipeline import Pipeline
from edgeseg.records.finding import Alert
from edgeseg.records.flight import Flight
from edgeseg.records.frame import Frame
from edgeseg.records.health import Health, SourceState
from edgeseg.settings import Settings
from edgeseg.sources import open_source
from edgeseg.sources.live import redact
from edgeseg.sources.recording import Recorder
from edgeseg.telemetry import open_telemetry

STATUS_PERIOD_S = 1.0
IDLE_WAKE_S = 0.1
# How long clients may take to fetch the last messages.
END_PATIENCE_S = 10.0


class Daemon:
    """Runs one flight. `frames` replaces the source in the settings with a program's own: see `open_feed`."""

    def __init__(self, settings: Settings | None = None, frames: Feed | None = None) -> None:
        self._settings = settings = settings or Settings()
        self._pipeline = Pipeline(settings)
        self._governor, self._meter = Governor(), Meter()
        self._stopping = False
        self._latest: Frame | None = None
        self._loaded_types: set[object] = set()
        self._findings = 0
        self._status_due_s = 0.0
        self._reported: SourceState | None = None
        self._ready_at_s: float | None = None

        with ExitStack() as parts:
            opener = (lambda: open_source(None, settings)) if frames is None else (lambda: open_feed(frames))
            self._capture = parts.enter_context(closing(Capture(opener, settings.daemon)))
            self._supply = self._capture.supply
            self._telemetry = open_telemetry(settings.telemetry, settings.source.address)
            if self._telemetry:
                parts.callback(self._telemetry.close)
            source = self._supply.source
            self.flight = Flight(
                id=uuid.uuid4().hex[:12],
                aircraft=settings.aircraft,
                source=source.name if source else redact(settings.source.address),
                started_ns=time.time_ns(),
                settings=msgspec.to_builtins(
                    settings.updated(source={"address": redact(settings.source.address)})
                ),
            )
            self._outbox = parts.enter_context(closing(Outbox(settings, self.flight)))
            if self._supply.first_frame:  # Read only now, so that subscribers can join meanwhile.
                self._pipeline.check(self._supply.first_frame)
            addresses = f"publishing on {self._outbox.publish_address}, link on {self._outbox.link_address}"
            self._diary = Diary(self.flight.source, addresses)
            self._recorder = None
            if settings.store.record:
                self._recorder = Recorder(self._outbox.directory / "recordings" / self.flight.id)
                parts.callback(self._recorder.close)
            self._parts = parts.pop_all()

    def run(self) -> None:
        """Returns when the source ends, time is up or `stop` is called, once the messages are out."""
        mailbox = self._capture.mailbox
        with self._parts:
            self._capture.start(self._prepare, self._on_capture)
            try:
                while not (self._stopping or mailbox.exhausted or self._time_is_up()):
                    if delivery := mailbox.take(IDLE_WAKE_S):
                        self._process(delivery)
                    self._report()
            except BaseException:
                self.stop()
                raise
            finally:
                self._land()
        if self._capture.failure:
            raise self._capture.failure

    def stop(self) -> None:
        """Safe from any thread, and from a signal handler."""
        self._stopping = True

    @property
    def frames(self) -> int:
        """How many have been processed so far."""
        return self._meter.frames

    def _process(self, delivery: Delivery) -> None:
        self._latest = frame = delivery.frame
        result = self._pipeline.process(frame, self._governor.effort)
        self._outbox.send_result(frame, result)

        now_s, budget_s = time.monotonic(), self._budget_s()
        share = (now_s - delivery.arrived_s) / budget_s if budget_s else 0.0
        self._meter.add(now_s, now_s - delivery.captured_s, over_budget=share > 1)
        self._governor.observe(share, now_s)
        self._announce(result.alerts)

    def _land(self) -> None:
        notify("STOPPING=1")
        self._capture.close()
        closed = self._pipeline.finish()
        self._outbox.send_alerts(closed)
        self._announce(closed)
        health = self._health(*self._capture.state())
        self._outbox.send_health(health)
        if not self._capture.failure:
            self._diary.note_end(health, len(self._supply.skipped), self._outbox.directory)
        self._outbox.close(END_PATIENCE_S, hurry=lambda: self._stopping)

    def _prepare(self) -> None:
        first = self._supply.first_frame
        self._load_kernels(PIXEL_TYPES if first is None else [first.pixels.dtype.name])
        # numba leaves a great many objects behind, and collecting them would pause a frame.
        gc.freeze()
        self._outbox.wait_for_subscribers()
        self._ready_at_s = time.monotonic()
        notify("READY=1")

    def _load_kernels(self, pixel_types: Sequence[str]) -> None:
        load_kernels(self._settings, pixel_types)
        self._loaded_types.update(map(np.dtype, pixel_types))

    def _on_capture(self, frame: Frame) -> None:
        if frame.pixels.dtype not in self._loaded_types:
            # A folder may mix them. Compiling in the frame loop would leave it deaf to `stop`.
            self._load_kernels([frame.pixels.dtype.name])
        if self._telemetry:
            frame.pose = self._telemetry.pose_at(frame) or frame.pose
        if self._recorder:
            self._recorder.write(frame)

    def _announce(self, alerts: list[Alert]) -> None:
        for alert in alerts:
            self._findings = max(self._findings, alert.finding)
            self._diary.note_alert(alert)
        if alerts and self._telemetry:
            self._telemetry.announce(alerts)

    def _budget_s(self) -> float | None:
        budget_ms = self._settings.daemon.budget_ms
        return budget_ms / 1e3 if budget_ms else self._supply.period_s

    def _time_is_up(self) -> bool:
        seconds = self._settings.daemon.seconds
        return bool(seconds and self._ready_at_s and time.monotonic() - self._ready_at_s >= seconds)

    def _report(self) -> None:
        """Send `status` once a second, and at once when the source's state changes."""
        now_s, (state, detail) = time.monotonic(), self._capture.state()
        if now_s < self._status_due_s and state == self._reported:
            return
        self._status_due_s, self._reported = now_s + STATUS_PERIOD_S, state
        self._outbox.send_health(self._health(state, detail))
        if not self._capture.failure:
            self._diary.note_state(state, detail, now_s)
        notify("WATCHDOG=1")

    def _health(self, state: SourceState, detail: str) -> Health:
        fps, median_ms, worst_ms = self._meter.read(time.monotonic())
        latest, budget_s = self._latest, self._budget_s()
        return Health(
            source=state,
            source_name=self.flight.source,
            source_detail=detail,
            scale=latest.calibration.describe() if latest and latest.calibration else None,
            method=self._settings.clustering.method,
            effort=self._governor.effort.name.lower().replace("_", " "),
            fps=fps,
            latency_p50_ms=median_ms,
            latency_p99_ms=worst_ms,
            budget_ms=budget_s and round(1e3 * budget_s, 2),
            frames=self._meter.frames,
            drops=self._capture.mailbox.drops,
            budget_misses=self._meter.budget_misses,
            findings=self._findings,
            telemetry=self._telemetry.state if self._telemetry else "off",
            pose=latest.pose if latest and state == "ok" else None,
            recording_problem=self._recorder.problem if self._recorder else "",
        )
