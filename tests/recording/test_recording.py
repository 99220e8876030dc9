import logging
import shutil
import signal
import subprocess
import sys
import threading
from types import SimpleNamespace

import msgspec
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

import edgeseg
from edgeseg.errors import SourceError
from edgeseg.records.calibration import Linear, Planck
from edgeseg.records.frame import Frame
from edgeseg.records.pose import Pose
from edgeseg.settings.source import SourceSettings
from edgeseg.sources.recording import Recorder, is_recording, open_recording, recorder, writer
from tests.support import ROOT, free_address, wait_until
from tests.support import edgeseg as run_edgeseg


def flight(count, fps=2, shape=(24, 32)):
    return [
        Frame(
            np.random.default_rng(index).integers(0, 65536, shape, np.uint16),
            time_s=100 + index / fps,
            time_ns=1_700_000_000_000_000_000 + index,
            calibration=Linear(0.01 if index % 2 else 0.1),
            pose=Pose(latitude=47 + index * 1e-7, longitude=8.1, yaw_deg=index / 3) if index % 3 else None,
            origin="camera «ü»",
            new_scene=index == 4,
        )
        for index in range(count)
    ]


def record(folder, frames):
    recording = Recorder(folder)
    for frame in frames:
        recording.write(frame)
    recording.close()
    return recording


def contents(frames):
    return [
        (frame.pixels.dtype, frame.pixels.shape, frame.pixels.tobytes(), *msgspec.structs.astuple(frame)[1:])
        for frame in frames
    ]


def test_the_folder_and_each_segment_open_as_sources_with_the_same_frames(tmp_path):
    frames = flight(25)
    assert record(tmp_path / "100% flight", frames).problem == ""
    segments = sorted(tmp_path.glob("*/*.mkv"))

    assert len(segments) == 3
    assert contents(edgeseg.open_source(tmp_path / "100% flight")) == contents(frames)
    assert contents(edgeseg.open_source(segments[1])) == contents(frames[10:20])
    assert edgeseg.open_source(tmp_path / "100% flight").count == 25
    assert edgeseg.open_source(tmp_path / "100% flight").fps == 2


@given(
    st.lists(
        arrays(st.sampled_from([np.uint8, np.uint16, np.float32]), array_shapes(min_dims=2, max_dims=2)),
        min_size=1,
        max_size=3,
    )
)
def test_any_pixel_type_and_size_comes_back_bit_for_bit(tmp_path_factory, images):
    folder = tmp_path_factory.mktemp("recording")
    frames = [Frame(image, still=True) for image in images]
    record(folder, frames)
    assert contents(open_recording(folder)) == contents(frames)


def test_a_radiometric_photo_keeps_its_temperatures(tmp_path, data):
    frames = list(edgeseg.open_source(data / "files" / "dji_xt2_equipment.jpg"))
    record(tmp_path, frames)
    (again,) = open_recording(tmp_path)
    assert np.array_equal(again.celsius, frames[0].celsius)
    assert again.pose == frames[0].pose


def test_recording_into_a_used_folder_overwrites_nothing(tmp_path):
    frames = flight(6)
    record(tmp_path, frames[:3])
    record(tmp_path, frames[3:])
    assert contents(open_recording(tmp_path)) == contents(frames)


def test_other_files_are_not_recordings(tmp_path):
    (tmp_path / "clip.mkv").write_bytes(b"video")
    (tmp_path / "clip.jsonl").write_text('{"label": "pylon"}')
    assert not any(map(is_recording, [tmp_path, tmp_path / "clip.mkv", tmp_path / "absent.mkv"]))


def test_a_segment_among_photos_does_not_hide_them(tmp_path):
    record(tmp_path, flight(1))
    np.save(tmp_path / "photo.npy", np.ones((4, 4), np.uint16))
    assert len(list(edgeseg.open_source(tmp_path))) == 2


