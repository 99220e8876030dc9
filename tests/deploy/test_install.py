"""Bundle, install, fly, upgrade and uninstall, in a scratch root."""

import os
import re
import socket
import subprocess
import sys
import tempfile
import urllib.request
from contextlib import contextmanager
from pathlib import Path

import pytest

from edgeseg import Client
from edgeseg.store import Store
from tests.scenes import hot_joint, write_video
from tests.support import ROOT, free_address, free_port

pytestmark = [
    pytest.mark.slow,
    pytest.mark.timeout(1200),
    pytest.mark.skipif(
        not os.environ.get("EDGESEG_TEST_INSTALL"),
        reason="downloads wheels, needs root and takes minutes: set EDGESEG_TEST_INSTALL=1",
    ),
]

SYSTEM_PYTHON = "/usr/bin/python3"


def run(*command, **environment):
    return subprocess.run(command, capture_output=True, text=True, env=os.environ | environment)


def succeed(*command, **environment):
    done = run(*command, **environment)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def contents(*folders):
    return {path: path.read_bytes() for folder in folders for path in folder.rglob("*") if path.is_file()}


@contextmanager
def service(root, name, *flags):
    """The unit's own command, user and environment, from when it is ready. Its sandbox needs systemd."""

    def in_root(key):
        value = " ".join(re.findall(rf"(?m)^{key}=(.*)", (root / "etc/systemd/system" / name).read_text()))
        return re.sub(r"/(opt|etc|var)/", rf"{root}/\1/", value.replace("$AIRCRAFT", "")).split()

    uid, gid = map(int, re.search(r"(?m)^edgeseg:x:(\d+):(\d+)", (root / "etc/passwd").read_text()).groups())
    state = root / "var/lib" / in_root("StateDirectory")[0]
    state.mkdir(exist_ok=True)
    os.chown(state, uid, gid)
    environment = dict(item.split("=") for item in in_root("Environment"))
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
        manager.bind(str(root / f"{name}.notify"))
        Path(manager.getsockname()).chmod(0o666)
        manager.settimeout(300)
        environment["NOTIFY_SOCKET"] = manager.getsockname()
        command = [*in_root("ExecStart"), "--store", state / "store", *flags]
        with subprocess.Popen(
            command, env=environment, cwd="/", user=uid, group=gid, extra_groups=[]
        ) as process:
            try:
                while manager.recv(100) != b"READY=1":
                    pass
                yield manager
                process.terminate()
                assert process.wait(60) == 0
            finally:
                process.kill()


@pytest.fixture
def scratch():
    # Not tmp_path, which the service's user could not enter.
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o755)
        yield Path(folder)


def test_the_life_of_an_installation(scratch):
    root, bundle = scratch / "root", scratch / "bundle"
    config, cache, store = root / "etc/edgeseg", root / "var/cache/edgeseg", root / "var/lib/edgeseg/store"
    version = succeed(SYSTEM_PYTHON, "-c", "import sys; print('%d.%d' % sys.version_info[:2])").strip()
    succeed(ROOT / "deploy/bundle.sh", bundle, version, os.uname().machine, PYTHON=sys.executable)
    install = bundle / "deploy/install.sh", "--root", root

    advice = succeed(*install, "--preset", "pi-lepton", PYTHON=SYSTEM_PYTHON)
    (ground_keys,) = root.glob("**/" + re.search(r"edgeseg ground tcp://\S+:5556 --keys (\S+)", advice)[1])
    assert (root / "etc/systemd/system/multi-user.target.wants/edgeseg.service").is_symlink()
    assert (root / "etc/udev/rules.d/70-edgeseg.rules").exists()
    assert re.search(r"(?m)^video:.*edgeseg", (root / "etc/group").read_text())
    assert 'model = "lepton"' in (config / "edgeseg.toml").read_text()
    for private in config / "edgeseg.toml", *root.glob("**/*.key_secret"):
        assert not private.stat().st_mode & 0o007, private

    compiled, link, port = contents(cache), free_address(), free_port()
    clip = write_video(scratch / "clip.mkv", map(hot_joint, range(30)))
    flags = [clip, "--loop", "--link", link, "--publish", free_address(), "--keys", config / "keys/aircraft"]
    with (
        service(root, "edgeseg.service", *flags) as manager,
        service(root, "edgeseg-ground.service", link, "--port", str(port), "--keys", config / "keys/ground"),
        Client(link, ground_keys) as client,
    ):
        assert next(message for message in client if message.topic == "alert").event == "raised"
        assert manager.recv(100) == b"WATCHDOG=1"
        assert urllib.request.urlopen(f"http://127.0.0.1:{port}/").status == 200
    assert compiled
    assert contents(cache) == compiled

    first, settings = (root / "opt/edgeseg/current").resolve(), (config / "edgeseg.toml").read_text()
    (config / "edgeseg.toml").write_text(f"aircraf = 'kite'\n{settings}")
    refused = run(*install, PYTHON=SYSTEM_PYTHON)
    assert refused.returncode == 1
    assert "did you mean 'aircraft'" in refused.stderr
    assert list(root.glob("opt/edgeseg/release-*")) == [first]

    (config / "edgeseg.toml").write_text(f"aircraft = 'kite'\n{settings}")
    kept = contents(config, store)
    succeed(*install, "--preset", "pi-p2pro", PYTHON=SYSTEM_PYTHON)
    assert list(root.glob("opt/edgeseg/release-*")) == [(root / "opt/edgeseg/current").resolve()] != [first]
    assert len(contents(cache)) == len(compiled)
    assert contents(config, store) == kept

    succeed(root / "opt/edgeseg/current/deploy/uninstall.sh", "--root", root)
    assert sorted(root.glob("[oeuv]*/**/*edgeseg*")) == [
        config,
        config / "edgeseg.toml",
        *sorted(root.glob("var/lib/**/*edgeseg*")),
    ]
    assert contents(config, store) == kept
    with Store.read(store) as flights:
        assert flights.findings()
