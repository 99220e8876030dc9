import base64
import csv
import io
import json
import re
from html.parser import HTMLParser
from xml.etree import ElementTree

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edgeseg import Frame, Linear
from edgeseg.records.finding import Alert, Grade, Hotspot
from edgeseg.records.flight import Evidence, Flight, FlightLog, Outage, Review, Waypoint
from edgeseg.records.geometry import moved
from edgeseg.records.pose import Position
from edgeseg.store import Store
from edgeseg.survey.entries import read_entries
from edgeseg.survey.evidence import evidence_jpeg
from edgeseg.survey.exports import to_csv, to_geojson, to_kml
from edgeseg.survey.maps import draw_maps
from edgeseg.survey.report import render_html, write_report
from tests.scenes import hot_joint
from tests.support import assert_refused, edgeseg

NOON_NS = 1_780_315_200 * 10**9
HOSTILE = '=HYPERLINK("x")<script>alert(1)</script> & ]]> \x07\n;@SUM(1)'
KML = "{http://www.opengis.net/kml/2.2}"


def add_flight(store, name="a", place=(-12.0, -77.0), text="line 7"):
    """An ungraded finding, a critical one 100 m east of a minor one, and a camera outage."""
    flight = Flight(
        id=name, aircraft=text, source=text, started_ns=NOON_NS, settings={"survey": {"site": text}}
    )
    path = [
        Waypoint(NOON_NS + east_m * 10**9, *moved(*place, east_m, -20), 30.0) for east_m in range(0, 101, 4)
    ]
    outages = [Outage(NOON_NS + 10**10, NOON_NS + 2 * 10**10, text)]
    store.save_log(
        FlightLog(
            flight=flight, last_seen_ns=NOON_NS + 10**11, frames=900, scale="K", path=path, outages=outages
        )
    )

    def alert(finding, severity=None, peak_c=0.0, east_m=0):
        latitude, longitude = moved(*place, east_m, 0)
        grade = severity and Grade(
            peak_c=peak_c,
            at_least=peak_c > 60,
            reference="like parts",
            reference_c=-5.0,
            delta_k=peak_c + 5,
            severity=severity,
            rule=text,
        )
        position = severity and Position(
            latitude=latitude, longitude=longitude, radius_m=3.0, method="triangulated"
        )
        where = {"x": 80, "y": 60, "width": 160, "height": 120, "time_ns": NOON_NS}
        return Alert(event="raised", finding=finding, score=0.9, grade=grade, position=position, **where)

    store.add_alerts(name, [alert(1), alert(2, "minor", -2.0), alert(3, "critical", 65.0, 100)])
    hotspot = Hotspot(x=80, y=60, box=(76, 56, 85, 65), score=0.9, finding=3)
    store.save_evidence(
        name, Evidence(Frame(hot_joint(), calibration=Linear(0.01)), hot_joint() > 28000, hotspot)
    )
    store.save_review(name, 3, Review("confirmed", text))


@pytest.fixture
def store(tmp_path):
    with Store(tmp_path / "store") as store:
        yield store


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.links, self.text = set(), [], ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.links += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.text += data


def test_the_report_holds_findings_pictures_and_what_was_not_seen(store):
    add_flight(store)
    page = Page(render_html(store))
    assert re.findall(r"Finding (F\S+)", page.text) == ["F1-3", "F1-2", "F1-1"]
    assert "at least 65.0 °C" in page.text and "at least 70.0 K over like parts" in page.text
    assert "Not seen from 2026-06-01 12:00:10 to 2026-06-01 12:00:20 UTC: line 7" in page.text
    assert "°C" not in page.text.partition("Finding F1-1")[2]
    (picture,) = [link for link in page.links if not link.startswith("#")]
    jpeg = base64.b64decode(picture.removeprefix("data:image/jpeg;base64,"))
    grey = cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_GRAYSCALE)
    assert grey[242, 322] > 200 > grey[100, 322] > grey[100, 100]


def test_a_spot_that_fills_the_picture_has_its_peak_ringed():
    hotspot = Hotspot(x=40, y=30, box=(0, 0, 160, 120), score=0.9)
    jpeg = evidence_jpeg(Evidence(Frame(hot_joint()), hot_joint() > 0, hotspot))
    green = cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_COLOR)[..., 1]
    assert green[122, 162 + 11] > 180 > green[122, 162]


