"""Flights, alerts, evidence and reviews, in one format for aircraft, ground station and scans."""

import contextlib
from collections.abc import Iterable
from pathlib import Path

import platformdirs
from msgspec import structs

from edgeseg.records.calibration import Calibration
from edgeseg.records.finding import Alert
from edgeseg.records.flight import (
    Evidence,
    Flight,
    FlightLog,
    Review,
    Sighting,
)
from edgeseg.records.messages import AlertMessage, EvidenceMessage, LogMessage, Message
from edgeseg.records.packing import fits_64_bits, pack
from edgeseg.records.view import pack_view, view_id
from edgeseg.store import database
from edgeseg.store.damage import set_aside_if_damaged
from edgeseg.store.database import disk_errors
from edgeseg.store.reader import Reader


def default_directory() -> Path:
    return platformdirs.user_state_path("edgeseg") / "store"


class Store(Reader):
    """One writer at a time, and any number of readers. A write is on the disk when its call returns.

    Threads may share a Store. Every failure is a StoreError.
    """

    def __init__(self, directory: str | Path, *, writable: bool = True) -> None:
        directory = Path(directory).expanduser()
        self.set_aside: Path | None = None
        """Where the store that was here has been moved to, if it was damaged."""
        with disk_errors(directory), contextlib.ExitStack() as opened:
            if writable:
                directory.mkdir(parents=True, exist_ok=True)
                opened.callback(database.lock(directory).close)
                self.set_aside = set_aside_if_damaged(directory)
                connection = database.open_to_write(directory)
                opened.callback(database.close_after_writing, connection)
            else:
                connection = database.open_to_read(directory)
                opened.callback(connection.close)
            self._opened = opened.pop_all()
        super().__init__(directory, connection)

    @classmethod
    def read(cls, directory: str | Path) -> "Store":
        """Open an existing store without changing it, even while a daemon writes to it."""
        return cls(directory, writable=False)

    def __enter__(self) -> "Store":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        with self._turn:
            self._opened.close()

    def save_log(self, flight_log: FlightLog, unchanged: int = 0) -> None:
        """Insert or replace. The first `unchanged` waypoints are known to be stored already."""
        flight = flight_log.flight.id
        with self.transaction():
            self._run(
                "INSERT INTO flights VALUES (NULL, ?, ?, ?) "
                "ON CONFLICT (id) DO UPDATE SET version = excluded.version, log = excluded.log",
                *(flight, flight_log.version, pack(structs.replace(flight_log, path=[]))),
            )
            self._run("DELETE FROM waypoints WHERE flight = ? AND position >= ?", flight, unchanged)
            path = enumerate(flight_log.path[unchanged:], unchanged)
            with disk_errors(self.directory):
                self._database.executemany(
                    "INSERT INTO waypoints VALUES (?, ?, ?, ?, ?, ?)",
                    ((flight, position, *structs.astuple(waypoint)) for position, waypoint in path),
                )

    def add_alerts(
        self, flight: str, alerts: Iterable[Alert], calibration: Calibration | None = None
    ) -> None:
        """Number them after those already here."""
        with self.transaction():
            flight_log = self.log(flight, limit=0)
            aircraft = flight_log.flight.aircraft if flight_log else ""
            stamp = {"aircraft": aircraft, "flight": flight, "run": flight, "calibration": calibration}
            for number, alert in enumerate(alerts, self.last_number() + 1):
                self.add_numbered(AlertMessage.of(alert, number=number, **stamp))

    def add_numbered(self, message: AlertMessage) -> None:
        """Keep an alert once, however often it is offered."""
        time_ns = int(message.time_ns) if fits_64_bits(message.time_ns) else 0
        with self.transaction():
            if not self._run("SELECT 1 FROM flights WHERE id = ?", message.flight):
                # Alerts overtake their log, and no report may leave them out for want of it.
                self.save_log(_stand_in_log(message))
            self._run(
                "INSERT INTO alerts VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING",
                *(message.run, message.number, message.aircraft, message.flight, int(message.finding)),
                *(message.event, time_ns, pack(message.alert), pack(message.calibration)),
            )

    def save_evidence(self, flight: str, evidence: Evidence) -> None:
        """Insert or replace the evidence of the hot spot's finding."""
        view = view_id(evidence.frame, evidence.mask)
        with self._turn:
            data = b"" if self._has_view(view) else pack_view(evidence.frame, evidence.mask)
            self.save_sighting(flight, Sighting(view, evidence.hotspot, data))

    def save_sighting(self, flight: str, sighting: Sighting) -> None:
        if sighting.hotspot.finding is None:
            raise ValueError("only a confirmed hot spot can be evidence")
        key = flight, int(sighting.hotspot.finding)
        with self.transaction():
            before = self._run("SELECT view FROM evidence WHERE flight = ? AND finding = ?", *key)
            self._run(
                "REPLACE INTO evidence VALUES (?, ?, ?, ?)", *key, sighting.view, pack(sighting.hotspot)
            )
            if before and not self._run("SELECT 1 FROM evidence WHERE view = ? LIMIT 1", *before[0]):
                self._run("DELETE FROM views WHERE id = ?", *before[0])
            if not self._has_view(sighting.view):
                self._run("INSERT INTO views VALUES (NULL, ?, ?)", sighting.view, sighting.data)

    def save_review(self, flight: str, finding: int, review: Review) -> None:
        self._run("REPLACE INTO reviews VALUES (?, ?, ?, ?)", flight, finding, review.verdict, review.note)

    def keep(self, message: Message) -> None:
        """Add a Client's message to this copy, if it is of a kind that is kept."""
        if isinstance(message, AlertMessage):
            self.add_numbered(message)
        elif isinstance(message, LogMessage):
            self.save_log(message.log)
        elif isinstance(message, EvidenceMessage) and message.evidence:
            self.save_evidence(message.flight, message.evidence)

    # Space

    def size_bytes(self) -> int:
        """What is in use. The file is larger until `shrink`."""
        sizes = "pragma_page_count, pragma_freelist_count, pragma_page_size"
        return int(self._run(f"SELECT (page_count - freelist_count) * page_size FROM {sizes}")[0][0])

    def drop_oldest_view(self) -> bool:
        """False if there is none. Its name stays, so that a copy does not fetch it again."""
        with self._turn:
            self._run("DELETE FROM views WHERE position = (SELECT min(position) FROM views)")
            return bool(self._run("SELECT changes()")[0][0])

    def shrink(self) -> None:
        with self._turn, disk_errors(self.directory):
            self._database.executescript("PRAGMA incremental_vacuum")

    def _has_view(self, view: str) -> bool:
        return bool(self._run("SELECT 1 FROM views WHERE id = ?", view))


def _stand_in_log(alert: AlertMessage) -> FlightLog:
    flight = Flight(
        id=alert.flight, aircraft=alert.aircraft, source=alert.origin, started_ns=alert.time_ns, settings={}
    )
    return FlightLog(flight=flight, last_seen_ns=alert.time_ns, frames=0, scale=None, path=[], outages=[])
