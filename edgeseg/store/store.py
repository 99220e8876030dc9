"""Flights, alerts, evidence and reviews, in one format for aircraft, ground station and scans."""

import contextlib
import logging
import sqlite3
import threading
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, TypeVar

import msgspec
import platformdirs
from msgspec import structs

from edgeseg.records.finding import Alert, Hotspot
from edgeseg.records.flight import (
    LOG,
    Cursor,
    Entry,
    Evidence,
    Finding,
    Flight,
    FlightLog,
    Review,
    Sighting,
    Waypoint,
)
from edgeseg.records.messages import AlertMessage, EvidenceMessage, LogMessage, Message
from edgeseg.records.packing import MalformedError, fits_64_bits, pack
from edgeseg.records.view import pack_view, unpack_view, view_id
from edgeseg.store import database
from edgeseg.store.database import DiskError, disk_errors

log = logging.getLogger(__name__)

Record = TypeVar("Record")


def default_directory() -> Path:
    return platformdirs.user_state_path("edgeseg") / "store"


class Store:
    """One writer at a time, and any number of readers. A write is on the disk when its call returns.

    Threads may share a Store. Every failure is a StoreError.
    """

    def __init__(self, directory: str | Path, *, writable: bool = True) -> None:
        self.directory = Path(directory).expanduser()
        self.set_aside: Path | None = None
        """Where the store that was here has been moved to, if it was damaged."""
        self._turn = threading.RLock()
        with disk_errors(self.directory), contextlib.ExitStack() as opened:
            if writable:
                self.directory.mkdir(parents=True, exist_ok=True)
                opened.callback(database.lock(self.directory).close)
                self.set_aside = database.set_aside_if_damaged(self.directory)
                self._database = database.open_to_write(self.directory)
                opened.callback(database.close_after_writing, self._database)
            else:
                self._database = database.open_to_read(self.directory)
                opened.callback(self._database.close)
            self._opened = opened.pop_all()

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

    @contextlib.contextmanager
    def transaction(self) -> Iterator[None]:
        """All the writes inside are kept, with one wait for the disk, or none is. Reads see one moment."""
        with self._turn:
            if self._database.in_transaction:
                yield
                return
            self._run("BEGIN")
            try:
                yield
                self._run("COMMIT")
            except BaseException:
                with contextlib.suppress(sqlite3.Error):
                    self._database.rollback()
                raise

    # Reading

    def flights(self) -> list[FlightLog]:
        """In the order that they were first stored, which a jump of the clock does not upset."""
        with self.transaction():
            ids = self._run("SELECT id FROM flights ORDER BY rowid")
            return [flight_log for (flight,) in ids if (flight_log := self.log(flight))]

    def log(self, flight: str, start: int = 0, limit: int = -1) -> FlightLog | None:
        """With up to `limit` waypoints of the path, from number `start` on."""
        with self.transaction():
            rows = self._run("SELECT log FROM flights WHERE id = ?", flight)
            path = self._run(
                "SELECT time_ns, latitude, longitude, height_m FROM waypoints "
                "WHERE flight = ? AND position >= ? ORDER BY position LIMIT ?",
                *(flight, start, limit),
            )
        if not rows:
            return None
        return structs.replace(self._decode(rows[0][0], FlightLog), path=[Waypoint(*row) for row in path])

    def findings(self, flight: str | None = None) -> list[Finding]:
        """In the order that they were raised."""
        rows = self._run(
            f"""
            SELECT story.flight, first.time_ns, last.alert, verdict, note, views.id FROM (
                SELECT flight, finding, min(id) AS first_id, max(id) AS last_id FROM alerts
                {"" if flight is None else "WHERE flight = ?"} GROUP BY flight, finding
            ) AS story
            LEFT JOIN reviews USING (flight, finding)
            LEFT JOIN evidence USING (flight, finding)
            LEFT JOIN views ON views.id = evidence.view
            JOIN alerts AS first ON first.id = first_id
            JOIN alerts AS last ON last.id = last_id
            ORDER BY first_id
            """,
            *(() if flight is None else (flight,)),
        )
        return [
            Finding(
                flight=flight,
                raised_ns=raised_ns,
                latest=self._decode(alert, Alert),
                review=Review(verdict, note) if verdict else Review(),
                has_evidence=view is not None,
                view=view,
            )
            for flight, raised_ns, alert, verdict, note, view in rows
        ]

    def evidence(self, flight: str, finding: int) -> Evidence | None:
        sighting = self.sighting(flight, finding)
        try:
            return Evidence(*unpack_view(sighting.data), sighting.hotspot) if sighting else None
        except MalformedError as error:
            log.warning("Finding %d of flight %s has no picture: %s", finding, flight, error)
            return None

    def sighting(self, flight: str, finding: int, known: Sighting | None = None) -> Sighting | None:
        """Evidence, still packed. If its view is that of `known`, the view is not read again."""
        rows = self._run(
            "SELECT view, hotspot, CASE WHEN view IS NOT ? THEN data END "
            "FROM evidence JOIN views ON id = view WHERE flight = ? AND finding = ?",
            *(known and known.view, flight, finding),
        )
        if not rows:
            return None
        view, hotspot, data = rows[0]
        return Sighting(view, self._decode(hotspot, Hotspot), known.data if known and data is None else data)

    def alerts(self, after: int = 0, limit: int = -1) -> list[AlertMessage]:
        """In order, with the numbers that this store gave them."""
        return self._alerts("id > ? ORDER BY id LIMIT ?", after, limit)

    def left_open(self) -> list[AlertMessage]:
        """The last alert of each finding that was never closed."""
        last_alerts = "SELECT max(id) FROM alerts GROUP BY flight, finding"
        return self._alerts(f"id IN ({last_alerts}) AND event != 'closed' ORDER BY id")

    def last_number(self) -> int:
        return int(self._run("SELECT coalesce(max(id), 0) FROM alerts")[0][0])

    def last_numbers(self) -> dict[str, int]:
        """The number that each run ended on."""
        return dict(self._run("SELECT run, max(id) FROM alerts GROUP BY run"))

    def catalogue(self) -> list[Entry]:
        """Every log and piece of evidence that is or was here, the oldest flight first."""
        rows = self._run(
            f"""
            SELECT id, {LOG}, version, rowid AS age FROM flights UNION ALL
            SELECT flight, finding, view, flights.rowid FROM evidence LEFT JOIN flights ON flights.id = flight
            ORDER BY age, 2
            """
        )
        return [Entry(*row[:3]) for row in rows]

    def cursor(self) -> Cursor:
        """What a Client need not fetch again for this copy."""
        cursor = Cursor(
            alerts=dict(self._run("SELECT run, max(number) FROM alerts GROUP BY run ORDER BY max(id)"))
        )
        for entry in self.catalogue():
            cursor.versions.setdefault(entry.flight, {})[entry.finding] = entry.version
        return cursor

    # Writing

    def save_log(self, flight_log: FlightLog, unchanged: int = 0) -> None:
        """Insert or replace. The first `unchanged` waypoints are known to be stored already."""
        flight = flight_log.flight.id
        with self.transaction():
            self._run(
                "INSERT INTO flights VALUES (?, ?, ?) "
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

    def add_alerts(self, flight: str, alerts: Iterable[Alert]) -> None:
        """Number them after those already here."""
        with self.transaction():
            flight_log = self.log(flight, limit=0)
            aircraft = flight_log.flight.aircraft if flight_log else ""
            for number, alert in enumerate(alerts, self.last_number() + 1):
                self.add_numbered(
                    AlertMessage.of(alert, aircraft=aircraft, flight=flight, run=flight, number=number)
                )

    def add_numbered(self, message: AlertMessage) -> None:
        """Keep an alert once, however often it is offered."""
        time_ns = int(message.time_ns) if fits_64_bits(message.time_ns) else 0
        with self.transaction():
            if not self._run("SELECT 1 FROM flights WHERE id = ?", message.flight):
                # Alerts overtake their log, and no report may leave them out for want of it.
                self.save_log(_stand_in_log(message))
            self._run(
                "INSERT INTO alerts VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING",
                *(message.run, message.number, message.aircraft, message.flight, int(message.finding)),
                *(message.event, time_ns, pack(message.alert)),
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
                self._run("INSERT INTO views VALUES (?, ?)", sighting.view, sighting.data)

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
            self._run("DELETE FROM views WHERE rowid = (SELECT min(rowid) FROM views)")
            return bool(self._run("SELECT changes()")[0][0])

    def shrink(self) -> None:
        with self._turn, disk_errors(self.directory):
            self._database.executescript("PRAGMA incremental_vacuum")

    def _has_view(self, view: str) -> bool:
        return bool(self._run("SELECT 1 FROM views WHERE id = ?", view))

    def _alerts(self, condition: str, *values: object) -> list[AlertMessage]:
        rows = self._run(f"SELECT alert, id, aircraft, flight, run FROM alerts WHERE {condition}", *values)
        return [
            AlertMessage.of(
                self._decode(alert, Alert), number=number, aircraft=aircraft, flight=flight, run=run
            )
            for alert, number, aircraft, flight, run in rows
        ]

    def _run(self, statement: str, *values: object) -> list[Any]:
        with self._turn, disk_errors(self.directory):
            return self._database.execute(statement, values).fetchall()

    def _decode(self, data: bytes, kind: type[Record]) -> Record:
        try:
            return msgspec.msgpack.decode(data, type=kind)
        except (ValueError, TypeError) as error:
            raise DiskError(f"{self.directory}: damaged store: {error}", "damaged") from None


def _stand_in_log(alert: AlertMessage) -> FlightLog:
    flight = Flight(
        id=alert.flight, aircraft=alert.aircraft, source=alert.origin, started_ns=alert.time_ns, settings={}
    )
    return FlightLog(flight=flight, last_seen_ns=alert.time_ns, frames=0, scale=None, path=[], outages=[])
