import json
import struct
from datetime import datetime

import msgspec
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edgeseg import open_source
from edgeseg.errors import SourceError
from edgeseg.records.calibration import Calibration
from tests.files import samples
from tests.files.samples import fff, flir_counts, flir_segments, frames_of, jpeg, only_frame, scene, written


@pytest.mark.parametrize("payload", ["raw", "png", "swapped png"])
@pytest.mark.parametrize("record_order", "<>")
@pytest.mark.parametrize("order", "<>")
def test_every_byte_order_and_payload_gives_the_same_temperatures(tmp_path, order, record_order, payload):
    block = fff(flir_counts(scene()), order, record_order, payload, name=b"\xff\xfe\x80 odd")
    for content in (block, jpeg(flir_segments(block))):
        frame = only_frame(written(tmp_path / "misnamed.txt", content))
        np.testing.assert_allclose(frame.celsius, scene(), atol=0.01)
        assert frame.still
        assert frame.pixels.dtype == np.uint16
        assert frame.time_ns == samples.START_S * 10**9


def test_reflection_air_and_window_are_taken_away(tmp_path):
    surroundings = {"emissivity": 0.8, "reflected_c": -10, "air_c": 30, "window": 0.7, "window_c": 45}
    # FLIR's model at 30 C and 50% humidity, worked out apart from the code under test, for 25 m.
    counts = flir_counts(scene(), air=0.95985, **surroundings)
    for humidity in (0.5, 50):
        path = written(tmp_path / "a.fff", fff(counts, distance_m=25, humidity=humidity, **surroundings))
        np.testing.assert_allclose(only_frame(path).celsius, scene(), atol=0.02)


def test_settings_replace_the_stored_surroundings(tmp_path):
    counts = flir_counts(scene(), emissivity=0.6, reflected_c=-5)
    path = written(tmp_path / "a.fff", fff(counts, emissivity=0.95, distance_m=80))
    frame = only_frame(path, emissivity=0.6, reflected_c=-5, distance_m=0, scale="centikelvin")
    np.testing.assert_allclose(frame.celsius, scene(), atol=0.02)
    assert "emissivity 0.60" in frame.calibration.describe()


def test_a_calibration_inverts_saturates_and_survives_the_wire(tmp_path):
    calibration = only_frame(written(tmp_path / "a.fff", fff(flir_counts(scene())))).calibration
    assert calibration.to_celsius(calibration.ceiling) == pytest.approx(150, abs=0.01)
    assert msgspec.msgpack.decode(msgspec.msgpack.encode(calibration), type=Calibration) == calibration

    @given(st.floats(-60, 1500))
    def inverts(celsius):
        assert calibration.to_celsius(calibration.to_counts(celsius)) == pytest.approx(celsius, abs=0.01)

    inverts()


def test_counts_below_any_temperature_are_no_data(tmp_path):
    counts = flir_counts(scene())
    counts[3, 5] = 0
    frame = only_frame(written(tmp_path / "a.fff", fff(counts)))
    assert np.argwhere(np.isnan(frame.pixels)).tolist() == [[3, 5]]


@pytest.mark.parametrize(
    "nonsense", [{"r1": 0}, {"emissivity": 0}, {"emissivity": np.nan}, {"distance_m": 1e30}]
)
def test_nonsense_constants_give_counts_and_say_so(tmp_path, nonsense):
    with open_source(written(tmp_path / "a.fff", fff(flir_counts(scene()), **nonsense))) as source:
        assert next(iter(source)).celsius is None
        assert "calibration" in source.notice


def test_a_sequence_keeps_each_frame_its_constants_its_time_and_its_place(tmp_path):
    blocks = [
        fff(
            flir_counts(scene() + n, 1 - n / 10),
            seconds=4.25 * n,
            emissivity=1 - n / 10,
            gps=(-33.5, 151 + n),
        )
        for n in range(4)
    ]
    with open_source(written(tmp_path / "a.seq", bytes(100).join(blocks))) as source:
        frames = list(source)
    assert (source.kind, source.fps, source.notice) == ("video", pytest.approx(1 / 4.25), "")
    for n, frame in enumerate(frames):
        np.testing.assert_allclose(frame.celsius, scene() + n, atol=0.02)
        assert (frame.pose.latitude, frame.pose.longitude, frame.pose.fov_deg) == (-33.5, 151 + n, 25)
    assert [frame.time_s for frame in frames] == [0, 4.25, 8.5, 12.75]


