"""OpenCV's real V4L2 back end, on a simulated device."""

import base64
import gc
import json
from pathlib import Path

import cv2
import numpy as np
import pytest

import edgeseg
from edgeseg.errors import SettingsError, SourceDownError, SourceError
from tests.live.scenes import (
    BOSON,
    INFIRAY,
    LEPTON,
    LEPTON_MODES,
    UNKNOWN,
    assert_temperatures,
    celsius,
    counts,
    endless,
    infiray_frame,
    lepton_frame,
    playing,
    take,
    with_footer,
)
from tests.live.usb_camera import Late

pytestmark = pytest.mark.slow


def which(seen, sent):
    """The place among the `sent` images of each frame that came through."""
    return [
        next(place for place, image in enumerate(sent) if np.array_equal(image[:120], frame.pixels))
        for frame in seen.frames
    ]


def hottest(frame):
    return tuple(np.unravel_index(frame.pixels.argmax(), frame.pixels.shape)[::-1])


def test_the_real_tc001_dump_reads_as_the_camera_printed_it(plug, read, data):
    plug(
        INFIRAY,
        ["YUYV 256x192", "YUYV 256x384"],
        playing((data / "files/topdon_tc001_mug.raw").read_bytes()[8:]),
    )
    (frame,) = read("camera").frames
    assert frame.pixels.shape == (192, 256)
    assert (frame.celsius.min(), frame.celsius.max()) == pytest.approx((16.04, 44.54), abs=0.01)
    assert hottest(frame) == (157, 147)


def test_the_real_lepton_dumps_give_temperatures_only_with_agc_off(plug, read, data):
    def dump(name):
        fields = json.loads((data / "files" / name).read_text().strip("\x02\x03"))
        return b"".join(base64.b64decode(fields[key]) for key in ("radiometric", "telemetry")) + bytes(160)

    plug(LEPTON, LEPTON_MODES, playing(dump("lepton35_mug_tlinear.tjsn"), dump("lepton35_mug_agc_on.tjsn")))
    seen = read("camera", camera={"settle_s": 0})
    linear, stretched = seen.frames
    assert (linear.celsius.min(), linear.celsius.max()) == pytest.approx((2.08, 65.48), abs=0.01)
    assert hottest(linear) == (126, 48)
    assert stretched.celsius is None
    assert "AGC" in seen.notice


@pytest.mark.parametrize(
    ("usb_id", "modes", "sent", "shape"),
    [
        (LEPTON, LEPTON_MODES, lepton_frame(0), (120, 160)),
        (LEPTON, LEPTON_MODES, with_footer(counts(celsius(), 0.1), fine=0), (120, 160)),
        (LEPTON, ["Y16 160x120"], counts(celsius()), (120, 160)),
        (LEPTON, ["Y16 80x60", "Y16 80x63"], with_footer(counts(celsius(0, 60, 80))), (60, 80)),
        (INFIRAY, ["YUYV 256x384"], infiray_frame(counts(celsius(0, 192, 256), 1 / 64)), (192, 256)),
    ],
    ids=["lepton 3.5", "low gain", "no telemetry", "lepton 2.5", "infiray"],
)
def test_each_scale_is_right_at_cold_body_and_hot_temperatures(plug, read, usb_id, modes, sent, shape):
    plug(usb_id, modes, playing(sent))
    seen = read("camera")
    assert seen.frames[0].pixels.shape == shape
    assert_temperatures(seen.frames[0], tolerance=0.06)
    assert seen.notice == ""


def test_a_lepton_that_changes_gain_keeps_its_temperatures(plug, read):
    plug(LEPTON, LEPTON_MODES, playing(lepton_frame(0), with_footer(counts(celsius(1), 0.1), fine=0)))
    high, low = read("camera").frames
    assert np.allclose(high.celsius, low.celsius, atol=0.5)


def test_a_boson_has_temperatures_only_with_a_declared_scale(plug, read):
    plug(BOSON, ["YU12 640x512", "Y16 320x256", "Y16 320x258"], playing(counts(celsius(0, 256, 320))))
    seen = read("camera")
    assert seen.frames[0].celsius is None
    assert "FLIR Boson, Y16 320x256" in seen.name
    assert_temperatures(read("camera", source={"scale": "centikelvin"}).frames[0])


def test_a_scale_for_the_wrong_gain_is_reported(plug, read):
    plug(BOSON, ["Y16 320x256"], playing(counts(celsius(0, 256, 320), 0.02)))
    assert "gain mode" in read("camera", source={"scale": "centikelvin"}).notice


