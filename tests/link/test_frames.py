"""Masks, previews and status, by the link and by plain PUB."""

import contextlib
import subprocess
import sys
import threading

import cv2
import numpy as np
import pytest

from benchmarks.link_faults import Plain
from benchmarks.link_relay import Relay
from edgeseg import Client, Frame, Linear, pictures
from edgeseg.link import session
from edgeseg.records.calibration import Planck
from tests.link.aircraft import Aircraft, mask_of, scene, take
from tests.support import free_address, wait_until


def grey(preview):
    return cv2.imdecode(np.frombuffer(preview.jpeg, np.uint8), cv2.IMREAD_UNCHANGED)


@pytest.mark.parametrize("socket", ["link", "publish"])
def test_a_mask_arrives_whole_by_either_socket(aircraft, socket):
    frame = scene(shape=(37, 53), time_ns=123)
    with Client(getattr(aircraft, socket)) as client:
        [mask] = take(client, "mask", meanwhile=lambda: aircraft.film(frame))
        assert client.plain == (socket == "publish")
    assert np.array_equal(mask.array(), mask_of(frame))
    assert (mask.v, mask.aircraft, mask.time_ns, mask.width, mask.height) == (1, "kestrel", 123, 53, 37)


def test_a_paused_client_goes_on_from_the_newest_frame(aircraft):
    with Client(aircraft.link, window=2) as client:
        [first] = take(client, "mask", meanwhile=aircraft.film)
        for _ in range(200):
            aircraft.film()
        newest, stale = aircraft.frames, 0
        while take(client, "mask", meanwhile=aircraft.film)[0].seq < newest:
            stale += 1
    assert first.seq < newest - 100
    assert stale <= 3


def test_no_still_is_skipped_even_for_a_latecomer(aircraft):
    stills = [aircraft.film(scene(seed, still=True)) for seed in range(60)]
    with Client(aircraft.link, previews=True) as client:
        masks = take(client, "mask", 60)
    assert all(
        np.array_equal(mask.array(), mask_of(still)) for mask, still in zip(masks, stills, strict=True)
    )


def test_no_still_is_skipped_when_the_links_thread_lags(aircraft, monkeypatch):
    lagging, recovered = threading.Event(), threading.Event()
    monkeypatch.setattr(pictures, "to_jpeg", lambda *_: lagging.set() or (recovered.wait(60) and b""))
    with Client(aircraft.link, previews=True) as client:
        first = aircraft.film(scene(still=True))
        wait_until(lambda: not client.receive(0) and lagging.is_set())
        for _ in range(400):
            aircraft.film(first)
        recovered.set()
        assert [mask.seq for mask in take(client, "mask", 401)] == list(range(1, 402))


def test_previews_are_made_only_while_wanted_and_once_for_all(aircraft, monkeypatch):
    made = []
    monkeypatch.setattr(pictures, "to_jpeg", lambda *_: made.append(aircraft.frames) or b"%d" % len(made))
    with contextlib.closing(Plain(aircraft.publish, b"")) as everything, Client(aircraft.link) as client:
        wait_until(lambda: aircraft.film() and everything.receive(0))
        take(client, "mask", 3, meanwhile=aircraft.film)
        assert not made
        client.want(masks=True, previews=True)
        with Client(aircraft.link, masks=False, previews=True) as other:
            take(client, "preview", meanwhile=aircraft.film)
            take(other, "preview", meanwhile=aircraft.film)
            aircraft.film(scene(still=True))
            both = [take(one, "preview", where=lambda m: m.seq == aircraft.frames) for one in (client, other)]
    assert both[0] == both[1]

    def made_for_five_frames():
        before = len(made)
        take(latecomer, "mask", 5, meanwhile=aircraft.film)
        return len(made) - before

    with Client(aircraft.link) as latecomer:
        wait_until(lambda: made_for_five_frames() == 0, timeout=30)


