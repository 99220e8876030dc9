"""The page in headless Chromium."""

import base64
import re
import signal
from functools import partial
from urllib.parse import urlsplit

import cv2
import numpy as np
import pytest
from msgspec.structs import replace
from playwright.sync_api import expect

from edgeseg.records.flight import Review
from edgeseg.store import Store
from tests.ground.support import DAY_NS, MORNING_NS, Aircraft, alert, ask, fill, flight, serving
from tests.support import free_address, running, wait_until

pytestmark = pytest.mark.slow

MARKUP = '<img src=x onerror="document.title=1"><b>'


def pixel(page, x, y):
    read = "([x, y]) => [...pixels.getContext('2d').getImageData(x, y, 1, 1).data.slice(0, 3)]"
    return page.evaluate(read, [x, y])


def expect_live(page):
    expect(page.locator("#condition-title")).to_have_text("Live")
    expect(page.locator("#picture:not(.stale)")).to_be_visible()


def expect_stale(page, condition):
    expect(page.locator("#condition-title")).to_have_text(condition)
    expect(page.locator("#stale")).to_contain_text("Stale picture")


def reviews(directory):
    with Store.read(directory) as store:
        return [finding.review for finding in store.findings()]


def test_a_flight_from_the_first_picture_to_the_report(page, tmp_path):
    link, store = free_address(), tmp_path / "station"
    flying = running("run", "--link", link, "--publish", free_address(), "--set", "simulator.fps=9")
    with serving(store, link) as station, flying as daemon:
        page.goto(station.url)
        page.wait_for_selector("#picture", timeout=200_000)
        expect_live(page)
        expect(page.locator("#scale")).to_contain_text("°C")
        expect(page.locator("#health")).to_contain_text(re.compile(r"\d fps.*\d ms budget.*GB free"))
        first = page.evaluate("pixels.toDataURL()")
        wait_until(lambda: page.evaluate("pixels.toDataURL()") != first)
        expect(page.locator("#spots")).to_contain_text(re.compile(r"#\d+ · .*\d °C"))

        page.locator("#list button", has_text="#1 ·").click()
        expect(page.locator("#facts")).to_contain_text(re.compile(r"Peak.*°C.*Rule.*Position.*\d\.\d{6}"))
        wait_until(lambda: page.locator("#best-view img").evaluate("image => image.naturalWidth"))
        expect(page.locator("#scale-rule")).to_have_text(re.compile(r"\d+ m"))
        page.click("#confirm")

        daemon.send_signal(signal.SIGSTOP)
        expect_stale(page, "Link down")
        expect(page.locator("#health")).not_to_contain_text("fps")
        daemon.send_signal(signal.SIGCONT)
        expect_live(page)

        page.fill("#note", "Loose clamp")
        with page.expect_popup() as opened:
            page.click("#report")
        expect(opened.value.locator("body")).to_contain_text("Loose clamp")
        wait_until(lambda: opened.value.locator("img").first.evaluate("image => image.naturalWidth"))

    expect(page.locator("#condition-title")).to_have_text("Station unreachable")
    with serving(store, link) as station:
        page.goto(station.url)
        page.locator("#list button", has_text="confirmed").click()
        expect(page.locator("#note")).to_have_value("Loose clamp")
        wait_until(lambda: page.locator("#best-view img").evaluate("image => image.naturalWidth"))
        expect(page.locator("#scale-rule")).to_be_visible()
        expect(page.locator("#stale")).to_have_text("No picture")


def test_nothing_found_camera_down_and_a_frozen_picture_all_differ(page, aircraft, tmp_path):
    with serving(tmp_path, aircraft.address) as station:
        page.goto(station.url)
        expect_live(page)
        expect(page.locator("#condition-detail")).to_have_text("Nothing found so far")

        aircraft.source = "down"
        expect_stale(page, "Camera down")
        expect(page.locator("#condition-detail")).to_contain_text("unplugged")
        expect(page.locator("body")).not_to_contain_text("Nothing found")

        aircraft.source = "ok"
        expect_live(page)
        aircraft.frozen = True
        expect_stale(page, "Linked, no new picture")


def test_the_mask_and_the_palette_are_the_operators_choice(page, aircraft, tmp_path):
    def is_grey(x, y):
        return len(set(pixel(page, x, y))) == 1

    with serving(tmp_path, aircraft.address) as station:
        page.goto(station.url)
        expect_live(page)
        page.select_option("#palette", "White hot")
        assert is_grey(60, 50) and is_grey(20, 10) and not is_grey(19, 10)
        assert min(pixel(page, 40, 30)) > 200
        page.click("#mask")
        page.reload()
        expect_live(page)
        assert is_grey(19, 10)


