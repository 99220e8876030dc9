"""The thread that writes a flight to its store, so that the frame loop never waits for a disk."""

import itertools
import logging
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

from edgeseg.records.calibration import Calibration
from edgeseg.records.finding import Alert
from edgeseg.records.flight import Flight, FlightLog
from edgeseg.records.frame import Frame
from edgeseg.records.messages import DiskState
from edgeseg.records.result import Result
from edgeseg.records.view import pack_view, view_id
from edgeseg.settings.store import StoreSettings
from edgeseg.store.best_views import BestViews
from edgeseg.store.damage import note_damage
from edgeseg.store.database import DiskError, NewerFormatError, StoreError, disk_errors
from edgeseg.store.journal import Journal
from edgeseg.store.space import Space
from edgeseg.store.store import Store, default_directory

log = logging.getLogger(__name__)

ALERTS_A_COMMIT = 500
RETRY_S = 1.0
SLOW_S = 2.0
"""Alerts wait no longer than this for the disk."""
TIDY_PERIOD_S = 5.0
FLUSH_S, HUNG_S = 10.0, 0.9
"""At the end, what is left may take this long in all, and no write is given up on sooner than this."""


class Keeper:
    """An alert is released to the link once it is on the disk, or once the disk has failed to take it.

    `on_change` is called, from any thread, when the journal has news.
    """

    def __init__(self, settings: StoreSettings, flight: Flight, on_change: Callable[[], None]) -> None:
        self.directory = Path(settings.directory or default_directory()).expanduser()
        self.free_mb: int | None = None
        self.failure: BaseException | None = None
        self._settings, self._on_change = settings, on_change
        self._views = BestViews(settings.evidence_interval_s)
        self._store: Store | None = None
        self._problems: dict[Callable[[Store], None], tuple[DiskError, float]] = {}
        self._reported: DiskState = "ok"
        self._log: FlightLog | None = None
        self._saved_log: FlightLog | None = None
        self._tidied_s = -TIDY_PERIOD_S
        self._busy_since_s: float | None = None
        self._calibration: Calibration | None = None
        self._finishing = False
        self._wake = threading.Event()
        self._thread = threading.Thread(target=self._run, name="keeper", daemon=True)
        self.journal = self._open(flight)
        self._space = Space(self.directory, self.journal.flights, settings)

    def start(self) -> None:
        self._wake.set()
        self._thread.start()

    def add_result(self, frame: Frame, result: Result) -> None:
        # The closings that lead a result are of earlier frames: another photo, perhaps, with its own scale.
        closings = list(itertools.takewhile(lambda alert: alert.event == "closed", result.alerts))
        self.add_alerts(closings)
        self._calibration = frame.calibration
        self.add_alerts(result.alerts[len(closings) :])
        if self._views.add(frame, result, self._makes_headway):
            self._wake.set()

    def add_alerts(self, alerts: list[Alert]) -> None:
        if alerts:
            self.journal.add_alerts(alerts, self._calibration)
            self._views.hurry(alert.finding for alert in alerts if alert.event == "closed")
            self._wake.set()

    def set_log(self, flight_log: FlightLog) -> None:
        self._log = flight_log
        self.journal.set_log(flight_log)
        self._wake.set()

    def check(self) -> tuple[DiskState, str]:
        """The state of the disk. Call it about once a second: it is also the keeper's only clock."""
        if self._problems or self._views.any_due():
            self._wake.set()
        state, detail = self._state()
        if state == "slow":
            self.journal.release(self.journal.last, saved=False)
        if state != self._reported:
            log.warning("Disk %s%s", state, f": {detail}" if detail else "")
        self._reported = state
        return state, detail

    def finish(self, patience_s: Callable[[], float]) -> None:
        """Write all that is left, but give up on a write that takes longer than `patience_s()`."""
        self._finishing = True
        self._wake.set()
        began_s = time.monotonic()
        while self._thread.is_alive() and (waited_s := time.monotonic() - began_s) < FLUSH_S:
            if min(self._write_age_s(), waited_s) > max(patience_s(), HUNG_S):
                break
            self._thread.join(0.05)
        self.journal.release(self.journal.last, saved=False)
        if unsaved := self.journal.last - self.journal.saved:
            cause = self._state()[1] or f"{self.directory}: the disk does not answer"
            log.warning("%d alerts were sent but not stored: %s", unsaved, cause)

    def close(self) -> None:
        self.journal.close()
        if self._store and not self._thread.is_alive():
            self._store.close()

    def _write_age_s(self) -> float:
        """How long the write that is under way has taken."""
        since_s = self._busy_since_s
        return 0.0 if since_s is None else time.monotonic() - since_s

    def _makes_headway(self) -> bool:
        return self._thread.is_alive() and self._write_age_s() <= SLOW_S

    def _state(self) -> tuple[DiskState, str]:
        if self._write_age_s() > SLOW_S:
            return "slow", f"{self.directory}: a write has taken more than {SLOW_S:.0f} s"
        for error in [problem[0] for problem in list(self._problems.values())] + [self.journal.trouble]:
            if error:
                return error.state, str(error)
        if self.free_mb is not None and self.free_mb < self._settings.min_free_mb / 2:
            return "low", f"{self.directory}: {self.free_mb} MB free"
        if self._store and self._store.set_aside:
            return "ok", f"a damaged store was set aside in {self._store.set_aside}"
        return "ok", ""

    def _open(self, flight: Flight) -> Journal:
        """A disk that has failed stops no flight. A store that is in use, or newer, does."""
        try:
            self._store = Store(self.directory)
        except DiskError as error:
            self._problems[self._save_log] = error, 0.0
        try:
            with ExitStack() as on_error:
                journal = Journal(flight, on_error.enter_context(Store.read(self.directory)))
                on_error.pop_all()
                return journal
        except NewerFormatError:
            raise
        except StoreError as error:
            if self._store:  # It is opened again for the first write, and set aside if it is damaged.
                self._store.close()
                self._store = None
            if isinstance(error, DiskError) and error.state == "damaged":
                note_damage(self.directory)
            return Journal(flight, None)

    def _run(self) -> None:
        try:
            while True:
                self._wake.wait()
                self._wake.clear()
                finishing = self._finishing
                while self._work(finishing):
                    pass
                if finishing:
                    return
        except BaseException as error:
            self.failure = error
            raise

    def _work(self, finishing: bool) -> bool:
        """Alerts first, and one view at most, so that no alert waits behind many. True if there is more."""
        if self._saved_log is None:
            self._attempt(self._save_log, finishing)
        self._release_alerts(finishing)
        if due := self._views.take(everything=finishing):
            frame, mask, hotspots = due
            self.journal.add_view(view_id(frame, mask), pack_view(frame, mask), hotspots)
            self._on_change()
            self._release_alerts(finishing)
        if self.journal.unsaved_views():
            self._attempt(self._save_views, finishing)
        if self._log is not self._saved_log:
            self._attempt(self._save_log, finishing)
        if time.monotonic() - self._tidied_s > TIDY_PERIOD_S or (finishing and not due):
            self._attempt(self._tidy, finishing)
        if self._store and self._state()[0] == "damaged":
            note_damage(self.directory)
        return due is not None

    def _release_alerts(self, finishing: bool) -> None:
        last = self.journal.last
        if self.journal.saved < last:
            self._attempt(self._save_alerts, finishing)
            self.journal.release(last, saved=False)
            self._on_change()

    def _attempt(self, write: Callable[[Store], None], at_once: bool) -> None:
        if write in self._problems and time.monotonic() < self._problems[write][1] and not at_once:
            return
        self._busy_since_s = time.monotonic()
        try:
            with disk_errors(self.directory):
                write(self._store or self._open_late())
            self._problems.pop(write, None)
        except StoreError as error:
            problem = error if isinstance(error, DiskError) else DiskError(str(error))
            self._problems[write] = problem, time.monotonic() + RETRY_S
        finally:
            self._busy_since_s = None

    def _open_late(self) -> Store:
        self._space.keep_free()
        store = Store(self.directory)
        if store.last_number() != self.journal.start:
            store.close()
            raise DiskError(f"{self.directory}: the store has changed since the start; restart to use it")
        self._store = store
        self._problems.clear()
        self.journal.read_from(Store.read(self.directory))
        return store

    def _save_alerts(self, store: Store) -> None:
        while alerts := self.journal.recent(self.journal.saved, ALERTS_A_COMMIT):
            with store.transaction():
                for alert in alerts:
                    store.add_numbered(alert)
            self.journal.release(alerts[-1].number, saved=True)
            self._on_change()

    def _save_views(self, store: Store) -> None:
        unsaved = self.journal.unsaved_views()
        with store.transaction():
            for _ in {sighting.view for sighting in unsaved.values()}:
                self._space.make_room_for_view(store)
            for sighting in unsaved.values():
                store.save_sighting(self.journal.flight.id, sighting)
        self.journal.mark_saved(unsaved)

    def _save_log(self, store: Store) -> None:
        if flight_log := self._log:
            store.save_log(flight_log, unchanged=len(self._saved_log.path) if self._saved_log else 0)
            self._saved_log = flight_log

    def _tidy(self, store: Store) -> None:
        self._tidied_s = time.monotonic()
        self._space.tidy(store)
        self.free_mb = self._space.free_mb()