def test_a_scale_can_be_given_afterwards_to_frames_that_had_none(tmp_path):
    counts = np.full((2, 2), 29315, np.uint16)
    record(tmp_path, [Frame(counts), Frame(counts, calibration=Linear(0.02))])
    frames = open_recording(tmp_path, SourceSettings(scale="centikelvin"))
    assert [frame.celsius[0, 0] for frame in frames] == pytest.approx([20, 313.15], abs=0.01)


def format_1_frames():
    """Every pixel type, calibration and field, with odd sides. format_1/ holds them: never rewrite it."""
    counts = np.arange(15).reshape(3, 5)
    planck = Planck(
        r=1.5e6,
        b=1400,
        f=1,
        gain=1.05,
        offset=-7000,
        ceiling=65535,
        emissivity=0.9,
        distance_m=5,
        reflected_c=21,
    )
    pose = Pose(
        latitude=47.1,
        longitude=8.2,
        height_m=30,
        yaw_deg=90,
        pitch_deg=-45,
        roll_deg=2,
        fov_deg=57,
        range_m=42,
        above_ground_m=28,
        place_error_m=1.5,
        angle_error_deg=0.5,
    )
    return [
        Frame(
            (29000 + 300 * counts).astype(np.uint16), 1.5, 7, Linear(0.01, -273.15, 65535), pose, "a camera"
        ),
        Frame((18000 + counts).astype(np.uint16), 1.75, 8, planck, still=True),
        Frame((17 * counts).astype(np.uint8), 2.0, 9, new_scene=True),
        Frame(np.where(counts, counts / 7, np.nan).astype(np.float32), 2.25, 10, Linear(1, 0)),
    ]


def test_a_recording_in_the_first_format_stays_readable():
    assert contents(open_recording(ROOT / "tests/recording/format_1")) == contents(format_1_frames())


def test_a_newer_format_is_refused(tmp_path):
    index = tmp_path / "000001.jsonl"
    index.write_text('{"format":"edgeseg-recording","version":2}\n')
    with pytest.raises(SourceError, match="newer edgeseg"):
        open_recording(tmp_path)


@pytest.fixture(scope="module")
def three_segments(tmp_path_factory):
    folder, frames = tmp_path_factory.mktemp("whole"), flight(25)
    record(folder, frames)
    return folder, frames


@given(
    suffix=st.sampled_from([".mkv", ".jsonl"]),
    place=st.floats(0, 0.9),
    damage=st.sampled_from(["cut", "zeros", "gone"]),
)
def test_what_a_power_cut_does_to_one_segment_costs_no_other(
    three_segments, tmp_path_factory, suffix, place, damage
):
    original, frames = three_segments
    folder = shutil.copytree(original, tmp_path_factory.mktemp("damaged") / "flight")
    victim = (folder / "000002").with_suffix(suffix)
    whole = victim.read_bytes()
    start = int(place * len(whole))
    victim.write_bytes(whole[:start] + (bytes(512) + whole[start + 512 :] if damage == "zeros" else b""))
    if damage == "gone":
        victim.unlink()

    read = contents(open_recording(folder))
    assert read == contents(frames[: len(read) - 5] + frames[20:])
    assert len(read) >= 15


def test_a_lost_segment_is_named(tmp_path):
    record(tmp_path, flight(15))
    (tmp_path / "000002.jsonl").unlink()
    source = open_recording(tmp_path)
    assert len(list(source)) == 10
    assert source.skipped == [f"{tmp_path}/000002.mkv: cut short or damaged after 0 frames"]


def test_a_recording_without_a_whole_frame_says_so(tmp_path):
    record(tmp_path, flight(2))
    (tmp_path / "000001.mkv").write_bytes(b"")
    with pytest.raises(SourceError, match="no whole frame"):
        list(open_recording(tmp_path))


