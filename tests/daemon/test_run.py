"""`edgeseg run` as its own process."""

import contextlib
import json
import os
import signal
import socket
import subprocess
import sys
import time

import cv2
import pytest

from edgeseg.store import Store
from tests.scenes import hot_joint, write_video
from tests.support import assert_refused, edgeseg, free_address, running, wait_until

pytestmark = pytest.mark.slow


@pytest.fixture
def flags(tmp_path):
    return "--link", free_address(), "--publish", free_address(), "--store", tmp_path / "store"


def watched(tmp_path, flags, *arguments):
    """Run to the end beside `edgeseg watch`, and return what it printed, by topic."""
    printed = tmp_path / "watch.jsonl"

    def heard():
        lines = printed.read_text().splitlines(keepends=True)
        messages = [json.loads(line) for line in lines if line.endswith("\n")]
        return {topic: [m for m in messages if m["topic"] == topic] for topic in ("mask", "alert", "status")}

    with printed.open("w") as output, running("watch", flags[1], "--json", stdout=output):
        done = edgeseg("run", *arguments, *flags)
        assert done.returncode == 0, done.stderr
        wait_until(lambda: any(status["source"] == "ended" for status in heard()["status"]))
        with Store.read(tmp_path / "store") as store:
            wait_until(lambda: len(heard()["alert"]) == store.last_number())
    return heard()


def test_a_video_plays_at_its_own_rate_and_reaches_a_watcher(tmp_path, flags):
    video = write_video(tmp_path / "clip.mkv", map(hot_joint, range(20)), fps=10)
    heard = watched(tmp_path, flags, video, "--scale", "centikelvin")
    assert sum(status["source"] == "ok" for status in heard["status"]) >= 2
    assert [alert["event"] for alert in heard["alert"]] == ["raised", "closed"]
    assert heard["alert"][0]["grade"]["peak_c"] == pytest.approx(65, abs=0.3)
    last = heard["status"][-1]
    assert (last["frames"] + last["drops"], last["budget_ms"], last["findings"]) == (20, 100, 1)


def test_no_still_is_dropped(tmp_path, flags):
    (tmp_path / "in").mkdir()
    for index in range(12):
        cv2.imwrite(str(tmp_path / f"in/{index}.png"), hot_joint(index))
    heard = watched(tmp_path, flags, tmp_path / "in")
    assert heard["status"][-1]["budget_ms"] is None
    raised = [alert["origin"].rpartition("/")[2] for alert in heard["alert"] if alert["event"] == "raised"]
    assert raised == [f"{index}.png" for index in range(12)]
    assert (heard["status"][-1]["frames"], heard["status"][-1]["drops"]) == (12, 0)


@pytest.mark.parametrize(
    ("name", "frames"), [("files/boson_helicopter_pan.mp4", 305), ("power-hotspot-boxes/raw16", 78)]
)
def test_real_recordings_reach_a_watcher(tmp_path, flags, data, name, frames):
    heard = watched(tmp_path, flags, data / name)
    assert heard["status"][-1]["frames"] + heard["status"][-1]["drops"] == frames
    assert heard["mask"] and heard["alert"]


def test_loop_goes_on_until_time_is_up(tmp_path, flags):
    video = write_video(tmp_path / "clip.mkv", map(hot_joint, range(3)))
    assert edgeseg("run", video, "--loop", "--seconds", 2, *flags).returncode == 0
    with Store.read(tmp_path / "store") as store:
        assert store.flights()[0].frames > 6


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_systemd_is_told_and_a_signal_stops_it_cleanly(tmp_path, flags, stop):
    name = f"edgeseg-test-{os.getpid()}-{time.monotonic_ns()}"
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
        manager.bind(f"\0{name}")
        manager.settimeout(200)
        with running("run", *flags, env=os.environ | {"NOTIFY_SOCKET": f"@{name}"}) as process:
            while manager.recv(100) != b"READY=1":
                pass
            assert [manager.recv(100) for _ in range(2)] == [b"WATCHDOG=1"] * 2
            while "raised" not in process.stderr.readline():
                assert process.poll() is None
            process.send_signal(stop)
            while manager.recv(100) != b"STOPPING=1":
                pass
            assert process.wait(20) == 0 and "Traceback" not in process.stderr.read()
    with Store.read(tmp_path / "store") as store:
        assert store.alerts() and not store.left_open()


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_stops_it_while_a_stream_opens(flags, stop):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        silent.settimeout(60)
        url = f"rtsp://127.0.0.1:{silent.getsockname()[1]}/live"
        with running("run", url, "--set", "camera.timeout_s=60", *flags) as process, silent.accept()[0]:
            process.send_signal(stop)
            assert (process.wait(20), process.stderr.read()) == (0, "")