@pytest.mark.parametrize(
    "calibration",
    [
        None,
        Linear(0.01),
        Planck(r=1.6e6, b=1500, f=1, gain=1, offset=-22_000, emissivity=1, distance_m=1, reflected_c=20),
    ],
)
def test_a_previews_scale_gives_back_the_temperatures(aircraft, calibration):
    frame = Frame(
        np.tile(np.linspace(27_000, 42_000, 1280).astype(np.uint16), (256, 1)), calibration=calibration
    )
    with Client(aircraft.link, previews=True) as client:
        [preview] = take(client, "preview", meanwhile=lambda: aircraft.film(frame))
        assert take(client, "mask")[0].seq == preview.seq
    assert (preview.celsius, preview.width, grey(preview).shape) == (
        calibration is not None,
        1280,
        (128, 640),
    )
    span, truth = preview.white - preview.black, frame.celsius if calibration else frame.pixels
    shown = preview.black + grey(preview)[64] / 255 * span
    assert np.abs(shown - truth[0, ::2])[8:-8].max() < 0.015 * span


@pytest.mark.parametrize("pixels", [np.full((9, 9), np.nan), np.zeros((1, 1), np.uint8), np.ones((5000, 2))])
def test_odd_frames_have_previews(aircraft, pixels):
    with Client(aircraft.link, previews=True) as client:
        [preview] = take(client, "preview", meanwhile=lambda: aircraft.film(Frame(pixels)))
    assert grey(preview).ndim == 2
    assert preview.black < preview.white


def test_previews_shrink_on_a_crawling_link_and_grow_again(aircraft):
    frame = scene(shape=(240, 320))
    with Relay(aircraft.link, 250_000) as relay, Client(relay.address, masks=False, previews=True) as client:
        fly = {"meanwhile": lambda: aircraft.film(frame)}
        assert [grey(preview).shape for preview in take(client, "preview", 2, **fly)] == [
            (240, 320),
            (120, 160),
        ]
        frame = Frame(np.zeros((240, 320)))
        take(client, "preview", where=lambda preview: grey(preview).shape == (240, 320), **fly)


def test_link_down_camera_down_and_nothing_found_all_differ(tmp_path, monkeypatch):
    monkeypatch.setattr(session, "SILENCE_S", 0.3)
    monkeypatch.setattr(session, "MIN_PATIENCE_S", 0.5)

    def reaches(state, meanwhile):
        return take(client, "link", where=lambda m: m.state == state, meanwhile=meanwhile)[0].detail

    with (
        Aircraft(tmp_path) as aircraft,
        Relay(aircraft.link) as relay,
        Client(relay.address, states=True) as client,
    ):
        reaches("nothing found", aircraft.report)
        assert (
            reaches("camera down", lambda: aircraft.report("down", source_detail="unplugged")) == "unplugged"
        )
        aircraft.find()
        reaches("faults found", aircraft.report)
        relay.fall_silent(0.1)
        assert "no answer" in reaches("link down", aircraft.report)
        reaches("faults found", aircraft.report)
        aircraft.outbox.close(0)
        assert reaches("ended", lambda: None) == "stopped"


def test_a_relay_with_nothing_behind_it_is_a_link_that_is_down():
    with Relay(free_address()) as relay, Client(relay.address, states=True) as client:
        assert [message.state for message in take(client, "link", 2)] == ["connecting", "link down"]
        assert client.receive(0.7) is None


def test_status_counts_clients_and_alerts(aircraft):
    aircraft.find(2)
    with Client(aircraft.link) as client, Client(aircraft.link), contextlib.closing(Plain(aircraft.publish)):
        counts = lambda m: (m.clients, m.subscribers, m.last_alert) == (2, 1, 4)  # noqa: E731
        [status] = take(client, "status", where=counts, meanwhile=aircraft.report)
    assert (status.flight, status.disk, status.malformed) == (aircraft.id, "ok", 0)


@pytest.mark.slow
def test_a_client_imports_neither_numba_nor_opencv():
    program = "import sys, edgeseg; edgeseg.Client; assert not {'numba', 'cv2'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", program], check=True)