def test_a_segment_is_finished_when_the_camera_stalls(tmp_path, monkeypatch):
    monkeypatch.setattr(writer, "SEGMENT_S", 0.2)
    synced = []
    monkeypatch.setattr(writer, "_sync", synced.append)
    recording = Recorder(tmp_path)
    recording.write(flight(1)[0])
    wait_until(lambda: len(synced) == 3)
    assert {path.name for path in synced} == {"000001.mkv", "000001.jsonl", tmp_path.name}
    assert contents(open_recording(tmp_path)) == contents(flight(1))
    recording.close()


def test_a_stuck_disk_never_blocks_and_its_backlog_is_bounded(tmp_path, monkeypatch, caplog):
    unstuck, write = threading.Event(), writer.SegmentWriter.write
    monkeypatch.setattr(writer.SegmentWriter, "write", lambda *given: unstuck.wait(60) and write(*given))
    frames = flight(100)
    monkeypatch.setattr(recorder, "MAX_WAITING_BYTES", 10 * frames[0].pixels.nbytes)
    recording = Recorder(tmp_path)
    for frame in frames:
        recording.write(frame)

    assert "slower than the camera; 90 frames left out" in recording.problem
    assert len([entry for entry in caplog.records if entry.levelno >= logging.WARNING]) == 1
    unstuck.set()
    recording.close()
    assert contents(open_recording(tmp_path)) == contents(frames[:10])


def test_recording_pauses_on_a_full_disk_and_goes_on_when_there_is_room(tmp_path, monkeypatch):
    disk, frames = SimpleNamespace(free=1000), flight(3)
    monkeypatch.setattr(recorder.shutil, "disk_usage", lambda _: disk)
    monkeypatch.setattr(recorder, "RETRY_S", 0)
    recording = Recorder(tmp_path)
    recording.write(frames[0])
    wait_until(lambda: "the disk is full; 1 frames" in recording.problem)

    disk.free = 1 << 40
    recording.write(frames[1])
    recording.close()
    assert contents(open_recording(tmp_path)) == contents(frames[1:2])


def test_a_folder_that_cannot_be_made_is_reported(tmp_path):
    (tmp_path / "file").touch()
    assert "cannot record" in record(tmp_path / "file" / "flight", flight(2)).problem


def in_child(program, folder):
    preamble = "import sys; from tests.recording.test_recording import *; folder = sys.argv[1]\n"
    command = [sys.executable, "-c", preamble + program, folder]
    return subprocess.run(command, cwd=ROOT, capture_output=True, text=True, timeout=120)


@pytest.mark.slow
def test_a_write_error_that_opencv_hides_is_reported(tmp_path):
    program = (
        "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (8000, 8000))\n"
        "print(record(folder, flight(10)).problem)"
    )
    assert "000001.mkv was cut short" in in_child(program, tmp_path).stdout


@pytest.mark.slow
def test_kill_9_costs_one_segment_at_most(tmp_path):
    program = (
        "import os, pathlib; recording = Recorder(folder)\n"
        "for frame in flight(25): recording.write(frame)\n"
        "wait_until(pathlib.Path(folder, '000003.mkv').exists); os.kill(os.getpid(), 9)"
    )
    assert in_child(program, tmp_path).returncode == -signal.SIGKILL
    read = contents(open_recording(tmp_path))
    assert len(read) >= 20
    assert read == contents(flight(len(read)))


@pytest.mark.slow
def test_run_records_what_the_source_gave(tmp_path):
    simulator = {"width": 160, "height": 128, "duration_s": 1}
    flags = [f"--set=simulator.{name}={value}" for name, value in simulator.items()]
    sockets = ["--publish", free_address(), "--link", free_address()]
    assert run_edgeseg("run", "--record", "--store", tmp_path, *sockets, *flags).returncode == 0

    (folder,) = (tmp_path / "recordings").iterdir()
    flown = edgeseg.open_source("simulator", edgeseg.Settings().updated(simulator=simulator))
    for recorded, original in zip(edgeseg.open_source(folder), flown, strict=True):
        assert np.array_equal(recorded.celsius, original.celsius)
        assert (recorded.pose, recorded.time_s) == (original.pose, original.time_s)