def test_a_looped_folder_names_its_pictures_and_its_bad_file_once(tmp_path, flags):
    (tmp_path / "in").mkdir()
    for name in "ab":
        cv2.imwrite(str(tmp_path / f"in/{name}.png"), hot_joint())
    (tmp_path / "in/c\x1b[2J\n.png").write_bytes(b"\x89PNG\r\n\x1a\n")
    done = edgeseg("run", tmp_path / "in", "--loop", "--seconds", 1, *flags)
    assert done.returncode == 0 and "b.png: finding 2 raised" in done.stderr
    assert done.stderr.count("c?[2J?.png") == 1 and "1 file not read in full" in done.stderr


def test_what_cannot_start_is_refused_in_one_line(tmp_path, flags):
    (tmp_path / "torn.mp4").write_bytes(bytes(range(256)))
    assert_refused(edgeseg("run", tmp_path / "absent.mp4", *flags), "absent.mp4")
    assert_refused(edgeseg("run", tmp_path / "torn.mp4", *flags), "torn.mp4")
    video = write_video(tmp_path / "counts.mkv", [hot_joint()] * 2)
    assert_refused(edgeseg("run", video, "--set", "findings.limit_c=70", *flags), "no temperatures")
    with socket.create_server(("127.0.0.1", int(flags[3].rpartition(":")[2]))):
        assert_refused(edgeseg("run", *flags), flags[3], "in use")


COMPILED_IN_FLIGHT = """
import sys, itertools, numba.core.dispatcher, edgeseg
from edgeseg.daemon.rehearsal import rehearse
from edgeseg.records.segmentation import Effort

settings = edgeseg.load_settings(clustering={"method": sys.argv[1]}, simulator={"fps": 4})
frames = list(itertools.islice(edgeseg.open_source(None, settings), 12))
rehearse(settings, ["uint16"])
numba.core.dispatcher.Dispatcher.compile = lambda kernel, signature: sys.exit(f"{kernel} {signature}")
pipeline = edgeseg.Pipeline(settings)
for frame, effort in zip(frames, itertools.cycle(Effort)):
    pipeline.process(frame, effort)
for odd in (frames[0].pixels[:3, :2], frames[0].pixels * 0, frames[0].pixels.T):
    pipeline.process(odd)
"""


@pytest.mark.parametrize("method", ["adaptive", "fcm", "nfc", "difcm"])
def test_nothing_compiles_after_the_rehearsal(method):
    done = subprocess.run([sys.executable, "-c", COMPILED_IN_FLIGHT, method], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_a_terminal_that_takes_no_more_lines_does_not_stop_the_flight(tmp_path, flags):
    video = write_video(tmp_path / "clip.mkv", map(hot_joint, range(20)))
    unread, terminal = socket.socketpair()
    with unread, terminal:
        with contextlib.suppress(BlockingIOError):
            while True:
                terminal.send(bytes(4096), socket.MSG_DONTWAIT)
        with running("run", video, *flags, stderr=terminal) as process:
            assert process.wait(200) == 0
    with Store.read(tmp_path / "store") as store:
        assert [alert.event for alert in store.alerts()] == ["raised", "closed"]