def test_time_runs_on_when_the_camera_clock_does_not(tmp_path):
    blocks = [fff(flir_counts(scene()), seconds=seconds) for seconds in (50, 50, 3)]
    times = [frame.time_s for frame in frames_of(written(tmp_path / "a.seq", b"".join(blocks)))]
    assert times == pytest.approx([0, 1 / 30, 2 / 30])


@pytest.mark.parametrize("lost_bytes", [4, 3000, 8700])
def test_a_sequence_cut_short_gives_its_whole_frames_and_one_warning(tmp_path, caplog, lost_bytes):
    content = (fff(flir_counts(scene())) * 3)[:-lost_bytes]
    assert len(frames_of(written(tmp_path / "a.seq", content))) == 2
    assert ["cut short" in message for message in caplog.messages] == [True]


def test_a_damaged_frame_does_not_lose_those_after_it(tmp_path, caplog):
    blocks = [fff(flir_counts(scene()), seconds=n) for n in range(4)]
    blocks[1] = blocks[1][:20] + bytes(40) + blocks[1][60:]
    assert [frame.time_s for frame in frames_of(written(tmp_path / "a.seq", b"".join(blocks)))] == [0, 2, 3]
    assert len(caplog.messages) == 1


def test_jpeg_ls_frames_are_exact_and_keep_their_own_times(tmp_path, capfd):
    payloads = [samples.JPEG_LS] * 40
    payloads[20] = samples.JPEG_LS[:15] + bytes(20)
    blocks = [fff(samples.JPEG_LS_COUNTS, payload=payload, seconds=n) for n, payload in enumerate(payloads)]
    frames = frames_of(written(tmp_path / "a.csq", b"".join(blocks)))
    assert [frame.time_s for frame in frames] == [n for n in range(40) if n != 20]
    assert all(np.array_equal(frame.pixels, samples.JPEG_LS_COUNTS) for frame in frames)
    assert not capfd.readouterr().err


def test_a_flir_photo_with_broken_data_never_falls_back_on_its_preview(tmp_path):
    segments = flir_segments(fff(flir_counts(scene())))
    with pytest.raises(SourceError, match="missing"):
        open_source(written(tmp_path / "a.jpg", jpeg(segments[:1] + segments[2:])))


def test_too_many_records_are_refused(tmp_path):
    block = bytearray(fff(flir_counts(scene())))
    struct.pack_into("<I", block, 28, 2**32 - 1)
    with pytest.raises(SourceError, match="over the limit"):
        open_source(written(tmp_path / "a.fff", bytes(block)))


def test_every_frame_of_the_real_files_has_the_expected_temperatures(data):
    expected = json.loads((data / "files" / "expected.json").read_text())
    required = {name: want for name, want in expected.items() if name != "_about" and want.get("required")}
    assert required
    for name, file in required.items():
        for frame, want in zip(frames_of(data / "files" / name), file.get("frames", [file]), strict=True):
            celsius = frame.celsius
            assert list(celsius.shape) == want["shape"], name
            got = celsius.min(), celsius.mean(), celsius.max(), celsius[tuple(want["hottest_xy"][::-1])]
            assert got == pytest.approx([want[f"{k}_c"] for k in ("min", "mean", "max", "max")], abs=0.011), (
                name
            )
            if "time" in want:
                moment = datetime.strptime(want["time"], "%Y:%m:%d %H:%M:%S.%f%z")
                assert frame.time_ns / 1e9 == pytest.approx(moment.timestamp(), abs=1e-3)


def test_a_real_photo_matches_its_flir_tools_export_in_every_pixel(data):
    photo = only_frame(data / "files" / "flir_e40bx_sunflower.jpg")
    export = only_frame(data / "files" / "flir_e40bx_sunflower_flirtools.csv")
    np.testing.assert_allclose(photo.celsius, export.celsius, atol=0.002)


def test_the_real_csq_gives_seven_frames_and_one_warning(data, caplog):
    assert len(frames_of(data / "files" / "flir_t1030_hand.csq")) == 7
    assert len(caplog.messages) == 1
