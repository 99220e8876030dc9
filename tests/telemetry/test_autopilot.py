import contextlib
import os
import pty
import select
import socket
import threading
import time
import tty
from itertools import pairwise

import numpy as np
import pytest
from pymavlink.dialects.v20 import ardupilotmega as mavlink

from edgeseg.records.frame import Frame
from edgeseg.settings.telemetry import TelemetrySettings
from edgeseg.telemetry import TelemetryError, open_telemetry
from edgeseg.telemetry.pilot import MAX_WAITING, PilotQueue, pilot_text
from edgeseg.telemetry.timeline import Timeline
from tests.support import edgeseg, free_address, wait_until
from tests.telemetry import messages as m
from tests.telemetry.flights import alert_of

LIFETIME_S = 120


class Peer(contextlib.AbstractContextManager):
    """An autopilot that flies north at a ten-thousandth of a degree a second."""

    def __init__(self, readable, read, write):
        self.heard, self.silent, self.fix, self.start_s = [], False, True, time.monotonic()
        self._done = threading.Event()
        self._thread = threading.Thread(target=self._run, args=(readable, read, write))
        self._thread.start()

    def _run(self, readable, read, write):
        parser = mavlink.MAVLink(None)
        while not self._done.wait(0.02) and (boot_s := time.monotonic() - self.start_s) < LIFETIME_S:
            place = (45 + boot_s * 1e-4, 7) if self.fix else (0, 0)
            burst = m.heartbeat(), m.position(boot_s, *place), m.attitude(boot_s, 90), m.gimbal(0, -30)
            with contextlib.suppress(OSError):
                if not self.silent:
                    write(b"noise" + b"".join(map(m.packed, burst)))
                while select.select([readable], [], [], 0)[0]:
                    self.heard += parser.parse_buffer(read()) or []

    def said(self, kind):
        return [message for message in self.heard if message.get_type() == kind]

    def __exit__(self, *_):
        self._done.set()
        self._thread.join()


def udp_socket():
    end = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
    end.bind(("127.0.0.1", 0))
    return end


@contextlib.contextmanager
def udp_peer():
    with udp_socket() as probe:
        target = probe.getsockname()
    with (
        udp_socket() as end,
        Peer(end, lambda: end.recv(4096), lambda data: end.sendto(data, target)) as peer,
    ):
        yield peer, f"udp:127.0.0.1:{target[1]}"


@contextlib.contextmanager
def serial_peer(link):
    """Plugged in for as long as the context lasts."""
    ours, theirs = pty.openpty()
    tty.setraw(theirs)
    os.set_blocking(ours, False)
    link.symlink_to(os.ttyname(theirs))
    try:
        with Peer(ours, lambda: os.read(ours, 4096), lambda data: os.write(ours, data)) as peer:
            yield peer
    finally:
        link.unlink()
        os.close(ours)
        os.close(theirs)


def connect(address, **settings):
    return contextlib.closing(open_telemetry(TelemetrySettings(mavlink=address, **settings), "simulator"))


def frame(time_s):
    return Frame(np.zeros((2, 2), np.uint8), time_s)


def test_a_live_frame_gets_the_pose_of_its_own_moment():
    with udp_peer() as (peer, address), connect(address, camera_delay_s=0.3) as telemetry:

        def is_right():
            time_s = time.monotonic() - 0.5
            pose = telemetry.pose_at(frame(time_s))
            return pose and abs((pose.latitude - 45) / 1e-4 - (time_s - 0.3 - peer.start_s)) < 0.05 and pose

        pose = wait_until(is_right)
        assert (pose.yaw_deg, pose.pitch_deg, pose.height_m) == pytest.approx((90, -30, 30), abs=1e-3)
        assert wait_until(lambda: telemetry.pose_at(frame(0.0))).latitude > pose.latitude


def test_the_state_follows_the_autopilot_and_recovers():
    with udp_peer() as (peer, address), connect(address, stale_s=0.3) as telemetry:
        for peer.fix, peer.silent, state in [
            (False, False, "no fix"),
            (True, False, "ok"),
            (True, True, "stale"),
            (True, False, "ok"),
        ]:
            wait_until(lambda state=state: telemetry.state == state)
            if state != "ok":
                assert telemetry.pose_at(frame(time.monotonic())) is None


def test_a_serial_port_may_come_late_go_and_come_back(tmp_path, caplog):
    port = tmp_path / "ttyACM0"
    with connect(f"{port}:115200", stale_s=0.3) as telemetry:
        assert telemetry.state == "waiting"
        assert "No such file" in telemetry.problem
        for number in (1, 2):
            with serial_peer(port) as peer:
                wait_until(lambda: telemetry.state == "ok")
                telemetry.announce([alert_of("raised", number)])
                wait_until(lambda peer=peer: peer.said("STATUSTEXT"))
            wait_until(lambda: telemetry.state == "stale" and telemetry.problem)
    assert len(caplog.records) == 3


