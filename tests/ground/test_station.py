"""The station as a browser meets it, without one."""

import json

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from websockets.exceptions import ConnectionClosed

from edgeseg import pictures
from edgeseg.ground import aircraft as aircraft_module
from edgeseg.ground import ledger
from edgeseg.ground.close_up import close_up_jpeg
from edgeseg.link.keys import make_keys
from edgeseg.records.finding import Hotspot
from edgeseg.records.flight import Evidence
from edgeseg.records.frame import Frame
from edgeseg.store import DiskError, Store
from tests.ground.support import Aircraft, alert, ask, fill, listen, serving, snapshot
from tests.support import wait_until


def next_picture(socket, address=None):
    """The header of the next picture, after asking for one if an address is given."""
    if address:
        socket.send(json.dumps({"watch": address}))
    message = wait_until(lambda: isinstance(received := socket.recv(60), bytes) and received)
    return json.loads(message[4 : 4 + int.from_bytes(message[:4], "big")])


def with_pictures(url):
    return sorted(finding["number"] for finding in snapshot(url)["findings"] if finding["picture"])


def test_a_slow_browser_gets_the_newest_picture_and_holds_up_no_other(aircraft, tmp_path):
    with (
        serving(tmp_path, aircraft.address) as station,
        listen(station.url) as slow,
        listen(station.url) as quick,
    ):
        first = next_picture(slow, aircraft.address)["seq"]
        seen = [next_picture(quick, aircraft.address)["seq"] for _ in range(8)]
        assert seen == sorted(set(seen)) and seen[0] >= first
        assert next_picture(slow, aircraft.address)["seq"] >= seen[-1]


def test_the_aircraft_makes_previews_only_while_a_browser_watches(aircraft, tmp_path, monkeypatch):
    made, make = [], pictures.to_jpeg
    monkeypatch.setattr(pictures, "to_jpeg", lambda *what: made.append(aircraft.frames) or make(*what))
    monkeypatch.setattr(aircraft_module, "UNWATCHED_AFTER_S", 0.1)
    with serving(tmp_path, aircraft.address) as station, listen(station.url) as socket:
        wait_until(lambda: snapshot(station.url)["aircraft"][0]["status"] and aircraft.frames > 5)
        assert not made
        next_picture(socket, aircraft.address)
        wait_until(lambda: aircraft.frames > made[-1] + 10)


def test_a_picture_that_the_status_has_overtaken_is_as_old_as_the_frames_between(aircraft, tmp_path):
    aircraft.frames += 20_000
    with serving(tmp_path, aircraft.address) as station, listen(station.url) as socket:
        wait_until(lambda: snapshot(station.url)["aircraft"][0]["status"])
        assert next_picture(socket, aircraft.address)["age_s"] == pytest.approx(1000, rel=0.1)


def test_a_restart_fetches_what_was_missed_and_keeps_the_reviews(aircraft, tmp_path):
    aircraft.find(alert(1))
    with serving(tmp_path, aircraft.address) as station:
        wait_until(lambda: with_pictures(station.url) == [1])
        ask(station.url, "/findings/f1/1", "PATCH", {"note": "Seen"})
    aircraft.find(alert(1, "critical", event="updated"))
    aircraft.find(alert(2))
    with serving(tmp_path, aircraft.address, aircraft.address.removeprefix("tcp://")) as station:
        wait_until(lambda: with_pictures(station.url) == [1, 2])
        assert len(snapshot(station.url)["aircraft"]) == 1
    with Store.read(tmp_path) as store:
        assert [(kept.finding, kept.event) for kept in store.alerts()] == [
            (1, "raised"),
            (1, "updated"),
            (2, "raised"),
        ]
        assert store.findings()[0].review.note == "Seen"


def test_a_full_disk_is_shown_hides_no_finding_and_loses_none(aircraft, tmp_path, monkeypatch):
    def full(*_):
        raise DiskError("disk is full", "full")

    monkeypatch.setattr(ledger, "RETRY_S", 0.05)
    with serving(tmp_path, aircraft.address) as station:
        station.store.keep = station.store.save_review = full
        aircraft.find(alert())
        wait_until(lambda: (news := snapshot(station.url))["findings"] and "disk is full" in news["problem"])
        assert ask(station.url, "/findings/f1/1", "PATCH", {"note": "x"}).status == 507
        assert ask(station.url, "/export/report.html").status == 507

        del station.store.keep, station.store.save_review
        wait_until(lambda: with_pictures(station.url) == [1] and not snapshot(station.url)["problem"])
        assert b"84.25" in ask(station.url, "/export/findings.csv").body


def test_the_right_key_links_and_a_wrong_one_is_explained(tmp_path):
    for name in ("ours", "theirs"):
        make_keys(tmp_path / name)
    with Aircraft(tmp_path / "aircraft", keys=tmp_path / "ours") as aircraft:
        with serving(tmp_path, aircraft.address, keys=tmp_path / "ours") as station:
            wait_until(lambda: snapshot(station.url)["aircraft"][0]["link"] == "nothing found")
        with serving(tmp_path, aircraft.address, keys=tmp_path / "theirs") as station:
            wait_until(lambda: "key" in snapshot(station.url)["aircraft"][0]["link_detail"])


def test_the_publish_address_is_named_as_the_mistake(aircraft, tmp_path):
    with serving(tmp_path, aircraft.publish) as station:
        wait_until(lambda: "--link" in snapshot(station.url)["aircraft"][0]["link_detail"])


def test_bad_requests_change_nothing(tmp_path):
    fill(tmp_path, [alert()])
    with serving(tmp_path) as station:
        for body in [
            {"verdict": "maybe"},
            {"note": 5},
            {"notes": ""},
            {"note": "x" * 10_001},
            "",
            b'{"note":"\xff"}',
        ]:
            assert ask(station.url, "/findings/f1/1", "PATCH", body).status == 400
        assert ask(station.url, "/findings/f1/1", "PATCH", **{"Content-Length": "999999999"}).status == 413
        assert ask(station.url, "/findings/f1/2", "PATCH", {"note": "x"}).status == 404
        for nonsense in ["{", b"\0", '{"watch": 5}']:
            with listen(station.url) as socket, pytest.raises(ConnectionClosed, match="1003"):
                socket.send(nonsense)
                next_picture(socket)
        (finding,) = snapshot(station.url)["findings"]
        assert (finding["verdict"], finding["note"]) == ("unreviewed", "")


@pytest.mark.parametrize("name", ["report.html", "findings.csv", "findings.geojson", "findings.kml"])
def test_a_note_reaches_every_export(tmp_path, name):
    fill(tmp_path, [alert()])
    with serving(tmp_path) as station:
        ask(station.url, "/findings/f1/1", "PATCH", {"note": "Überhitzt 接头"})
        assert "Überhitzt 接头" in ask(station.url, f"/export/{name}").body.decode()
        assert "Überhitzt" not in ask(station.url, f"/export/{name}?flight=another").body.decode()


@given(st.integers(1, 700), st.integers(1, 700), st.floats(0, 0.999), st.floats(0, 0.999))
def test_a_close_up_holds_its_spot_wherever_that_is(width, height, across, down):
    x, y = int(across * width), int(down * height)
    pixels = np.zeros((height, width), np.uint16)
    pixels[y, x] = 1000
    spot = Hotspot(x=x, y=y, box=(x, y, x + 1, y + 1), score=1)
    picture = cv2.imdecode(
        np.frombuffer(close_up_jpeg(Evidence(Frame(pixels), pixels > 0, spot)), np.uint8), 0
    )
    assert picture.shape == (144, 180)
    assert picture.max() > 100 or pixels.size == 1
