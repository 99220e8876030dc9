"""`edgeseg ground` and `edgeseg demo` as real processes."""

import os
import signal
import socket
from pathlib import Path

import pytest

from edgeseg.store import Store
from tests.ground.support import alert, ask, listen, snapshot
from tests.support import assert_refused, edgeseg, free_address, running, wait_until

pytestmark = pytest.mark.slow


def address_of(process):
    line = process.stdout.readline()
    assert line.startswith("Open http://127.0.0.1:"), process.stderr.read()
    return line.split()[1]


@pytest.fixture
def scratch(tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    return tmp_path


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_ground_tells_systemd_keeps_its_own_store_and_stops_cleanly(aircraft, monkeypatch, stop):
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
        manager.bind("")
        manager.settimeout(60)
        monkeypatch.setenv("NOTIFY_SOCKET", "@" + manager.getsockname()[1:].decode())
        aircraft.find(alert())
        with running("ground", aircraft.address, "--port", 0) as station:
            url = address_of(station)
            assert manager.recv(100) == b"READY=1"
            assert ask(url).status == 200
            wait_until(lambda: snapshot(url)["findings"])
            with listen(url):
                station.send_signal(stop)
                assert (station.communicate(timeout=30)[1], station.returncode) == ("", 0)
    state = Path(os.environ["XDG_STATE_HOME"], "edgeseg")
    assert [folder.name for folder in state.iterdir()] == ["ground"]
    with Store.read(state / "ground") as store:
        assert len(store.findings()) == 1


def test_ground_names_what_stops_it(tmp_path):
    link = free_address()
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert_refused(edgeseg("ground", link, "--port", port), str(port), "in use")
    assert_refused(edgeseg("ground", "http://x/y", "--port", 0), "http://x/y", "not an address")
    assert_refused(edgeseg("ground", link, "--port", 0, "--keys", tmp_path), "key")
    with Store(tmp_path):
        assert_refused(edgeseg("ground", link, "--port", 0, "--store", tmp_path), "another edgeseg")


def test_demo_prints_alerts_and_touches_nothing_that_is_real(scratch, tmp_path_factory):
    real = tmp_path_factory.mktemp("real")
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        (real / "real.toml").write_text(
            f"[link]\naddress = 'tcp://127.0.0.1:{port}'\npublish = 'tcp://127.0.0.1:{port}'\n"
            f"[store]\ndirectory = '{real}/aircraft'\n[ground]\nport = {port}\nstore = '{real}/ground'\n"
        )
        demo = edgeseg("demo", "--seconds", 2, "--config", real / "real.toml")
    assert (demo.returncode, demo.stderr) == (0, "")
    assert "Open http://127.0.0.1:" in demo.stdout and "finding 1 raised" in demo.stdout
    assert [path.name for path in real.iterdir()] == ["real.toml"]
    assert not list(scratch.iterdir()) and not Path(os.environ["XDG_STATE_HOME"]).exists()


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_the_flight_never_outlives_the_demo(scratch, stop):
    with running("demo") as demo:
        url = address_of(demo)
        wait_until(lambda: snapshot(url)["aircraft"][0]["name"] == "Simulator", timeout=200)
        demo.send_signal(stop)
        # The flight shares these pipes, so they close only when it has gone too.
        errors = demo.communicate(timeout=30)[1]
    if stop == signal.SIGINT:
        assert (demo.returncode, errors, list(scratch.iterdir())) == (0, "", [])
