"""The parts that need no camera."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edgeseg.errors import SettingsError
from edgeseg.records.calibration import Linear
from edgeseg.settings.camera import CameraSettings
from edgeseg.sources.live import is_live, redact
from edgeseg.sources.live.backlog import Backlog
from edgeseg.sources.live.camera import UnusableError
from edgeseg.sources.live.formats import decode
from edgeseg.sources.live.models import Mode
from edgeseg.sources.live.screening import Jumps
from tests.live.scenes import celsius, counts


def test_every_shape_that_opencv_has_returned_decodes_alike():
    image = counts(celsius())
    for buffer in image, image.view(np.uint8).reshape(1, -1), image.view(np.uint8).reshape(120, 160, 2):
        assert np.array_equal(decode(buffer, "Y16", Mode(160, 120)), image)
        assert np.array_equal(decode(buffer, "YUYV", Mode(160, 120), packed_counts=True), image)


@given(st.text(st.characters(codec="utf-8", exclude_characters="\n")), st.sampled_from(["rtsp", "HTTP"]))
def test_any_password_is_hidden(password, scheme):
    assert redact(f"{scheme}://pilot:{password}@gimbal:554/main") == f"{scheme}://***@gimbal:554/main"


@pytest.mark.parametrize(
    "address",
    [
        "http://gimbal/video.cgi?user=pilot&pwd=hunter2&size=1",
        "http://gimbal/video.cgi?loginuse=pilot&loginpas=hunter2",
        "http://gimbal/video.cgi?password=x@hunter2",
        "rtsp://gimbal/user=pilot_password=hunter2_channel=1",
        "https://gimbal/live?access_token=hunter2",
        "rtspsrc user-id=pilot user-pw=hunter2 ! appsink",
        "rtsp:/pilot:hunter2@gimbal/main",
        "rtsp//pilot:hunter2@gimbal/main",
        "pilot:hunter2@gimbal:554/main",
    ],
)
def test_secrets_elsewhere_in_an_address_are_hidden(address):
    assert is_live(address)
    assert "hunter2" not in redact(address)


def test_the_words_before_a_url_stay():
    assert redact("cannot open: rtsp://pilot:hunter2@gimbal") == "cannot open: rtsp://***@gimbal"


def test_files_are_neither_live_nor_redacted(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert all(map(is_live, ["camera", "Camera", "/dev/video99", "/dev/v4l/by-id/usb-FLIR", "RTSP://gimbal"]))
    (tmp_path / "camera").mkdir()
    for name in "camera", "flight@dawn.mp4", "pass=2.seq", "src/wow!.png", "12:30@dawn/1.png", "rtsp/a@b.mp4":
        assert not is_live(name)
        assert redact(name) == name


def test_a_width_needs_a_height():
    with pytest.raises(SettingsError, match="set both"):
        CameraSettings().updated(width=640)


def passed(offsets_k, fps=10):
    jumps, kept = Jumps(settle_s=1), []
    for index, offset_k in enumerate(offsets_k):
        try:
            jumps.check(counts(celsius(index) + offset_k), Linear(0.01), index / fps)
            kept.append(index)
        except UnusableError:
            pass
    return kept


def test_a_short_jump_is_dropped_and_a_lasting_one_costs_a_second():
    assert passed([0, 20, -30, 0.5, 0.5]) == [0, 3, 4]
    assert passed([0] + [20] * 13) == [0, 11, 12, 13]


def test_a_scene_that_never_calms_down_is_not_starved():
    assert passed([10 * (index % 7) for index in range(1, 6)] + list(range(100, 250, 10))) == [
        0,
        *range(11, 20),
    ]


def stale(frames):
    """`frames` are (time in the stream, time of arrival). The reader waits whenever they come apart."""
    backlog, arrivals = Backlog(0), [0] + [arrived_s for _, arrived_s in frames]
    return [
        index
        for index, (stream_s, arrived_s) in enumerate(frames)
        if backlog.is_stale(stream_s, arrived_s, waited=arrived_s - arrivals[index] > 0.01)
    ]


def test_the_burst_after_a_blocked_link_is_stale_until_it_catches_up():
    frames = [(index / 4, max(index / 4, 3.1 if index > 3 else 0)) for index in range(20)]
    assert stale(frames) == list(range(4, 11))


def test_invented_paused_and_restarted_clocks_cost_a_frame_at_most():
    assert stale([(index / 25, index / 9) for index in range(100)]) == []
    assert stale([(index / 8, index / 8 + 3 * (index > 9)) for index in range(50)]) == [10]
    assert stale([(index % 30 / 8, index / 8) for index in range(50)]) == [30]


def test_a_decoder_that_cannot_keep_up_is_not_forgiven():
    backlog = Backlog(0)
    assert [backlog.is_stale(index / 25, index / 20, waited=False) for index in range(100)][60:] == [
        True
    ] * 40
