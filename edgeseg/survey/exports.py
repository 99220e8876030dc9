"""Findings for spreadsheets and maps. Notes and file names stay text in each."""

import csv
import html
import io
import re
from collections.abc import Collection
from typing import Any
from xml.etree import ElementTree

import msgspec

from edgeseg.records.pose import Position
from edgeseg.records.words import utc
from edgeseg.store import Store
from edgeseg.survey.entries import Entry, read_entries

GRADE_COLUMNS = ("peak_c", "at_least", "reference", "reference_c", "delta_k", "rule")
PLACE_COLUMNS = ("latitude", "longitude", "height_m", "radius_m")
COLUMNS = (
    *("finding", "severity", *GRADE_COLUMNS, "score", "time_utc", *PLACE_COLUMNS, "located_by"),
    *("source", "x", "y", "width", "height", "aircraft", "flight", "verdict", "note"),
)
CONTROL_CHARACTERS = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
# A reader that splits on semicolons or tabs starts a new cell in the middle of ours.
FORMULA_START = re.compile(r"(^|[;\t\r\n])(?=[ \"]*[-=+@])")


def to_csv(store: Store, flights: Collection[str] | None = None) -> str:
    text = io.StringIO()
    table = csv.DictWriter(text, COLUMNS)
    table.writeheader()
    for entry in read_entries(store, flights)[1]:
        facts = _facts(entry).items()
        table.writerow({key: _as_text(value) if isinstance(value, str) else value for key, value in facts})
    return text.getvalue()


def to_geojson(store: Store, flights: Collection[str] | None = None) -> str:
    """A finding with no position has a null geometry, so that it is listed but not drawn."""
    features = [
        {"type": "Feature", "geometry": _point(entry.alert.position), "properties": _facts(entry)}
        for entry in read_entries(store, flights)[1]
    ]
    return msgspec.json.encode({"type": "FeatureCollection", "features": features}).decode()


def to_kml(store: Store, flights: Collection[str] | None = None) -> str:
    logs, entries = read_entries(store, flights)
    root = ElementTree.Element("kml", xmlns="http://www.opengis.net/kml/2.2")
    document = ElementTree.SubElement(root, "Document")

    def placemark(name: str, lines: list[str], shape: str, places: list[tuple[float, float]]) -> None:
        mark = ElementTree.SubElement(document, "Placemark")
        ElementTree.SubElement(mark, "name").text = name
        # Viewers show a description as HTML, so it is escaped once for them and once more for XML.
        description = "<br>".join(map(html.escape, lines))
        ElementTree.SubElement(mark, "description").text = CONTROL_CHARACTERS.sub("", description)
        if places:
            coordinates = ElementTree.SubElement(ElementTree.SubElement(mark, shape), "coordinates")
            coordinates.text = " ".join(f"{longitude:.7f},{latitude:.7f}" for latitude, longitude in places)

    for entry in entries:
        lines = [f"{key}: {value}" for key, value in _facts(entry).items() if value not in (None, "")]
        places = [(place.latitude, place.longitude)] if (place := entry.alert.position) else []
        placemark(
            f"{entry.label} {'dismissed' if entry.dismissed else entry.severity}", lines, "Point", places
        )
    for label, log in logs.items():
        if len(log.path) > 1:
            places = [(point.latitude, point.longitude) for point in log.path]
            placemark(f"Flight {label}", [log.flight.aircraft, log.flight.source], "LineString", places)
    return ElementTree.tostring(root, encoding="UTF-8", xml_declaration=True).decode()  # type: ignore[no-any-return]


EXPORTS = {
    "findings.csv": (to_csv, "text/csv", "utf-8-sig"),  # Excel needs the byte-order mark.
    "findings.geojson": (to_geojson, "application/geo+json", "utf-8"),
    "findings.kml": (to_kml, "application/vnd.google-earth.kml+xml", "utf-8"),
}
"""For each file name: what writes it, its media type and its encoding."""


def _as_text(cell: str) -> str:
    return FORMULA_START.sub(r"\1'", CONTROL_CHARACTERS.sub("", cell))


def _point(position: Position | None) -> dict[str, Any] | None:
    if position is None:
        return None
    return {"type": "Point", "coordinates": [round(position.longitude, 7), round(position.latitude, 7)]}


def _facts(entry: Entry) -> dict[str, Any]:
    alert, review = entry.alert, entry.finding.review
    facts = {
        "finding": entry.label,
        "severity": entry.severity,
        **{name: getattr(alert.grade, name, None) for name in GRADE_COLUMNS},
        "score": alert.score,
        "time_utc": utc(entry.finding.raised_ns) or None,
        **{name: getattr(alert.position, name, None) for name in PLACE_COLUMNS},
        "located_by": alert.position.method if alert.position else None,
        "source": entry.origin,
        **{name: getattr(alert, name) for name in ("x", "y", "width", "height")},
        "aircraft": entry.log.flight.aircraft,
        "flight": entry.log.flight.id,
        "verdict": review.verdict,
        "note": review.note,
    }
    digits = {"latitude": 7, "longitude": 7}
    return {
        key: round(value, digits.get(key, 2)) if isinstance(value, float) else value
        for key, value in facts.items()
    }