def test_an_uncalibrated_camera_never_shows_degrees(page, aircraft, tmp_path):
    aircraft.calibrated = False
    aircraft.find(alert(severity=None))
    with serving(tmp_path, aircraft.address) as station:
        page.goto(station.url)
        expect(page.locator("#spots")).to_have_text("#1 · score 0.90")
        expect(page.locator("#scale")).to_contain_text("warm")
        page.click("#alarm-open")
        expect(page.locator("#facts")).to_contain_text("Uncalibrated")
        aircraft.find(replace(alert(2, severity=None), score=0.4))
        page.click("#back")
        expect(page.locator("#list strong")).to_have_text(["score 0.90", "score 0.40"])
        assert not re.search(r"°|\d K\b", page.locator("body").text_content())


def test_a_serious_finding_sounds_once_and_stays_until_seen(page, aircraft, tmp_path):
    page.add_init_script("window.tones = 0; OscillatorNode.prototype.start = function () { tones++ }")
    page.add_init_script("OscillatorNode.prototype.stop = () => {}")
    with serving(tmp_path, aircraft.address) as station:
        page.goto(station.url)
        page.click("h1")
        expect(page.locator("#sound")).to_have_text("Sound on")
        aircraft.find(alert(1, "minor", 27))
        expect(page.locator("#list li")).to_have_count(1)
        assert page.evaluate("tones") == 0 and page.locator("#alarm").is_hidden()

        aircraft.find(alert(2, "serious", 150, at_least=True))
        expect(page.locator("#alarm")).to_contain_text("New serious finding")
        assert page.evaluate("tones") > 0
        for place in ("#alarm", "#spots", "#list li >> nth=0"):
            expect(page.locator(place)).to_contain_text("at least 150.0 °C")

        page.reload()
        page.click("#alarm-clear")
        page.reload()
        expect(page.locator("#list li")).to_have_count(2)
        assert page.locator("#alarm").is_hidden()
        aircraft.find(alert(2, "critical", 160, event="updated"))
        expect(page.locator("#alarm")).to_contain_text("New critical finding")


def test_a_half_typed_note_outlasts_updates_a_dead_station_and_a_reload(page, aircraft, tmp_path):
    aircraft.find(alert(1, "minor", 27))
    with serving(tmp_path, aircraft.address) as station:
        page.goto(station.url)
        page.click("#list button")
        page.click("#note")
        page.keyboard.type("Cracked")
        aircraft.find(alert(2))
        aircraft.find(alert(1, "critical", 99, event="updated"))
        expect(page.locator("#facts")).to_contain_text("99.0 °C")
        assert ask(station.url, "/findings/f1/1", "PATCH", {"verdict": "confirmed"}).status == 200
        expect(page.locator("#confirm")).to_have_attribute("aria-pressed", "true")
        page.keyboard.type(" clamp")
    page.keyboard.type(", left")
    expect(page.locator("#saved")).to_contain_text("Kept in this browser")

    again = partial(serving, tmp_path, aircraft.address, port=urlsplit(station.url).port)
    with again():
        expect_live(page)
        expect(page.locator("#saved")).to_have_text("Saved")
    page.keyboard.type(" phase")
    page.goto("about:blank")
    with again():
        page.goto(station.url)
        wait_until(lambda: reviews(tmp_path)[0] == Review("confirmed", "Cracked clamp, left phase"))


def test_several_aircraft_and_their_names_and_notes_stay_text(page, aircraft, tmp_path):
    with (
        Aircraft(tmp_path / "second", flight("f/2?#", MARKUP)) as second,
        serving(tmp_path, aircraft.address, second.address) as station,
    ):
        aircraft.find(alert(1, "minor", 27))
        second.find(alert(1, "critical", 99))
        page.goto(station.url)
        expect(page.locator("#list li")).to_contain_text([MARKUP, "Kestrel"])
        expect(page.locator("#spots")).to_contain_text("27.0 °C")
        page.locator("#fleet button", has_text=MARKUP).click()
        expect(page.locator("#spots")).to_contain_text("99.0 °C")
        aircraft.source = "down"
        expect(page.locator("#fleet small")).to_have_text(["Camera down", "Live"])

        page.click("#list button >> nth=0")
        page.fill("#note", f"</textarea>{MARKUP}")
        page.click("#dismiss")
        expect(page.locator("#saved")).to_have_text("Saved")
        page.reload()
        expect(page.locator("#list li")).to_contain_text(["Kestrel", "dismissed"])
        page.click("#list button >> nth=1")
        expect(page.locator("#note")).to_have_value(f"</textarea>{MARKUP}")
        assert page.locator("b, img[src=x]").count() == 0