@pytest.mark.parametrize("order", [1, -1], ids=["bottom", "top"])
def test_boson_telemetry_is_never_measured(plug, read, order):
    rows = [counts(celsius(0, 256, 320)), np.full((2, 320), 65000, "<u2")]
    plug(BOSON, ["Y16 320x258"], playing(np.vstack(rows[::order])))
    assert read("camera").frames[0].pixels.max() == rows[0].max()


def test_a_mode_other_than_the_one_asked_for_is_refused_naming_both(plug, read):
    plug(INFIRAY, ["YUYV 512x484"], playing())
    error = read("camera").error
    assert type(error) is SourceError
    assert "YUYV 256x384" in str(error)
    assert "YUYV 512x484" in str(error)


def test_a_format_other_than_the_one_asked_for_is_refused(plug, read):
    plug(LEPTON, ["UYVY 160x120"], playing())
    assert "gives UYVY 160x120" in str(read("camera").error)


def test_a_new_geometry_gets_no_scale_until_the_user_gives_one(plug, read):
    plug(INFIRAY, ["YUYV 256x392"], playing(infiray_frame(counts(celsius(0, 196, 256), 1 / 16))))
    described = {"width": 256, "height": 392, "skip_top_rows": 196}
    assert read("camera", camera=described).frames[0].celsius is None
    assert_temperatures(read("camera", camera=described, source={"scale": "kelvin/16"}).frames[0], 0.04)


def test_an_unknown_camera_gets_no_scale_until_it_is_named(plug, read):
    camera = plug(UNKNOWN, ["YUYV 256x384"], playing(infiray_frame(counts(celsius(0, 192, 256), 1 / 64))))
    assert f"{camera.device} (USB {UNKNOWN})" in str(read("camera").error)
    seen = read(camera.device, source={"palette": "white-hot"})
    assert seen.frames[0].celsius is None
    assert_temperatures(read(camera.device, camera={"model": "P2 Pro"}).frames[0])
    assert_temperatures(read("camera", camera={"model": "TC001", "usb_id": UNKNOWN.upper()}).frames[0])


def test_an_unknown_camera_is_read_at_16_bits_if_it_can_be(plug, read):
    camera = plug(UNKNOWN, ["YUYV 640x480", "Y16 160x122"], playing(counts(celsius(0, 122))))
    seen = read(camera.device)
    assert np.array_equal(seen.frames[0].pixels, counts(celsius(0, 122)))
    assert seen.frames[0].celsius is None
    assert "--camera lepton" in seen.notice


ENCODERS = {
    "GREY": lambda bgr: bgr[..., 0],
    "RGB3": lambda bgr: bgr,
    "YUYV": lambda bgr: cv2.cvtColor(bgr, cv2.COLOR_BGR2YUV_YUYV),
    "UYVY": lambda bgr: cv2.cvtColor(bgr, cv2.COLOR_BGR2YUV_UYVY),
    "YU12": lambda bgr: cv2.cvtColor(bgr, cv2.COLOR_BGR2YUV_I420),
    "NV12": lambda bgr: cv2.cvtColor(bgr, cv2.COLOR_BGR2YUV_I420),
    "MJPG": lambda bgr: cv2.imencode(".jpg", bgr)[1],
}


