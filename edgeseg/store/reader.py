"""The questions that a store answers."""

import contextlib
import logging
import sqlite3
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TypeVar

import msgspec
from msgspec import structs

from edgeseg.records.calibration import Calibration
from edgeseg.records.finding import Alert, Hotspot
from edgeseg.records.flight import (
    LOG,
    Cursor,
    Entry,
    Evidence,
    Finding,
    FlightLog,
    Review,
    Sighting,
    Waypoint,
)
from edgeseg.records.messages import AlertMessage
from edgeseg.records.packing import MalformedError
from edgeseg.records.view import unpack_view
from edgeseg.store.database import DiskError, disk_errors

log = logging.getLogger(__name__)

Record = TypeVar("Record")
_CALIBRATION: Any = Calibration | None


class Reader:
    """The reading half of a Store."""

    def __init__(self, directory: Path, connection: sqlite3.Connection) -> None:
        self.directory, self._database = directory, connection
        self._turn = threading.RLock()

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

    def flights(self) -> list[FlightLog]:
        """In the order that they were first stored, which a jump of the clock does not upset."""
        with self.transaction():
            ids = self._run("SELECT id FROM flights ORDER BY position")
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
            SELECT id, {LOG}, version, position AS age FROM flights UNION ALL
            SELECT flight, finding, view, position FROM evidence LEFT JOIN flights ON id = flight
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

    def _alerts(self, condition: str, *values: object) -> list[AlertMessage]:
        columns = "alert, calibration, id, aircraft, flight, run"
        return [
            AlertMessage.of(
                self._decode(alert, Alert),
                calibration=self._decode(calibration, _CALIBRATION),
                number=number,
                aircraft=aircraft,
                flight=flight,
                run=run,
            )
            for alert, calibration, number, aircraft, flight, run in self._run(
                f"SELECT {columns} FROM alerts WHERE {condition}", *values
            )
        ]

    def _run(self, statement: str, *values: object) -> list[Any]:
        with self._turn, disk_errors(self.directory):
            return self._database.execute(statement, values).fetchall()

    def _decode(self, data: bytes, kind: type[Record]) -> Record:
        try:
            return msgspec.msgpack.decode(data, type=kind)
        except (ValueError, TypeError) as error:
            raise DiskError(f"{self.directory}: damaged store: {error}", "damaged") from None