def test_it_can_call_an_autopilot_that_listens():
    with udp_socket() as end, connect(f"udpout:127.0.0.1:{end.getsockname()[1]}") as telemetry:
        end.settimeout(60)
        end.connect(end.recvfrom(4096)[1])
        with Peer(end, lambda: end.recv(4096), end.send):
            wait_until(lambda: telemetry.state == "ok")


def test_the_pilot_is_told_once_a_finding_and_nothing_moves_the_aircraft():
    with udp_peer() as (peer, address), connect(address, tell_pilot_every_s=0.1) as telemetry:
        events = ("raised", "updated", "closed")
        telemetry.announce(
            [alert_of(event, n, peak) for n, peak in ((1, 33.0), (2, 88.0)) for event in events]
        )
        wait_until(lambda: len(peer.said("STATUSTEXT")) == 2)
        telemetry.announce([alert_of("updated", 1), alert_of("raised", 3, None)])
        wait_until(lambda: len(peer.said("STATUSTEXT")) > 2 and peer.said("COMMAND_LONG"))
    assert [(text.text, text.severity, text.get_srcSystem()) for text in peer.said("STATUSTEXT")] == [
        (text, mavlink.MAV_SEVERITY_WARNING, m.SYSTEM)
        for text in ("Hot spot 2: critical, 88.0 C", "Hot spot 1: moderate, 33.0 C", "Hot spot 3: score 0.90")
    ]
    assert {message.get_type() for message in peer.heard} == {"HEARTBEAT", "STATUSTEXT", "COMMAND_LONG"}
    assert {command.command for command in peer.said("COMMAND_LONG")} == {
        mavlink.MAV_CMD_SET_MESSAGE_INTERVAL
    }
    assert {message.get_srcComponent() for message in peer.heard} == {194}


def test_a_flood_of_findings_is_paced_and_bounded():
    queue = PilotQueue(every_s=3)
    queue.add(
        [*(alert_of("raised", number, 30.0) for number in range(500)), alert_of("raised", 99999, 1500.0)]
    )
    told = [(second, alert) for second in range(2000) if (alert := queue.take(second))]
    assert (len(told), told[0][1].finding) == (MAX_WAITING, 99999)
    assert {later[0] - earlier[0] for earlier, later in pairwise(told)} == {3}
    assert len(pilot_text(told[0][1]).encode("ascii")) <= 50


def test_a_live_timeline_forgets_old_samples():
    timeline = Timeline(stale_s=2, keep=100)
    for second in range(10_000):
        timeline.add(second, second, -second)
    assert len(timeline) < 200
    assert list(timeline.around(9950.5).after) == [9951, -9951]


@pytest.mark.parametrize(
    "address", ["ttyUSB0", "udp:14550", "udp:a..b:1", "udp:127.0.0.1:99999", "tcp:127.0.0.1:5760", __file__]
)
def test_a_wrong_address_is_refused(address):
    with pytest.raises(TelemetryError, match="not a serial port"):
        connect(address)


def test_recorded_files_get_no_pose_from_a_live_autopilot(tmp_path):
    assert open_telemetry(TelemetrySettings(mavlink=str(tmp_path / "tty")), "old.mp4", live=False) is None


def test_photos_and_recordings_get_no_pose_from_a_live_autopilot():
    pixels, an_hour_ago_ns = np.zeros((2, 2), np.uint8), time.time_ns() - 3600 * 10**9
    with udp_peer() as (_, address), connect(address) as telemetry:
        wait_until(lambda: telemetry.pose_at(Frame(pixels, time_ns=time.time_ns())))
        assert telemetry.pose_at(Frame(pixels, time_ns=an_hour_ago_ns)) is None
        assert telemetry.pose_at(Frame(pixels, time_ns=time.time_ns(), still=True)) is None


def test_a_port_in_use_is_refused():
    with udp_socket() as taken, pytest.raises(TelemetryError, match="in use"):
        connect(f"udp:127.0.0.1:{taken.getsockname()[1]}")


@pytest.mark.slow
def test_the_daemon_places_findings_and_tells_the_pilot(tmp_path):
    with udp_peer() as (peer, address):
        sockets = "--publish", free_address(), "--link", free_address()
        run = edgeseg("run", "--mavlink", address, "--seconds", 3, "--store", tmp_path, *sockets)
        assert run.returncode == 0, run.stderr
        assert wait_until(lambda: peer.said("STATUSTEXT"))[0].text.startswith("Hot spot 1: ")
    assert "45.0" in run.stderr
