"""The findings of a store, named and ordered as every report and export lists them."""

from collections.abc import Collection
from dataclasses import dataclass

from edgeseg.records.finding import SEVERITIES, Alert
from edgeseg.records.flight import Finding, FlightLog
from edgeseg.store import Store


@dataclass(frozen=True)
class Entry:
    label: str
    """F2-7 is finding 7 of the store's second flight."""
    log: FlightLog
    finding: Finding

    @property
    def alert(self) -> Alert:
        return self.finding.latest

    @property
    def severity(self) -> str:
        return self.alert.grade.severity if self.alert.grade else "ungraded"

    @property
    def dismissed(self) -> bool:
        return self.finding.review.verdict == "dismissed"

    @property
    def origin(self) -> str:
        return self.alert.origin or self.log.flight.source


def read_entries(
    store: Store, flights: Collection[str] | None = None
) -> tuple[dict[str, FlightLog], list[Entry]]:
    """The chosen flights by label, and their findings: the worst first, the dismissed last.

    Flights are numbered through the whole store, so a finding has the same label in every report of it.
    """
    with store.transaction():
        logs = {
            f"F{number}": log
            for number, log in enumerate(store.flights(), 1)
            if flights is None or log.flight.id in flights
        }
        entries = [
            Entry(f"{label}-{finding.latest.finding}", log, finding)
            for label, log in logs.items()
            for finding in store.findings(log.flight.id)
        ]
    return logs, sorted(entries, key=_urgency)


def _urgency(entry: Entry) -> tuple[bool, int, float]:
    grade = entry.alert.grade
    if grade is None:
        return entry.dismissed, 1, -entry.alert.score
    return entry.dismissed, -SEVERITIES.index(grade.severity), -grade.peak_c
