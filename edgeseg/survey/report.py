"""The report that ends an inspection: one HTML file that needs nothing else."""

import base64
import tempfile
from collections import Counter
from collections.abc import Collection, Iterator
from importlib.metadata import version
from pathlib import Path
from typing import Any

import jinja2
import msgspec

from edgeseg.records import words
from edgeseg.records.finding import SEVERITIES
from edgeseg.records.flight import Evidence, FlightLog
from edgeseg.settings.survey import SurveySettings
from edgeseg.store import Store
from edgeseg.survey import maps
from edgeseg.survey.entries import Entry, read_entries
from edgeseg.survey.evidence import evidence_jpeg
from edgeseg.survey.exports import EXPORTS

REPORT = "report.html"
REPORT_FILES = (REPORT, *EXPORTS)

TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("edgeseg.survey"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
TEMPLATES.filters.update(
    utc=words.utc, peak=words.describe_peak, rise=words.describe_rise, place=words.describe_position
)


def write_report(
    store: Store, folder: Path, survey: SurveySettings | None = None, flights: Collection[str] | None = None
) -> Path:
    """Write the report and the three exports into a folder, and return the report's path."""
    # All four show the same moment of a store in use, and half a report never passes for a whole one.
    with store.transaction(), tempfile.TemporaryDirectory(prefix=".draft-", dir=folder) as draft:
        for name, (to_text, _, encoding) in EXPORTS.items():
            Path(draft, name).write_bytes(to_text(store, flights).encode(encoding))
        with Path(draft, REPORT).open("w", encoding="utf-8") as page:
            page.writelines(_render(store, survey, flights))
        for name in REPORT_FILES:
            Path(draft, name).replace(folder / name)
    return folder / REPORT


def render_html(
    store: Store, survey: SurveySettings | None = None, flights: Collection[str] | None = None
) -> str:
    """Whatever `survey` leaves empty is taken from the settings that the flights were flown with."""
    return "".join(_render(store, survey, flights))


def _render(store: Store, survey: SurveySettings | None, flights: Collection[str] | None) -> Iterator[str]:
    labelled, entries = read_entries(store, flights)
    logs = list(labelled.values())
    standing = [entry for entry in entries if not entry.dismissed]
    times = [time_ns for log in logs for time_ns in (log.flight.started_ns, log.last_seen_ns) if time_ns]
    remarks = dict.fromkeys(text for log in logs for text in _notices(log))

    def evidence(entry: Entry) -> Evidence | None:
        return store.evidence(entry.log.flight.id, entry.alert.finding)

    return TEMPLATES.get_template("report.html").generate(
        survey={
            name: given or ", ".join(_in_force(logs, "survey", name))
            for name, given in msgspec.structs.asdict(survey or SurveySettings()).items()
        },
        in_force=lambda section, name: _in_force(logs, section, name),
        period=(min(times), max(times)) if times else None,
        logs=logs,
        labelled=labelled,
        scales=list(dict.fromkeys(log.scale for log in logs if log.scale)),
        notices=_notices,
        remarks={text: number for number, text in enumerate(remarks, 1)},
        entries=entries,
        standing=standing,
        severities=[*reversed(SEVERITIES), "ungraded"],
        tally=Counter(entry.severity for entry in standing),
        found=Counter(entry.log.flight.id for entry in standing),
        maps=maps.draw_maps(labelled, entries),
        map_size=(maps.WIDTH, maps.HEIGHT),
        evidence=evidence,
        picture=lambda view: base64.b64encode(evidence_jpeg(view)).decode(),
        version=version("edgeseg"),
    )


def _notices(log: FlightLog) -> list[str]:
    return list(log.flight.settings.get("scan", {}).get("notices", ()))


def _in_force(logs: list[FlightLog], section: str, name: str) -> list[Any]:
    """The different values that one setting had over the flights."""
    values = (log.flight.settings.get(section, {}).get(name) for log in logs)
    return list(dict.fromkeys(value for value in values if value not in (None, "")))
