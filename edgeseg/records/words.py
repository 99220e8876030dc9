"""Findings in words, the same in the terminal and in a report."""

import os
from datetime import datetime, timezone
from pathlib import Path

from edgeseg.records.finding import Alert, Grade
from edgeseg.records.pose import Position


def describe_alert(alert: Alert) -> str:
    grade = alert.grade
    facts = (
        [f"score {alert.score:.2f}"]
        if grade is None
        else [grade.severity, describe_peak(grade), describe_rise(grade)]
    )
    facts.append(f"pixel {alert.x},{alert.y}")
    facts.append(describe_position(alert.position) if alert.position else "")
    return f"finding {alert.finding} {alert.event}: {'; '.join(filter(None, facts))}"


def describe_peak(grade: Grade) -> str:
    return f"{'at least ' * grade.at_least}{grade.peak_c:.1f} °C"


def describe_rise(grade: Grade) -> str:
    return (
        ""
        if grade.delta_k is None
        else f"{'at least ' * grade.at_least}{grade.delta_k:.1f} K over {grade.reference}"
    )


def describe_position(position: Position) -> str:
    place = f"{position.latitude:.6f}, {position.longitude:.6f}"
    if position.method == "aircraft":
        return f"seen from {place}"
    return place if position.radius_m is None else f"{place} ± {position.radius_m:.0f} m"


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'s' * (count != 1)}"


def printable(text: str) -> str:
    """Names come from files and the network, and must not steer a terminal or forge a line of a log."""
    return "".join(letter if letter.isprintable() else "?" for letter in text)


def as_utf8(name: str | Path) -> str:
    """A file name in another encoding would fail in every message and report that carries it."""
    return os.fsencode(name).decode(errors="replace")


def utc(time_ns: int) -> str:
    """Empty for an unknown time."""
    return f"{datetime.fromtimestamp(time_ns // 10**9, timezone.utc):%Y-%m-%d %H:%M:%S}" if time_ns else ""
