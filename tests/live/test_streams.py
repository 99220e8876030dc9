"""OpenCV's real FFmpeg back end, on loopback servers."""

import time

import cv2
import numpy as np
import pytest

import edgeseg
from edgeseg.errors import SourceDownError, SourceError
from edgeseg.sources.live import stream
from edgeseg.sources.live.camera import STALE_S
from tests.live.network_camera import HttpCamera, MjpegCamera, RtspCamera, ffv1_chunks
from tests.live.scenes import assert_temperatures, celsius, counts, endless, playing, take
from tests.scenes import write_video
from tests.support import free_port

RAMP = np.add.outer(np.arange(96), np.arange(128)).astype(np.uint8)


def numbered(index):
    return np.full((96, 128, 3), 20 + 2 * index % 200, np.uint8)


def number_of(frame):
    return round((frame.pixels.mean() - 20) / 2)


@pytest.mark.parametrize("kind", [RtspCamera, MjpegCamera])
def test_false_colour_video_comes_in_heat_order(kind):
    ramps = endless(lambda index: cv2.applyColorMap(RAMP + index % 20, cv2.COLORMAP_JET))
    with kind(ramps, login="pilot:p@ss/1") as camera:
        seen = take(camera.url("pilot:p@ss%2F1@"), 3, camera={"timeout_s": 30})
    assert seen.error is None
    assert np.corrcoef(seen.frames[-1].pixels.ravel(), RAMP.ravel())[0, 1] > 0.99
    assert seen.frames[-1].celsius is None
    assert seen.frames[-1].origin == seen.name == camera.url("***@")


def test_a_boot_logo_is_waited_out():
    logo = cv2.resize(np.random.default_rng(0).integers(0, 256, (6, 8, 3), np.uint8), (128, 96))
    with MjpegCamera(endless(lambda index: logo if index < 10 else numbered(index))) as camera:
        (frame,) = take(camera.url(), 1, camera={"timeout_s": 30}).frames
    assert number_of(frame) >= 10
    assert np.ptp(frame.pixels) < 3


def test_16_bit_ffv1_is_exact_and_has_a_scale_only_when_named(tmp_path):
    sent = [counts(celsius(index), 1 / 64) for index in range(100)]
    with HttpCamera(playing(*ffv1_chunks(sent, tmp_path / "thermal.mkv"))) as camera:
        (named,) = take(camera.url(), 1, camera={"model": "ardupilot"}).frames
        (unnamed,) = take(camera.url(), 1).frames
    assert any(np.array_equal(named.pixels, image) for image in sent)
    assert_temperatures(named)
    assert unnamed.celsius is None


def test_another_size_than_the_named_models_gets_no_scale(tmp_path):
    sent = [counts(celsius(index, 96, 128), 1 / 64) for index in range(50)]
    with HttpCamera(playing(*ffv1_chunks(sent, tmp_path / "thermal.mkv"))) as camera:
        assert take(camera.url(), 1, camera={"model": "p2pro"}).frames[0].celsius is None


def test_counts_on_too_slow_a_link_keep_their_own_times_until_they_are_too_old(tmp_path, monkeypatch):
    monkeypatch.setattr(stream, "OLDEST_S", 1.2)
    sent = [counts(celsius(index)) for index in range(200)]
    with HttpCamera(playing(*ffv1_chunks(sent, tmp_path / "thermal.mkv")), period_s=0.12) as camera:
        seen = take(camera.url(), camera={"timeout_s": 30})
    assert "falls behind" in str(seen.error)
    # They come three times as far apart as they were taken.
    delays_s = [
        frame.time_s - next(index for index, image in enumerate(sent) if (image == frame.pixels).all()) / 25
        for frame in seen.frames
    ]
    assert max(delays_s) - min(delays_s) < STALE_S + 0.01


