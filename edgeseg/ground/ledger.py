"""The station's flights and findings: in memory for the page, and soon after in its store."""

import asyncio
import logging
from collections.abc import Iterator

from msgspec import structs

from edgeseg.records.flight import LOG, Finding, Review
from edgeseg.records.messages import AlertMessage, EvidenceMessage, LogMessage
from edgeseg.store import Store, StoreError

log = logging.getLogger(__name__)

Key = tuple[str, int]
"""A flight, and a finding's number or LOG."""

RETRY_S = 2.0
MOST_PICTURES_WAITING = 32


class Ledger:
    """A failing disk hides no alert from the operator: it is shown at once, and stored when it can be."""

    def __init__(self, store: Store) -> None:
        self.store = store
        self.problem = ""
        """Why the store is behind."""
        self.revision = 0
        self.logs = {flight_log.flight.id: flight_log for flight_log in store.flights()}
        self.findings = {(finding.flight, finding.latest.finding): finding for finding in store.findings()}
        self.aircraft = {flight: flight_log.flight.aircraft for flight, flight_log in self.logs.items()}
        """Whose each flight is. Alerts overtake their log."""
        self._views = {key: finding.view for key, finding in self.findings.items()}
        self._changed_at = dict.fromkeys([*((flight, LOG) for flight in self.logs), *self.findings], 0)
        self._alerts: list[AlertMessage] = []
        self._logs: dict[str, LogMessage] = {}
        self._pictures: dict[Key, EvidenceMessage] = {}
        self._writing = asyncio.Lock()
        self._work = asyncio.Event()

    def changed_since(self, revision: int) -> Iterator[Key]:
        """The latest change first. From revision -1, everything."""
        for key, changed_at in reversed(self._changed_at.items()):
            if changed_at <= revision:
                return
            yield key

    async def keep(self, message: AlertMessage | LogMessage | EvidenceMessage) -> None:
        if isinstance(message, AlertMessage):
            self._alerts.append(message)
            self.aircraft.setdefault(message.flight, message.aircraft)
            self._show_alert(message)
        elif isinstance(message, LogMessage):
            self._logs[message.flight] = message
            self.logs[message.flight] = message.log
            self._note_change((message.flight, LOG))
        else:
            if len(self._pictures) >= MOST_PICTURES_WAITING and not self.problem:
                await self.flush()
            # A picture that finds no room is still missing at the next start, and is fetched again then.
            if len(self._pictures) < MOST_PICTURES_WAITING or not self.problem:
                self._pictures[message.flight, message.finding] = message
        self._work.set()

    async def review(self, key: Key, **changes: str) -> Finding:
        """Returns once the review is on the disk."""
        async with self._writing:
            review: Review = structs.replace(self.findings[key].review, **changes)
            await asyncio.to_thread(self.store.save_review, *key, review)
            self._show(key, structs.replace(self.findings[key], review=review))
            return self.findings[key]

    async def write_forever(self) -> None:
        while await self._work.wait():
            self._work.clear()
            await self.flush()
            if self.problem:
                await asyncio.sleep(RETRY_S)
                self._work.set()

    async def flush(self) -> None:
        """Store all that waits, or else set `problem`. Alerts never wait for a picture's space."""
        async with self._writing:
            try:
                await self._write_alerts_and_logs()
                await self._write_pictures()
            except StoreError as error:
                if not self.problem:
                    log.error("The station cannot store findings: %s", error)
                self.problem = str(error)
            else:
                self.problem = ""

    async def _write_alerts_and_logs(self) -> None:
        alerts, logs = list(self._alerts), list(self._logs.values())

        def write() -> None:
            with self.store.transaction():
                for flight_log in logs:
                    self.store.keep(flight_log)
                for alert in alerts:
                    self.store.keep(alert)

        await asyncio.to_thread(write)
        del self._alerts[: len(alerts)]
        self._logs = {flight: newer for flight, newer in self._logs.items() if newer not in logs}

    async def _write_pictures(self) -> None:
        def write(message: EvidenceMessage) -> str | None:
            self.store.keep(message)
            sighting = self.store.sighting(message.flight, message.finding)
            return sighting.view if sighting else None

        for key, message in list(self._pictures.items()):
            view = self._views[key] = await asyncio.to_thread(write, message)
            if self._pictures[key] is message:
                del self._pictures[key]
            if key in self.findings:
                self._show(key, structs.replace(self.findings[key], view=view, has_evidence=bool(view)))

    def _show_alert(self, message: AlertMessage) -> None:
        key = message.flight, message.finding
        if key in self.findings:
            self._show(key, structs.replace(self.findings[key], latest=message.alert))
            return
        view = self._views.get(key)
        finding = Finding(
            flight=message.flight,
            raised_ns=message.time_ns,
            latest=message.alert,
            review=Review(),
            has_evidence=bool(view),
            view=view,
        )
        self._show(key, finding)

    def _show(self, key: Key, finding: Finding) -> None:
        self.findings[key] = finding
        self._note_change(key)

    def _note_change(self, key: Key) -> None:
        self.revision += 1
        self._changed_at.pop(key, None)
        self._changed_at[key] = self.revision
