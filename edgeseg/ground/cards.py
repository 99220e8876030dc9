"""Findings and flights as the page shows them, in the same words as the report."""

from typing import Any
from urllib.parse import quote

from edgeseg.records.finding import Alert, Hotspot
from edgeseg.records.flight import Finding, FlightLog
from edgeseg.records.words import describe_peak, describe_position, describe_rise

Card = dict[str, Any]


def reading(spot: Alert | Hotspot) -> Card:
    """Without a calibration there is only a score, never degrees."""
    if spot.grade is None:
        return {"severity": "ungraded", "peak": f"score {spot.score:.2f}"}
    return {"severity": spot.grade.severity, "peak": describe_peak(spot.grade)}


def finding_card(finding: Finding, aircraft: str) -> Card:
    alert, grade = finding.latest, finding.latest.grade
    key = f"{quote(finding.flight, safe='')}/{alert.finding}"
    return {
        "key": key,
        "flight": finding.flight,
        "aircraft": aircraft,
        "number": alert.finding,
        "raised_ms": finding.raised_ns // 10**6,
        **reading(alert),
        "score": alert.score,
        "rise": grade and describe_rise(grade),
        "reference": grade and grade.reference_c is not None and f"{grade.reference_c:.1f} °C",
        "rule": grade and grade.rule,
        "position": alert.position,
        "place": alert.position and describe_position(alert.position),
        "picture": finding.view and f"findings/{key}/picture.jpg?view={quote(finding.view)}",
        "verdict": finding.review.verdict,
        "note": finding.review.note,
    }


def flight_card(flight_log: FlightLog, path_from: int) -> Card:
    """With the path from waypoint `path_from` on."""
    flight = flight_log.flight
    return {
        "id": flight.id,
        "aircraft": flight.aircraft,
        "started_ms": flight.started_ns // 10**6,
        "path_from": path_from,
        "path": [(round(at.latitude, 7), round(at.longitude, 7)) for at in flight_log.path[path_from:]],
    }