def test_frozen_display_video_is_down_and_stays_down_when_it_is_reopened():
    with RtspCamera(endless(lambda _: numbered(0))) as camera:
        first, again = (take(camera.url(), camera={"timeout_s": 1}) for _ in range(2))
    assert len(first.frames) <= 1
    assert again.frames == []
    assert isinstance(again.error, SourceDownError)
    assert "frozen frame" in str(again.error)


def test_a_file_on_a_web_server_is_played_whole_and_at_its_own_pace(tmp_path):
    video = write_video(tmp_path / "flight.mkv", (counts(celsius(index)) for index in range(10)), fps=25)
    with HttpCamera(playing(video.read_bytes())) as server:
        frames = take(server.url()).frames
    assert len(frames) == 10
    assert np.diff([frame.time_s for frame in frames]).min() > 0.039


def test_display_video_never_gets_the_named_models_scale():
    with RtspCamera(endless(numbered)) as camera:
        assert take(camera.url(), 1, camera={"model": "ardupilot"}).frames[0].celsius is None


@pytest.mark.parametrize("kind", [RtspCamera, HttpCamera])
def test_a_server_that_accepts_and_stays_silent_is_given_up_on(kind):
    with kind(playing()) as camera:
        camera.flowing.clear()
        asked_s = time.monotonic()
        assert isinstance(take(camera.url(), camera={"timeout_s": 1}).error, SourceDownError)
    assert time.monotonic() - asked_s < 25  # OpenCV's own limit is 30 s.


def test_frames_released_by_a_time_out_are_not_passed_off_as_fresh():
    with (
        RtspCamera(endless(numbered)) as camera,
        edgeseg.open_source(camera.url(), edgeseg.Settings().updated(camera={"timeout_s": 2})) as source,
    ):
        frames = [next(source.frames)]
        camera.flowing.clear()
        stalled_s = time.monotonic()
        with pytest.raises(SourceDownError, match="no frame for 2 s"):
            frames += source
    assert frames[-1].time_s < stalled_s + 1.9


def test_a_reader_that_was_held_up_skips_to_the_present():
    with RtspCamera(endless(numbered)) as camera, edgeseg.open_source(camera.url()) as source:
        before = number_of(next(source.frames))
        time.sleep(1.5)
        assert number_of(next(source.frames)) - before >= 12


def test_no_failure_shows_the_password(capfd, caplog):
    with (
        RtspCamera(playing(), login="pilot:other") as rtsp,
        HttpCamera(playing(), login="pilot:other") as http,
        HttpCamera(playing(b"<html>not video</html>")) as page,
        HttpCamera(
            playing(b"RIFF$\0\0\0WAVEfmt \x10\0\0\0\1\0\1\0@\x1f\0\0@\x1f\0\0\1\0\x08\0data\0\0\0\0")
        ) as sound,
    ):
        urls = [camera.url("pilot:hunter2@") for camera in (rtsp, http, page, sound)]
        urls += [f"http://127.0.0.1:{free_port()}/video?user=pilot&password=hunter2"]
        errors = [take(url).error for url in urls]
    assert all(isinstance(error, SourceDownError) for error in errors)
    assert "hunter2" not in f"{errors}{capfd.readouterr()}{caplog.text}"


@pytest.mark.parametrize("password", ["hun/ter", "hun#ter", "1?hunter", "hun[ter"])
def test_a_password_that_would_be_taken_for_a_host_is_refused_unsent(password):
    with RtspCamera(playing()) as camera:
        error = take(camera.url(f"127.0.0.1:{password}@")).error
    assert type(error) is SourceError
    assert "%2F" in str(error)
    assert "hun" not in str(error)


@pytest.mark.parametrize("start", ["", "rtsp//", "rtsp:/"])
def test_a_mistyped_url_is_refused_without_its_password(start):
    error = take(f"{start}pilot:hunter2@127.0.0.1:{free_port()}/thermal").error
    assert "not a URL like" in str(error)
    assert "hunter2" not in str(error)


def test_a_gstreamer_pipeline_is_refused_as_such():
    assert "without GStreamer" in str(take("v4l2src device=/dev/video9 ! videoconvert ! appsink").error)