def test_an_empty_store_does_not_read_as_no_fault(store):
    assert "Nothing was seen" in render_html(store)


def test_a_dismissed_finding_is_listed_last_and_not_counted(store):
    add_flight(store)
    store.save_review("a", 3, Review("dismissed"))
    assert [row["finding"] for row in csv.DictReader(io.StringIO(to_csv(store)))] == ["F1-2", "F1-1", "F1-3"]
    assert "<b>0</b>critical" in render_html(store)


def test_exports_agree_on_values_and_places(store):
    add_flight(store)
    rows = list(csv.DictReader(io.StringIO(to_csv(store))))
    assert [row["peak_c"] for row in rows] == ["65.0", "-2.0", ""] and rows[1]["latitude"] == "-12.0"
    features = json.loads(to_geojson(store))["features"]
    assert [feature["geometry"] for feature in features[1:]] == [
        {"type": "Point", "coordinates": [-77, -12]},
        None,
    ]
    points = ElementTree.fromstring(to_kml(store).encode()).findall(f".//{KML}Point/{KML}coordinates")
    assert points[1].text == "-77.0000000,-12.0000000" and len(points) == 2


def test_the_map_is_to_scale_and_far_sites_get_their_own(store):
    add_flight(store)
    add_flight(store, "b", place=(48.0, 179.9995))
    drawn = draw_maps(*read_entries(store))
    assert len(drawn) == 2
    for site in drawn:
        west, east = site.markers
        assert (east.x - west.x) / site.bar_length * site.bar_m == pytest.approx(100, rel=0.01)
        assert site.paths[0][0][1] > west.y


def test_the_map_marks_what_was_flown_blind_and_labels_neighbours(store):
    add_flight(store)
    add_flight(store, "b")
    (site,) = draw_maps(*read_entries(store))
    assert site.unseen[0] == site.paths[0][2:6]  # From second 8 to second 20.
    assert len({(marker.x, marker.label_y) for marker in site.markers if marker.label_y}) == 4


def test_a_finding_keeps_its_label_in_a_report_of_fewer_flights(store):
    add_flight(store)
    add_flight(store, "b")
    assert re.findall(r"Finding (F\S+)", render_html(store, flights=["b"])) == ["F2-3", "F2-2", "F2-1"]
    assert "\nF2-3," in to_csv(store, ["b"]) and "Flight F2" in to_kml(store, ["b"])


def test_a_report_that_fails_leaves_no_half(store, tmp_path, monkeypatch):
    add_flight(store)
    (out := tmp_path / "out").mkdir()
    monkeypatch.setattr(store, "evidence", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        write_report(store, out)
    assert not list(out.iterdir())


@given(
    text=st.just(HOSTILE)
    | st.text("=+-@<>&\"';,\t\r\n\x00 é1", min_size=1).map(lambda text: text + "<script>")
)
def test_users_text_stays_text(tmp_path_factory, text):
    with Store(tmp_path_factory.mktemp("store")) as store:
        add_flight(store, text=text)
        assert "script" not in Page(render_html(store)).tags
        assert json.loads(to_geojson(store))["features"][0]["properties"]["note"] == text
        for description in ElementTree.fromstring(to_kml(store).encode()).iter(f"{KML}description"):
            assert Page(description.text).tags == {"br"}
        row = next(csv.DictReader(io.StringIO(to_csv(store), newline="")))
    for column in ("note", "source", "aircraft", "rule"):
        assert row[column].replace("'", "") == re.sub("['\x00\x07]", "", text)
        assert not any(
            cell.lstrip(' "').startswith(tuple("=+-@")) for cell in re.split(r"[;\t\r\n]", row[column])
        )


@pytest.mark.slow
def test_the_command_reports_chosen_flights_and_overwrites_nothing(store, tmp_path):
    add_flight(store)
    add_flight(store, "b", text="línea 9")
    command = ("report", store.directory, "--out", tmp_path / "out", "--client", "Grid Co")
    assert edgeseg(*command, "--flight", "last").returncode == 0
    page = (tmp_path / "out/report.html").read_text("utf-8")
    assert "línea 9 · Grid Co" in page and "line 7" not in page
    assert_refused(edgeseg(*command), "--overwrite")
    assert_refused(edgeseg(*command, "--flight", "c"), "no flight 'c'")
    assert_refused(edgeseg("report", tmp_path / "absent"), "absent")
