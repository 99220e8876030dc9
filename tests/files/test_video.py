import numpy as np
import pytest

from edgeseg import open_source
from edgeseg.errors import SourceError
from tests.files.samples import centikelvin, encoded, frames_of, scene, write_video, written

COUNTS = [centikelvin(scene(seed=n)) for n in range(30)]
GREYS = [(2 * scene(seed=n)).astype(np.uint8) for n in range(30)]


def y4m(layout, frame):
    return f"YUV4MPEG2 W64 H48 F10:1 C{layout}\n".encode() + (b"FRAME\n" + frame) * 3


@pytest.mark.parametrize("images", [COUNTS, GREYS, [np.dstack([grey] * 3) for grey in GREYS]])
def test_lossless_video_is_exact_at_its_own_depth_and_rate(tmp_path, capfd, images):
    path = write_video(tmp_path / "a.mkv", images).rename(tmp_path / "50%d: off.dat")
    with open_source(path) as source:
        frames = list(source)
    assert (source.kind, source.fps, source.count, source.notice) == ("video", 10, 30, "")
    assert np.array_equal([frame.pixels for frame in frames], np.reshape(images, (30, 48, 64, -1))[..., 0])
    assert [frame.time_s for frame in frames] == pytest.approx(np.arange(30) / 10)
    assert not any(frame.still or frame.calibration for frame in frames)
    assert not capfd.readouterr().err


def test_changing_a_frame_does_not_move_the_next(tmp_path):
    for index, frame in enumerate(open_source(write_video(tmp_path / "a.mkv", COUNTS))):
        assert frame.time_s == pytest.approx(index / 10)
        frame.origin, frame.time_s = "renamed", -5


def test_scale_and_fps_apply_to_video(tmp_path):
    frames = frames_of(write_video(tmp_path / "a.mkv", COUNTS), scale="centikelvin", fps=2)
    np.testing.assert_allclose(frames[7].celsius, scene(seed=7), atol=0.006)
    assert frames[7].time_s == 3.5


def test_8_bit_video_has_degrees_only_with_the_gain_and_offset_of_a_locked_range(tmp_path):
    path = write_video(tmp_path / "a.mkv", GREYS)
    assert frames_of(path, scale="centikelvin")[0].celsius is None
    np.testing.assert_allclose(frames_of(path, scale="0.5,0")[0].celsius, scene(), atol=0.5)


@pytest.mark.parametrize(
    ("layout", "planes", "shrink"),
    [
        ("mono12", 1, ",lut=y=val/16"),
        ("mono10", 1, ",lut=y=val/64"),
        ("444p10", 3, ",lut=y=val/64"),
        ("444p16", 3, ""),
    ],
)
def test_depths_that_opencv_would_cut_are_refused_with_a_command_that_keeps_the_counts(
    tmp_path, layout, planes, shrink
):
    with pytest.raises(SourceError, match=f"gray16le{shrink} -c:v"):
        open_source(written(tmp_path / "a.y4m", y4m(layout, (COUNTS[0] // 64).tobytes() * planes)))


def test_deep_display_video_is_read_once_its_palette_is_named(tmp_path):
    path = written(tmp_path / "a.y4m", y4m("mono10", (GREYS[0].astype("<u2") * 4).tobytes()))
    np.testing.assert_allclose(frames_of(path, palette="white-hot")[0].pixels, GREYS[0], atol=2)


def test_video_cut_short_gives_its_whole_frames_and_one_warning(tmp_path, caplog, capfd):
    content = write_video(tmp_path / "a.mkv", COUNTS).read_bytes()
    frames = frames_of(written(tmp_path / "cut.mkv", content[: len(content) * 2 // 3]))
    assert 15 < len(frames) < 25
    assert np.array_equal([frame.pixels for frame in frames], COUNTS[: len(frames)])
    assert ["cut short" in message for message in caplog.messages] == [True]
    assert not capfd.readouterr().err


def test_jpegs_end_to_end_are_a_video(tmp_path):
    path = written(tmp_path / "a.mjpeg", b"".join(encoded(grey, ".jpg") for grey in GREYS))
    assert len(frames_of(path)) == 30


def test_a_real_h264_clip_is_read_to_its_end_without_a_warning(data, caplog):
    frames = frames_of(data / "files" / "boson_helicopter_pan.mp4")
    assert (len(frames), frames[0].pixels.shape, caplog.messages) == (305, (256, 320), [])