@pytest.mark.parametrize("format_", ENCODERS)
def test_display_formats_give_their_picture_and_no_half_filled_one(plug, read, format_):
    def encoded(index):
        # The 4:2:0 formats end in their colour, so that must change too.
        picture = cv2.cvtColor(ramp + 4 * index, cv2.COLOR_GRAY2BGR) + np.uint8([0, 0, 4 * (index == 1)])
        return ENCODERS[format_](picture).tobytes()

    ramp = np.add.outer(np.arange(48), np.arange(64) * 2).astype(np.uint8)
    sent = [encoded(index) for index in range(7)]
    sent[5] = sent[5][: len(sent[5]) * 3 // 4]
    seen = read(plug(UNKNOWN, [f"{format_} 64x48"], playing(*sent)).device)
    for index, frame in zip([0, 1, 2, 3, 4, 6], seen.frames, strict=True):
        assert np.allclose(frame.pixels, ramp + 4 * index, atol=4)


@pytest.mark.parametrize("place", [1, 6], ids=["new buffer", "used buffer"])
@pytest.mark.parametrize("missing_bytes", [20_000, 1000, 300])
@pytest.mark.parametrize("mode", ["Y16 160x120", "Y16 160x122"])
def test_half_filled_frames_are_dropped(plug, read, mode, missing_bytes, place):
    sent = [lepton_frame(index)[: int(mode[-3:])] for index in range(8)]
    torn = sent[place].tobytes()[:1000] + sent[place].tobytes()[1000 + missing_bytes :]
    plug(LEPTON, [mode], playing(*sent[:place], torn, *sent[place + 1 :]))
    assert which(read("camera"), sent) == [index for index in range(8) if index != place]


def test_frames_of_a_shutter_calibration_are_dropped(plug, read):
    sent = [
        lepton_frame(0),
        with_footer(counts(celsius(1)), status=0x810),  # Imminent.
        with_footer(counts(celsius(2)), status=0x820),  # Running.
        with_footer(counts(celsius(3) + 40)),
        lepton_frame(4),
    ]
    plug(LEPTON, LEPTON_MODES, playing(*sent, sent[4], sent[4]))
    assert which(read("camera"), sent) == [0, 1, 4]


def test_frames_that_waited_in_the_driver_are_dropped_and_the_rest_keep_its_time(plug, read):
    sent = [lepton_frame(index) for index in range(4)]
    plug(LEPTON, LEPTON_MODES, playing(sent[0], 0.8, Late(sent[1], 0.7), sent[2], Late(sent[3], 0.1)))
    seen = read("camera")
    assert which(seen, sent) == [0, 2, 3]
    assert seen.frames[2].time_s < seen.frames[1].time_s


@pytest.mark.parametrize(
    ("usb_id", "mode", "sent", "cause"),
    [
        (LEPTON, "Y16 160x122", lepton_frame(99), "frozen frame"),
        (INFIRAY, "YUYV 256x384", np.full((384, 256), 0x8055, "<u2"), "a picture in place of temperatures"),
    ],
    ids=["frozen", "picture only"],
)
def test_a_camera_that_sends_nothing_usable_is_down_and_says_why(plug, read, usb_id, mode, sent, cause):
    plug(usb_id, [mode], endless(lambda _: sent))
    seen = read("camera", camera={"timeout_s": 1})
    assert len(seen.frames) <= 1
    assert isinstance(seen.error, SourceDownError)
    assert cause in str(seen.error)


def test_video_padded_with_repeats_gives_each_picture_once(plug, read):
    sent = [np.full((48, 64), 50 + index // 3, np.uint8) for index in range(12)]
    seen = read(plug(UNKNOWN, ["GREY 64x48"], playing(*sent)).device)
    assert [frame.pixels.max() for frame in seen.frames] == [50, 51, 52, 53]


def test_the_camera_is_found_among_others_and_two_are_not_guessed_between(plug, read):
    assert "no USB camera" in str(read("camera").error)
    plug(UNKNOWN, ["YUYV 640x480"], playing())
    plug(LEPTON, LEPTON_MODES, playing(lepton_frame(0)), number=2)
    assert read("camera").name.startswith("/dev/video2 ")
    assert read("2").name.startswith("/dev/video2 ")
    plug(BOSON, ["Y16 320x256"], playing(), number=4)
    assert "/dev/video2 (USB 1e4e:0100), /dev/video4 (USB 09cb:4007)" in str(read("camera").error)
    assert read("camera", camera={"model": "boson"}).name.startswith("/dev/video4 ")


def test_wrong_settings_are_named(plug, read):
    plug(LEPTON, LEPTON_MODES, playing(lepton_frame(0)))
    for camera, words in ({"model": "lepten"}, "lepton, "), ({"skip_top_rows": 120}, "leaves nothing"):
        error = read("camera", camera=camera).error
        assert isinstance(error, SettingsError)
        assert words in str(error)


def leaked_by_failures():
    gc.disable()  # A camera must be free at once, not at the next collection.
    before = set(Path("/proc/self/fd").iterdir())
    for _ in range(5):
        assert isinstance(take("/dev/video0").error, SourceDownError)
        assert isinstance(take("/dev/video8").error, SourceDownError)
        assert type(take("/dev/video0", camera={"model": "boson"}).error) is SourceError
        assert isinstance(take("/dev/video0", source={"scale": "warm"}).error, SettingsError)
        edgeseg.open_source("/dev/video0").close()
    leaked = set(Path("/proc/self/fd").iterdir()) - before
    gc.enable()
    return leaked


def test_failures_and_unread_sources_leak_no_descriptor(plug, usb_process):
    plug(LEPTON, LEPTON_MODES, playing(lepton_frame(0)))
    assert not usb_process.submit(leaked_by_failures).result()
