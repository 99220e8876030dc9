"""A store that the first release wrote opens whole in every later one."""

import contextlib
import sqlite3
from pathlib import Path

import numpy as np
import pytest
from msgspec import structs

from edgeseg.records.calibration import Linear, Planck
from edgeseg.records.finding import Alert, Grade, Hotspot
from edgeseg.records.flight import Evidence, Flight, FlightLog, Outage, Review, Waypoint
from edgeseg.records.frame import Frame
from edgeseg.records.pose import Pose, Position
from edgeseg.store import Store
from tests.link.aircraft import Aircraft

LINEAR = Linear(0.01, ceiling=65_535)
PLANCK = Planck(r=1.6e6, b=1500, f=1, gain=1.05, offset=-7000, emissivity=0.95, distance_m=12, reflected_c=20)
POSE = Pose(latitude=46.8, longitude=2.4, height_m=30, yaw_deg=90, pitch_deg=-20, fov_deg=40, range_m=12)
GRADE = Grade(
    peak_c=81.5,
    at_least=True,
    reference="like parts",
    reference_c=31.0,
    delta_k=50.5,
    severity="critical",
    rule="over 15 K",
)
LOG = FlightLog(
    flight=Flight(id="f", aircraft="kestrel", source="pylône", started_ns=1, settings={"link": {"m": 2}}),
    last_seen_ns=9,
    frames=5,
    scale="0.01 K a count",
    path=[Waypoint(2, 46.8, 2.4, 30.0), Waypoint(3, 46.9, 2.5, None)],
    outages=[Outage(4, 5, "unplugged")],
)
PLACE = Position(latitude=46.81, longitude=2.41, height_m=18, radius_m=3, method="triangulated")
RAISED = Alert(event="raised", finding=1, x=3, y=1, width=5, height=2, score=0.9, time_ns=6, origin="pylône")
ALERTS = [
    (RAISED, LINEAR),
    (structs.replace(RAISED, event="closed", grade=GRADE, position=PLACE, time_ns=7), LINEAR),
    (structs.replace(RAISED, event="closed", finding=2), PLANCK),
    (structs.replace(RAISED, finding=3), None),
]
REVIEW = Review("confirmed", "loose clamp")
RAMP = np.arange(10).reshape(2, 5)
EVIDENCE = {
    finding: Evidence(
        Frame(pixels, 0.5, 6, calibration, POSE, "pylône", still=finding == 2),
        RAMP > 6,
        Hotspot(x=3, y=1, box=(2, 0, 5, 2), score=0.9, grade=GRADE, finding=finding, best_view=True),
    )
    for finding, pixels, calibration in (
        (1, (35_000 - 700 * RAMP).astype(np.uint16), LINEAR),
        (2, (20_000 + RAMP / 4).astype(np.float32), PLANCK),
        (3, (25 * RAMP).astype(np.uint8), None),
    )
}


def write(store):
    """What format-1.sql holds."""
    store.save_log(LOG)
    for alert, calibration in ALERTS:
        store.add_alerts("f", [alert], calibration)
    for evidence in EVIDENCE.values():
        store.save_evidence("f", evidence)
    store.save_review("f", 1, REVIEW)


@pytest.fixture(params=["format 1", "today's"])
def folder(tmp_path, request):
    if request.param == "format 1":
        with contextlib.closing(sqlite3.connect(tmp_path / "store.sqlite")) as database:
            database.executescript(Path(__file__).with_name("format-1.sql").read_text(encoding="utf-8"))
    else:
        with Store(tmp_path) as store:
            write(store)
    return tmp_path


def test_everything_reads_back(folder):
    with Store.read(folder) as store:
        assert store.flights() == [LOG]
        assert [(message.alert, message.calibration) for message in store.alerts()] == ALERTS
        assert [(finding.latest, finding.review) for finding in store.findings()] == [
            (ALERTS[1][0], REVIEW),
            (ALERTS[2][0], Review()),
            (ALERTS[3][0], Review()),
        ]
        for finding, saved in EVIDENCE.items():
            read = store.evidence("f", finding)
            assert read.hotspot == saved.hotspot
            assert structs.astuple(read.frame)[1:] == structs.astuple(saved.frame)[1:]
            assert read.frame.pixels.dtype == saved.frame.pixels.dtype
            assert np.array_equal(read.frame.pixels, saved.frame.pixels)
            assert np.array_equal(read.mask, saved.mask)


def test_the_next_flight_goes_on_in_it(folder):
    with Aircraft(folder) as aircraft:
        aircraft.find()
    with Store.read(folder) as store:
        assert [log.flight.id for log in store.flights()] == ["f", aircraft.id]
        assert [(message.number, message.flight, message.event) for message in store.alerts(after=4)] == [
            (5, "f", "closed"),
            (6, aircraft.id, "raised"),
            (7, aircraft.id, "closed"),
        ]
