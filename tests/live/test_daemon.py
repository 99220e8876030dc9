"""Camera faults as the user of `edgeseg run` meets them."""

import contextlib
import os
import re
import signal
import subprocess
import sys
import time
from pathlib import Path

import cv2
import pytest

import edgeseg
from tests.live.network_camera import RtspCamera
from tests.live.scenes import BOSON, LEPTON, LEPTON_MODES, endless, lepton_frame, with_footer
from tests.scenes import hot_joint
from tests.support import ROOT, assert_refused, free_address, running
from tests.support import edgeseg as run_edgeseg

pytestmark = pytest.mark.slow


class Ground:
    """A client that notes all that it hears."""

    def __init__(self, client):
        self.client, self.heard = client, []

    def until(self, condition):
        deadline_s = time.monotonic() + 200
        while message := self.client.receive(deadline_s - time.monotonic()):
            self.heard.append(message)
            if condition(message):
                return message
        raise AssertionError(f"still waiting; the last status was {self.client.status}")

    def until_source(self, state):
        return self.until(lambda message: message.topic == "status" and message.source == state)

    def until_masks(self, count):
        for _ in range(count):
            self.until(lambda message: message.topic == "mask")

    def events(self):
        return [message.event for message in self.heard if message.topic == "alert"]


@contextlib.contextmanager
def flying(*arguments, **options):
    link = free_address()
    with (
        running("run", *arguments, "--link", link, "--publish", free_address(), **options) as daemon,
        edgeseg.Client(link) as client,
    ):
        yield daemon, Ground(client)


def joint(index):
    """It stays in place, under fresh noise."""
    return hot_joint(index % 2) + index % 7


def test_a_lepton_is_awaited_and_survives_its_shutter_unplugs_and_a_stall(plug, usb_environment):
    def plug_in():
        return plug(LEPTON, LEPTON_MODES, endless(lambda index: with_footer(joint(index))), period_s=0.03)

    def descriptors():
        return len(list(Path(f"/proc/{daemon.pid}/fd").iterdir()))

    patient = ["--wait-for-camera", "--set", "camera.timeout_s=60"]
    with flying("camera", *patient, env=os.environ | usb_environment) as (daemon, ground):
        assert "no USB camera" in ground.until_source("down").source_detail
        camera = plug_in()
        raised = ground.until(lambda message: message.topic == "alert")
        assert raised.grade.peak_c == pytest.approx(65, abs=1)

        camera.flowing.clear()
        shut_s = time.monotonic()
        assert "0.01" in ground.until_source("stalled").scale
        time.sleep(max(shut_s + 3 - time.monotonic(), 0))
        camera.flowing.set()
        ground.until_source("ok")
        ground.until_masks(10)
        assert camera.connections == 1
        assert ground.events().count("raised") == 1
        assert "closed" not in ground.events()

        counts = []
        for _ in range(4):
            camera.close()
            ground.until_source("down")
            camera = plug_in()
            ground.until_source("ok")
            counts.append(descriptors())
        assert min(counts[2:]) <= counts[0]

        camera.flowing.clear()
        time.sleep(0.2)
        daemon.send_signal(signal.SIGTERM)
        assert daemon.wait(30) == 0  # The read is still blocked.


def test_a_camera_that_hangs_is_reopened(plug, usb_environment):
    def hang_once(_):
        yield from map(lepton_frame, range(5))
        yield 100 if camera.connections == 1 else 0
        yield from map(lepton_frame, range(5, 3000))

    camera = plug(LEPTON, LEPTON_MODES, hang_once, period_s=0.03)
    with flying("camera", "--set=camera.timeout_s=1", env=os.environ | usb_environment) as (daemon, _):
        lines = iter(daemon.stderr)
        assert "no frame for" in next(line for line in lines if " down: " in line)
        assert any(" ok: " in line for line in lines)
    assert camera.connections > 1


