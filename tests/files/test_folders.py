import os

import numpy as np
import pytest

from edgeseg import open_source
from edgeseg.errors import SettingsError, SourceError
from edgeseg.records.calibration import CELSIUS
from edgeseg.records.frame import Frame
from edgeseg.sources import list_files
from edgeseg.sources.recording import Recorder
from tests.files.samples import (
    centikelvin,
    dji_jpeg,
    encoded,
    fff,
    flir_counts,
    frames_of,
    grid_text,
    scene,
    write_video,
    written,
)
from tests.support import assert_refused, edgeseg

COUNTS = centikelvin(scene())
PNG = encoded(COUNTS, ".png")


def test_files_are_listed_in_natural_order_without_their_companions(tmp_path):
    listed = ["IR_1.PNG", "ir_2", "IR_10.png", "IR_10_b.png", "text grid.txt"]
    for name in [*listed, ".hidden.png", "IR_1.THM"]:
        written(tmp_path / name, grid_text(scene()) if "txt" in name else PNG)
    for name in ("a.srt", "README.md", "a.json", "labels.txt"):
        written(tmp_path / name, "0 0.5 0.5 0.1 0.1\n")
    written(tmp_path / "Thumbs.db", bytes(500))
    (tmp_path / "masks.png").mkdir()
    assert [path.name for path in list_files(tmp_path)] == listed


def test_each_still_is_a_scene_unless_fps_makes_a_sequence(tmp_path):
    for n, image in enumerate([COUNTS, COUNTS, COUNTS[:40]]):
        written(tmp_path / f"{n}.png", encoded(image, ".png"))
    with open_source(tmp_path) as source:
        assert (source.kind, source.count) == ("stills", 3)
        got = [(frame.origin, frame.still, frame.new_scene) for frame in source]
    assert got == [(str(tmp_path / f"{n}.png"), True, True) for n in range(3)]
    got = [(frame.time_s, frame.still, frame.new_scene) for frame in frames_of(tmp_path, fps=5)]
    assert got == [(0, False, True), (0.2, False, False), (0.4, False, True)]


def test_time_runs_on_through_videos_and_stills(tmp_path):
    write_video(tmp_path / "1.mkv", [COUNTS] * 3)
    write_video(tmp_path / "2.mkv", [COUNTS] * 2)
    written(tmp_path / "3.png", PNG)
    frames = frames_of(tmp_path)
    assert (np.diff([frame.time_s for frame in frames]) > 0).all()
    assert [frame.new_scene for frame in frames] == [True, False, False, True, False, True]


def test_a_bad_file_is_named_and_loses_no_other(tmp_path, caplog):
    for name, content in {"1.png": PNG[:99], "2.png": PNG, "3.mp4": b"", "4.png": PNG, "5.csv": "x"}.items():
        written(tmp_path / name, content)
    with open_source(tmp_path) as source:
        assert len(list(source)) == 2
    for name, skipped, message in zip(
        ("1.png", "3.mp4", "5.csv"), source.skipped, caplog.messages, strict=True
    ):
        assert name in skipped
        assert name in message


def test_advice_is_given_once_for_a_folder(tmp_path, caplog):
    for n in range(3):
        written(tmp_path / f"{n}.jpg", dji_jpeg(centikelvin(scene(256, 320)), (320, 256)))
    assert (len(frames_of(tmp_path)), len(caplog.messages)) == (3, 1)


def test_names_in_another_encoding_are_read_and_printable(tmp_path):
    write_video(tmp_path / "a.mkv", [COUNTS]).rename(tmp_path / os.fsdecode(b"caf\xe9.mkv"))
    assert frames_of(tmp_path)[0].origin.encode().endswith(b".mkv")


def test_a_source_with_nothing_to_give_fails_at_open_and_logs_nothing(tmp_path, caplog):
    (tmp_path / "empty").mkdir()
    (tmp_path / "bad").mkdir()
    written(tmp_path / "bad" / "a.png", b"")
    os.mkfifo(tmp_path / "pipe")
    causes = {"absent.mp4": "No such file", "empty": "no pictures", "bad": "a.png", "pipe": "not a file"}
    for name, cause in causes.items():
        with pytest.raises(SourceError, match=f"{name}: .*{cause}"):
            open_source(tmp_path / name)
    assert not caplog.messages


def test_a_misspelt_keyword_is_named(tmp_path):
    with pytest.raises(SettingsError, match="emissivity"):
        open_source(tmp_path, emisivity=0.9)


@pytest.mark.parametrize("frames_taken", [0, 1])
def test_closing_releases_the_file(tmp_path, frames_taken):
    path = write_video(tmp_path / "a.mkv", [COUNTS] * 3)
    with open_source(path) as source:
        for _ in range(frames_taken):
            next(iter(source))
    assert str(path) not in [os.path.realpath(entry) for entry in os.scandir("/dev/fd")]


@pytest.mark.slow
def test_an_unreadable_video_gives_one_line(tmp_path):
    path = written(tmp_path / "flight.mp4", b"\0\0\0\x18ftypmp42" + bytes(3000))
    assert_refused(edgeseg("run", path), "flight.mp4", "damaged")


def test_every_file_that_lost_frames_is_listed_and_logged_once(tmp_path, caplog):
    content = (fff(flir_counts(scene())) * 3)[:-100]
    paths = [written(tmp_path / name, content) for name in ("a.seq", "b.seq")]
    with open_source(tmp_path) as source:
        assert len(list(source)) == 4
    assert source.skipped == [f"{path}: cut short or damaged; whole frames read: 2" for path in paths]
    assert caplog.messages == source.skipped


def test_a_recording_among_photos_keeps_its_temperatures_and_its_pace(tmp_path):
    recorder = Recorder(tmp_path)
    for index in range(3):
        recorder.write(Frame(scene(), time_s=100 + index / 2, calibration=CELSIUS))
    recorder.close()
    written(tmp_path / "photo.fff", fff(flir_counts(scene())))
    frames = frames_of(tmp_path)
    np.testing.assert_allclose([frame.celsius for frame in frames], [scene()] * 4, atol=0.01)
    assert [frame.time_s for frame in frames] == [0, 0.5, 1, 2]
