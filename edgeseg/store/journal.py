"""A flight's alerts, log and evidence as the link sees them: from memory first, and then from the disk.

So a failed disk costs the ground station nothing, for as long as the daemon runs.
"""

import itertools
import threading
from collections.abc import Iterable, Mapping
from functools import partial

from msgspec import structs

from edgeseg.records.calibration import Calibration
from edgeseg.records.finding import Alert, Hotspot
from edgeseg.records.flight import LOG, Entry, Flight, FlightLog, Sighting
from edgeseg.records.messages import AlertMessage
from edgeseg.store.database import DiskError
from edgeseg.store.history import History
from edgeseg.store.store import Store

RECENT_ALERTS = 1000
MAX_UNSAVED_VIEW_BYTES = 32_000_000


class Journal:
    """The frame loop adds to it, the Keeper saves it, and the link reads it."""

    def __init__(self, flight: Flight, history: Store | None) -> None:
        self.flight = flight
        self._history = history and History(history)
        self._turn = threading.Lock()
        catalogue = history.catalogue() if history else []
        self._runs = history.last_numbers() if history else {}
        self.flights = [entry.flight for entry in catalogue if entry.finding == LOG] + [flight.id]
        """Oldest first."""
        self.start = max(self._runs.values(), default=0)
        """The number of the last alert before this flight."""
        self.last = self.released = self.saved = self.start
        """The numbers of the newest alert, of the newest that may be sent, and of the newest on the disk."""
        self._recent: list[AlertMessage] = []
        self._log: FlightLog | None = None
        self._unsaved_views: dict[int, Sighting] = {}
        self._fetched: Sighting | None = None
        self.revision = 0
        self._catalogue: dict[tuple[str, int], tuple[int, Entry]] = {}
        for entry in catalogue:
            self._announce(entry)
        for alert in history.left_open() if history else ():
            self.add_alerts([structs.replace(alert.alert, event="closed")], alert.calibration, alert.flight)

    def read_from(self, history: Store) -> None:
        """For a store that could be opened only after the start."""
        self._history = History(history)

    def close(self) -> None:
        if self._history:
            self._history.close()

    @property
    def trouble(self) -> DiskError | None:
        """What went wrong in reading the history."""
        return self._history.trouble if self._history else None

    # Adding and saving

    def add_alerts(
        self, alerts: Iterable[Alert], calibration: Calibration | None, flight: str | None = None
    ) -> None:
        run, aircraft = self.flight.id, self.flight.aircraft
        stamp = {"aircraft": aircraft, "flight": flight or run, "run": run, "calibration": calibration}
        with self._turn:
            for alert in alerts:
                self._recent.append(AlertMessage.of(alert, number=self.last + 1, **stamp))
                self.last += 1

    def release(self, number: int, *, saved: bool) -> None:
        with self._turn:
            self.released = max(self.released, number)
            if saved:
                self.saved = number
                if self._history:
                    del self._recent[: -(RECENT_ALERTS + self.last - number)]

    def recent(self, after: int, limit: int) -> list[AlertMessage]:
        with self._turn:
            skipped = max(0, after - (self.last - len(self._recent)))
            return self._recent[skipped : skipped + limit]

    def set_log(self, flight_log: FlightLog) -> None:
        with self._turn:
            self._log = flight_log
            self._announce(Entry(self.flight.id, LOG, flight_log.version))

    def add_view(self, view: str, data: bytes, hotspots: Mapping[int, Hotspot]) -> None:
        with self._turn:
            for finding, hotspot in hotspots.items():
                self._unsaved_views[finding] = Sighting(view, hotspot, data)
                self._announce(Entry(self.flight.id, finding, view))
            sizes = {held.view: len(held.data) for held in self._unsaved_views.values()}
            while len(sizes) > 1 and sum(sizes.values()) > MAX_UNSAVED_VIEW_BYTES:
                del sizes[next(iter(sizes))]
            self._unsaved_views = {n: held for n, held in self._unsaved_views.items() if held.view in sizes}

    def unsaved_views(self) -> dict[int, Sighting]:
        with self._turn:
            return dict(self._unsaved_views)

    def mark_saved(self, findings: Iterable[int]) -> None:
        with self._turn:
            for finding in findings:
                del self._unsaved_views[finding]

    def _announce(self, entry: Entry) -> None:
        self.revision += 1
        self._catalogue.pop((entry.flight, entry.finding), None)
        self._catalogue[entry.flight, entry.finding] = self.revision, entry

    # Reading

    def resume(self, seen: Mapping[str, int]) -> int:
        """The last alert here that a client has, given the last number that it had from each run.

        A run may have sent more than the disk kept, and the next run then gave those numbers again.
        """
        runs = self._runs | {self.flight.id: self.released}
        return max((min(number, runs[run]) for run, number in seen.items() if run in runs), default=0)

    def earlier(self) -> dict[str, int]:
        """What a client has seen that has every alert from before this flight."""
        return {run: number for run, number in self._runs.items() if number == self.start}

    def alerts(self, after: int, limit: int) -> list[AlertMessage]:
        """Empty, too, while the next one is on a disk that does not answer."""
        limit = min(limit, self.released - after)
        recent = self.recent(after, limit) if limit > 0 else []
        first_recent = recent[0].number if recent else self.start + 1
        while self._history and limit > 0 and after + 1 < first_recent:
            count = min(limit, first_recent - 1 - after)
            try:
                stored = self._history.read(partial(Store.alerts, after=after, limit=count))
            except TimeoutError:
                return []
            if stored is not None:
                return stored or recent
            # One unreadable alert must not hold back those behind it.
            after, limit = after + (limit == 1), 1
        return [alert for alert in recent if alert.number <= self.released]

    def catalogue(self, after: int, limit: int) -> tuple[list[Entry], int]:
        """What has changed since revision `after`, and the revision that this brings the reader to."""
        with self._turn:
            newer = list(
                itertools.takewhile(lambda item: item[0] > after, reversed(self._catalogue.values()))
            )
        page = newer[::-1][:limit]
        return [entry for _, entry in page], page[-1][0] if page else after

    def log(self, flight: str, start: int, limit: int) -> FlightLog | None:
        """This and `sighting` raise TimeoutError while the disk does not answer."""
        if flight == self.flight.id and (current := self._log):
            return structs.replace(current, path=current.path[start : start + limit])
        return self._history.read(lambda store: store.log(flight, start, limit)) if self._history else None

    def sighting(self, flight: str, finding: int) -> Sighting | None:
        if flight == self.flight.id and (held := self._unsaved_views.get(finding)):
            return held
        if self._history:
            # A view goes out in many chunks, and is read from the disk for the first only.
            self._fetched = self._history.read(lambda store: store.sighting(flight, finding, self._fetched))
        return self._fetched