def test_a_celsius_limit_is_refused_for_a_boson_with_no_scale(plug, usb_environment):
    plug(BOSON, ["Y16 320x256"], endless(lambda index: cv2.resize(joint(index), (320, 256))), period_s=0.03)
    sockets = ["--link", free_address(), "--publish", free_address()]
    refused = run_edgeseg(
        "run", "camera", *sockets, "--set=findings.limit_c=60", env=os.environ | usb_environment
    )
    assert refused.returncode == 1
    assert "limit_c" in refused.stderr.splitlines()[-1]


def test_an_absent_camera_is_refused_in_one_line(usb_environment):
    assert_refused(run_edgeseg("run", "/dev/video7", env=os.environ | usb_environment), "/dev/video7")


def test_a_stream_comes_back_and_its_password_shows_nowhere(tmp_path):
    def picture(index):
        grey = cv2.convertScaleAbs(joint(index)[:112], alpha=0.03, beta=-780)
        return cv2.cvtColor(grey, cv2.COLOR_GRAY2BGR)

    camera = RtspCamera(endless(picture), login="pilot:hunter2")
    flags = ["--store", tmp_path / "store", "--record"]
    with camera, flying(camera.url("pilot:hunter2@"), *flags) as (daemon, ground):
        ground.until(lambda message: message.topic == "alert")
        camera.close()
        ground.until_source("down")
        with RtspCamera(endless(picture), login="pilot:hunter2", port=camera.port):
            ground.until_source("ok")
            daemon.send_signal(signal.SIGTERM)
            log = "".join(daemon.communicate(timeout=60))
    assert daemon.returncode == 0
    assert run_edgeseg("report", tmp_path / "store", "--out", tmp_path / "report").returncode == 0

    kept = b"".join(path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())
    for text in log, repr(ground.heard), kept.decode("latin-1"):
        assert camera.url("***@") in text
        assert "hunter2" not in text


DRIVER = """
import time
import numpy as np

class Sensor:
    reads = 0

    def __enter__(self):
        return self

    def __exit__(self, *error):
        pass

    def read(self):
        Sensor.reads += 1
        time.sleep(0.03)
        if Sensor.reads == 3:
            raise RuntimeError("Too many retries")
        scene = np.random.default_rng(Sensor.reads).normal(5, 0.1, (24, 32))
        scene[:, 11:21] += 20
        scene[11:14, 15:18] += 45
        scene[3, 3] = np.nan
        return scene.ravel().tolist()
"""


def test_the_manuals_example_feeds_its_own_frames(tmp_path):
    (example,) = re.findall(r"```python\n(.*?)```", (ROOT / "docs/cameras.md").read_text(), re.DOTALL)
    link = free_address()
    (tmp_path / "example.py").write_text(example)
    (tmp_path / "my_driver.py").write_text(DRIVER)
    (tmp_path / "edgeseg.toml").write_text(f'[link]\naddress = "{link}"\npublish = "{free_address()}"')

    with (
        subprocess.Popen([sys.executable, "example.py"], cwd=tmp_path) as program,
        edgeseg.Client(link) as client,
    ):
        try:
            alert = Ground(client).until(lambda message: message.topic == "alert")
        finally:
            program.kill()
    assert alert.grade.peak_c == pytest.approx(70, abs=1)


def test_doctor_names_the_real_format_and_the_temperatures(plug, usb_environment):
    plug(LEPTON, LEPTON_MODES, endless(lambda index: with_footer(joint(index))), period_s=0.002)
    done = run_edgeseg("doctor", "camera", "--budget-ms", 60_000, env=os.environ | usb_environment)
    assert re.search(r"ok +camera +/dev/video0 \(FLIR Lepton, Y16 160x122\)", done.stdout)
    assert re.search(r"ok +temperatures +-5\.\d to 65\.\d C", done.stdout)
    assert done.returncode == ("\nfailed " in done.stdout)  # This machine itself may be hot or full.