def test_the_chosen_day_limits_the_list_and_the_exports(page, tmp_path):
    fill(tmp_path, [alert(1), alert(2)])
    fill(tmp_path, [alert(1)], flight("f2", "Osprey", MORNING_NS + DAY_NS))
    with serving(tmp_path) as station:
        page.goto(station.url)
        expect(page.locator("#list li")).to_have_count(3)
        page.select_option("#scope", label="All of 29 May 2026")
        expect(page.locator("#list li")).to_have_count(1)
        page.click("#exports summary")
        with page.expect_download() as download:
            page.click("text=CSV")
        rows = download.value.path().read_text("utf-8-sig").splitlines()
        assert len(rows) == 2 and "Osprey" in rows[1]


def test_the_map_is_to_scale_can_be_dragged_and_a_marker_opens_its_finding(page, tmp_path):
    def centre_of(colour):
        image = page.evaluate("chart.toDataURL()").partition(",")[2]
        chart = cv2.imdecode(np.frombuffer(base64.b64decode(image), np.uint8), cv2.IMREAD_COLOR_RGB)
        rows, columns = np.nonzero((chart == colour).all(axis=2))
        return rows.size and {
            "x": float(columns.min() + columns.max()) / 2,
            "y": float(rows.min() + rows.max()) / 2,
        }

    fill(tmp_path, [alert(1, "serious"), alert(10, "critical")])  # 0.0009 degrees, or 100 m, further north.
    with serving(tmp_path) as station:
        page.goto(station.url)
        south, north = (wait_until(partial(centre_of, colour)) for colour in [(201, 74, 0), (179, 18, 31)])
        rule = page.locator("#scale-rule")
        metres_per_pixel = int(rule.text_content().removesuffix(" m")) / rule.bounding_box()["width"]
        assert (south["y"] - north["y"]) * metres_per_pixel == pytest.approx(100, rel=0.03)

        shifted = {"x": south["x"] + 50, "y": south["y"] - 20}
        page.drag_and_drop("#chart", "#chart", source_position=south, target_position=shifted)
        wait_until(lambda: centre_of((201, 74, 0)) == pytest.approx(shifted, abs=1.5))
        assert page.locator("#detail").is_hidden()
        page.click("#fit")
        wait_until(lambda: centre_of((201, 74, 0)) == south)
        page.click("#chart", position=south)
        expect(page.locator("#detail-title")).to_have_text("Finding 1")


def test_a_thousand_findings_cost_a_screenful_and_all_can_be_reached(page, tmp_path):
    fill(tmp_path, [alert(number, "minor") for number in range(1, 1001)])
    pictures = []
    page.on("request", lambda asked: "picture.jpg" in asked.url and pictures.append(asked.url))
    with serving(tmp_path) as station:
        page.goto(station.url)
        expect(page.locator("#tally")).to_have_text("1000 minor")
        expect(page.locator("#list li").first).to_contain_text("#1000 ·")
        page.evaluate("scroller.scrollTop = scroller.scrollHeight")
        page.locator("#list button", has_text="#2 ·").click()
        page.click("#dismiss")
        page.click("#next")
        expect(page.locator("#detail-title")).to_have_text("Finding 1")
        page.click("#back")
        expect(page.locator("#list li", has_text="dismissed")).to_be_in_viewport()
        assert page.locator("#list li").count() < 30 and len(pictures) < 60


def test_every_control_is_in_reach_of_a_finger(page, tmp_path):
    fill(tmp_path, [alert()])
    controls = page.locator(":is(button, select, .button, textarea):visible")
    with serving(tmp_path) as station:
        page.goto(station.url)
        page.click("#list button")
        for width, height in [(1366, 650), (1024, 700), (768, 1024), (390, 800)]:
            page.set_viewport_size({"width": width, "height": height})
            boxes = controls.evaluate_all("all => all.map((one) => one.getBoundingClientRect().toJSON())")
            assert min(min(box["width"], box["height"]) for box in boxes) >= 44
            assert all(box["left"] >= 0 and box["right"] <= width for box in boxes)
