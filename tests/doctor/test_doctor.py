import json
import os
from types import SimpleNamespace

import numpy as np
import pytest

from edgeseg.daemon.doctor import board, radios
from edgeseg.daemon.doctor.budget import check_budget
from edgeseg.daemon.doctor.camera import Footage, check_camera, check_frame_rate, check_temperatures, watch
from edgeseg.link.keys import make_keys
from edgeseg.records.calibration import Linear
from edgeseg.records.frame import Frame
from edgeseg.settings import Settings
from tests.scenes import hot_joint, write_video
from tests.support import edgeseg
from tests.telemetry.test_autopilot import udp_peer


def settings(**changes):
    return Settings().updated(**changes)


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    return str(write_video(tmp_path_factory.mktemp("doctor") / "clip.mkv", map(hot_joint, range(8)), fps=10))


@pytest.mark.parametrize(
    ("scale", "verdict", "words"),
    [
        ("centikelvin", "ok", "to 65."),
        (None, "warning", "no scale"),
        ("boson-low-gain", "failed", "above 150"),
        ("decikelvin", "failed", "impossible"),
    ],
)
def test_temperatures(clip, scale, verdict, words):
    chosen = settings(source={"address": clip, "scale": scale})
    check = check_temperatures(watch(chosen), chosen)
    assert (check.verdict, bool(check.remedy)) == (verdict, verdict != "ok")
    assert words in check.detail


def test_dead_pixels_are_not_temperatures():
    def check(pixels):
        return check_temperatures(Footage(frames=[Frame(pixels, calibration=Linear(0.01))]), settings())

    assert check(np.uint16([[0, 29305, 30305, 31305]])).detail.startswith("19.9 to 39.9 C, median 29.9 C")
    assert check(np.full((2, 2), np.nan)).verdict == "failed"


@pytest.mark.parametrize(
    ("times_s", "verdict", "words"),
    [
        ([0, 0.1, 0.2, 0.3], "ok", "10.0 frames"),
        ([0, 0.4, 0.8], "warning", "2.5 frames"),
        ([0, 0.1, 1.6, 1.7], "warning", "10.0 frames a second, with a gap of 1.5 s"),
        ([0], "skipped", "sequence"),
    ],
)
def test_frame_rate(times_s, verdict, words):
    check = check_frame_rate(Footage(frames=[Frame(hot_joint())], times_s=times_s))
    assert check.verdict == verdict
    assert words in check.detail


def test_a_wrong_setting_is_not_blamed_on_the_cable():
    check = check_camera(watch(settings(source={"address": "camera"}, camera={"model": "lepten"})))
    assert check.verdict == "failed"
    assert "setting" in check.remedy


def test_budget(clip):
    footage = watch(settings(source={"address": clip}))
    assert check_budget(footage, settings(daemon={"budget_ms": 60_000})).verdict == "ok"
    assert "least effort" in check_budget(footage, settings(daemon={"budget_ms": 1e-4})).detail
    assert "of 100 ms" in check_budget(footage, settings()).detail
    assert check_budget(footage, settings(findings={"limit_c": 60})).verdict == "failed"


def test_telemetry(monkeypatch):
    def check(**telemetry):
        return radios.check_telemetry(settings(telemetry=telemetry), Footage())

    assert check().verdict == "warning"
    assert check(mavlink="nonsense").verdict == "failed"
    with udp_peer() as (peer, address):
        monkeypatch.setattr(radios, "LISTEN_S", 60)
        assert check(mavlink=address, fov_deg=40).verdict == "ok"
        assert "fov_deg" in check(mavlink=address).remedy
        monkeypatch.setattr(radios, "LISTEN_S", 0.2)
        peer.fix = False
        assert check(mavlink=address).verdict == "failed"
    assert "nothing heard" in check(mavlink=address).detail


def test_keys(tmp_path):
    def check(**link):
        return radios.check_keys(settings(link={"address": "0.0.0.0:5556"} | link).link)

    make_keys(tmp_path)
    assert check().verdict == "failed"
    assert "anyone" in check(insecure=True).detail
    assert "this machine only" in check(address="localhost").detail
    assert check(keys=tmp_path).verdict == "ok"
    (tmp_path / "aircraft/aircraft.key_secret").write_text("")
    assert check(keys=tmp_path).verdict == "failed"


@pytest.mark.parametrize(
    ("free_mb", "record", "verdict"),
    [
        (50, False, "failed"),
        (300, False, "warning"),
        (600, False, "ok"),
        (600, True, "warning"),
        (9000, True, "ok"),
    ],
)
def test_disk(clip, tmp_path, monkeypatch, free_mb, record, verdict):
    monkeypatch.setattr(board.shutil, "disk_usage", lambda _: SimpleNamespace(free=free_mb * 1e6))
    chosen = settings(source={"address": clip}, store={"directory": tmp_path / "new/store", "record": record})
    assert board.check_disk(chosen.store, watch(chosen)).verdict == verdict
    assert not list(tmp_path.iterdir())


def test_a_store_that_cannot_be_written_fails(clip):
    assert (
        board.check_disk(settings(store={"directory": f"{clip}/store"}).store, Footage()).verdict == "failed"
    )


@pytest.mark.parametrize(
    ("celsius", "cooling", "flags", "verdict", "words"),
    [
        (45, 0, "0x0", "ok", "45 C"),
        (75, 0, "0x0", "warning", "75 C"),
        (45, 2, "0x0", "failed", "throttled"),
        (82, 0, "0x60006", "failed", "throttled"),
        (45, 0, "0x50005", "failed", "voltage"),
        (45, 0, "0x50000", "warning", "voltage"),
        (45, 0, "0x80000", "warning", "since boot"),
    ],
)
def test_processor(tmp_path, monkeypatch, celsius, cooling, flags, verdict, words):
    files = {
        "thermal_zone0": {"type": "cpu-thermal", "temp": celsius * 1000},
        "thermal_zone1": {"type": "PMIC-Die", "temp": 100_000},
        "cooling_device0": {"type": "cpufreq-cpu0", "cur_state": cooling},
        "cooling_device1": {"type": "pwm-fan", "cur_state": 3},
        "bin": {"vcgencmd": f"#!/bin/sh\necho throttled={flags}"},
    }
    for folder, contents in files.items():
        (tmp_path / folder).mkdir()
        for name, value in contents.items():
            (tmp_path / folder / name).write_text(f"{value}\n")
    (tmp_path / "bin/vcgencmd").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path / "bin"), prepend=os.pathsep)
    monkeypatch.setattr(board, "THERMAL", tmp_path)

    check = board.check_processor()
    assert check.verdict == verdict
    assert words in check.detail


@pytest.mark.slow
def test_a_failure_has_a_remedy_hides_no_other_check_and_sets_the_exit_status(tmp_path):
    done = edgeseg("doctor", tmp_path / "absent.mkv", "--json")
    checks = {check["subject"]: check for check in map(json.loads, done.stdout.splitlines())}
    assert (done.returncode, done.stderr) == (1, "")
    assert [checks[subject]["verdict"] for subject in ("camera", "budget")] == ["failed", "skipped"]
    assert "MB free" in checks["disk"]["detail"]
    assert all(check["remedy"] for check in checks.values() if check["verdict"] in ("warning", "failed"))
