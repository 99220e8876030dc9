"""What can be checked of deploy/ and systemd/ without installing."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import msgspec
import pytest
from packaging.requirements import Requirement

from edgeseg.settings import load_settings
from edgeseg.sources.live.models import MODELS, choose_model
from tests.support import ROOT, assert_refused

DEPLOY = ROOT / "deploy"


def tool(name):
    path = shutil.which(name, path=f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    return path or pytest.skip(f"{name} is not installed")


def run(*command, **options):
    return subprocess.run(command, capture_output=True, text=True, timeout=120, **options)


def script(path, body):
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)
    return str(path)


def test_shellcheck_finds_nothing():
    scripts = [*DEPLOY.glob("*.sh"), DEPLOY / "edgeseg-doctor", ROOT / ".ci/run"]
    assert run(tool("shellcheck"), "--external-sources", *scripts, cwd=ROOT).stdout == ""


@pytest.mark.parametrize("name", ["edgeseg.service", "edgeseg-ground.service"])
def test_systemd_has_nothing_to_say_about_a_unit(tmp_path, name):
    def verify(text):
        (tmp_path / name).write_text(text.replace("/opt/edgeseg/current/bin/edgeseg", sys.executable))
        done = run(tool("systemd-analyze"), "verify", tmp_path / name)
        return done.stdout + done.stderr

    unit = (ROOT / "systemd" / name).read_text()
    assert verify(unit) == ""
    assert "RestartSecs" in verify(unit.replace("RestartSec", "RestartSecs"))


@pytest.mark.parametrize("preset", sorted(DEPLOY.glob("presets/*")), ids=lambda path: path.stem)
def test_a_preset_is_valid_with_or_without_its_commented_lines(tmp_path, preset):
    text = (DEPLOY / "edgeseg.toml").read_text() + preset.read_text()
    for variant in text, re.sub(r"(?m)^# ", "", text):
        (tmp_path / "edgeseg.toml").write_text(variant)
        settings = load_settings(tmp_path / "edgeseg.toml")
        assert settings.link.keys
        assert choose_model(settings.camera).names[0] in f"{preset.stem} generic"
    assert preset.stem in (DEPLOY / "install.sh").read_text()


def test_the_udev_rules_name_every_known_camera():
    ruled = re.findall(
        r'idVendor}=="(\w+)", ATTRS{idProduct}=="(\w+)"', (DEPLOY / "70-edgeseg.rules").read_text()
    )
    assert set(map(":".join, ruled)) == {usb_id for model in MODELS for usb_id in model.usb_ids}


@pytest.mark.parametrize("version", ["3.10", "3.11", "3.12", "3.13"])
def test_the_pins_meet_the_projects_requirements(version):
    project = msgspec.toml.decode((ROOT / "pyproject.toml").read_text())["project"]
    extras = project["optional-dependencies"]
    pins = dict(line.split("==") for line in (DEPLOY / f"pins/{version}.txt").read_text().splitlines())
    for needed in map(Requirement, ["pip", *project["dependencies"], *extras["ground"], *extras["mavlink"]]):
        assert pins.get(needed.name, "0") in needed.specifier, f"{needed}: run deploy/pin.sh"


@pytest.mark.skipif(sys.platform != "linux", reason="the installer is for Linux")
@pytest.mark.parametrize(
    ("python", "target", "option", "words"),
    [
        ("3.11 32", "", [], "32-bit"),
        ("3.8 64", "", [], "Python 3.8"),
        ("3.11 64", "", ["--preset", "pi-boson"], "no preset"),
        ("3.11 64", "", ["--force"], "unknown option"),
        ("3.11 64", "", [], "incomplete"),
        ("3.11 64", "Python 3.10 on aarch64", [], "is for Python 3.10"),
    ],
)
def test_the_installer_refuses_before_it_changes_anything(tmp_path, python, target, option, words):
    shutil.copytree(DEPLOY, tmp_path / "deploy")
    if target:
        (tmp_path / "wheels").mkdir()
        (tmp_path / "wheels/TARGET").write_text(target)
    environment = os.environ | {"PYTHON": script(tmp_path / "python", f"echo {python}")}
    assert_refused(
        run(tmp_path / "deploy/install.sh", "--root", tmp_path / "root", *option, env=environment), words
    )
    assert not (tmp_path / "root").exists()


def with_system(tmp_path, failing):
    """An environment whose system commands print their arguments, and fail if they hold these words."""
    for name in "systemctl", "udevadm", "runuser":
        script(tmp_path / name, f'echo "{name} $*"; case "{name} $*" in *"{failing}"*) exit 1 ;; esac')
    return {"PATH": f"{tmp_path}:{os.environ['PATH']}"}


@pytest.mark.parametrize(
    ("failing", "status"), [("nothing", 0), ("udevadm", 0), ("ground", 0), ("restart edgeseg.service", 1)]
)
def test_only_the_daemons_own_failure_fails_its_start(tmp_path, failing, status):
    done = run("bash", "-c", "source deploy/install.sh; start", cwd=ROOT, env=with_system(tmp_path, failing))
    assert done.stdout.startswith("systemctl daemon-reload\nudevadm control --reload\n")
    assert done.stdout.endswith("systemctl try-restart edgeseg.service\n")
    assert (done.returncode, "journalctl" in done.stderr) == (status, bool(status))


@pytest.mark.skipif(os.geteuid() != 0, reason="the script insists on root")
@pytest.mark.parametrize(
    ("failing", "status", "words"),
    [
        ("nothing", 0, ""),
        ("runuser", 1, ""),
        ("systemctl start", 1, "did not start"),
        ("is-enabled", 1, "systemctl enable"),
    ],
)
def test_the_doctor_script_passes_only_if_the_service_runs_afterwards(tmp_path, failing, status, words):
    done = run(DEPLOY / "edgeseg-doctor", "--strict", env=with_system(tmp_path, failing))
    assert re.match(r"systemctl stop .*\nrunuser --user edgeseg .* --strict\nsystemctl start ", done.stdout)
    assert done.returncode == status
    assert words in done.stderr
