"""The daemon in this process, fed by a program's own frames and heard over real sockets."""

import contextlib
import socket
import threading
import time

import pytest

import edgeseg
from edgeseg.store import Store
from tests.scenes import hot_joint, write_video
from tests.support import free_address, wait_until


@contextlib.contextmanager
def flying(tmp_path, frames, **changes):
    """Yields the messages that a client has received so far."""
    address = free_address()
    settings = edgeseg.load_settings(
        link={"address": address, "publish": free_address()}, store={"directory": tmp_path}, **changes
    )
    daemon, heard, done = edgeseg.Daemon(settings, frames), [], threading.Event()

    def listen():
        with edgeseg.Client(address) as client:
            while not done.is_set():
                heard.extend(filter(None, [client.receive(0.05)]))

    listener, runner = threading.Thread(target=listen), threading.Thread(target=daemon.run)
    listener.start()
    runner.start()
    try:
        yield heard
    finally:
        daemon.stop()
        runner.join()
        done.set()
        listener.join()


def about(heard, topic):
    return [message for message in list(heard) if message.topic == topic]


def states(heard):
    return [status.source for status in about(heard, "status")]


def camera(period_s=1 / 30, count=10_000):
    for index in range(count):
        time.sleep(period_s)
        yield hot_joint(index % 2)


def test_frames_that_come_too_fast_are_dropped_and_effort_falls(tmp_path):
    def burst():
        frame = hot_joint()
        for _ in range(1000):
            yield from [frame] * 20
            time.sleep(0.05)

    with flying(tmp_path, burst(), daemon={"budget_ms": 0.001}) as heard:
        status = wait_until(lambda: [s for s in about(heard, "status") if s.effort == "histogram"], 200)[0]
        wait_until(lambda: about(heard, "alert"))
    assert status.drops > 0 and status.budget_misses == status.frames
    assert status.latency_p99_ms >= status.latency_p50_ms > 0 and status.fps > 0


def test_a_stall_shows_in_status_and_as_an_outage(tmp_path):
    resume = threading.Event()

    def stalling():
        yield from camera(count=20)
        resume.wait(200)
        yield from camera()

    with flying(tmp_path, stalling()) as heard:
        wait_until(lambda: "stalled" in states(heard), 200)
        resume.set()
        wait_until(lambda: states(heard)[-1] == "ok")
    with Store.read(tmp_path) as store:
        (log,) = store.flights()
    assert len(log.outages) == 1 and log.frames > 0


def test_a_failing_camera_is_rebuilt_until_it_works(tmp_path):
    starts, mended = [], threading.Event()

    def flaky():
        starts.append(time.monotonic())
        if not mended.is_set():
            raise OSError("Too many retries")
        yield from camera()

    with flying(tmp_path, flaky) as heard:
        wait_until(lambda: len(starts) >= 3 and "down" in states(heard), 200)
        assert "Too many retries" in about(heard, "status")[-1].source_detail
        mended.set()
        wait_until(lambda: states(heard)[-1] == "ok" and about(heard, "mask"))
    assert starts[2] - starts[1] >= 0.5


def test_only_a_hung_loop_starves_the_watchdog(tmp_path, monkeypatch):
    plugged, hung, released = (threading.Event() for _ in range(3))

    def absent_at_first():
        if not plugged.is_set():
            raise OSError("No such device")
        yield from camera()

    def hang(*_):
        hung.set()
        released.wait(60)
        monkeypatch.undo()

    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
        manager.bind("")
        manager.settimeout(200)
        monkeypatch.setenv("NOTIFY_SOCKET", "@" + manager.getsockname()[1:].decode())
        monkeypatch.setattr("edgeseg.daemon.loop.STATUS_PERIOD_S", 0.1)
        monkeypatch.setattr("edgeseg.daemon.budget.Governor.observe", hang)
        with flying(tmp_path, absent_at_first), contextlib.ExitStack() as afterwards:
            afterwards.callback(released.set)
            while manager.recv(100) != b"READY=1":
                pass
            assert {manager.recv(100) for _ in range(5)} == {b"WATCHDOG=1"}
            plugged.set()
            assert hung.wait(60)
            manager.settimeout(0.7)
            with pytest.raises(TimeoutError):
                for _ in range(100):
                    manager.recv(100)


def test_latency_counts_from_capture_and_the_budget_from_arrival(tmp_path):
    def slow_bus():
        for pixels in camera():
            yield edgeseg.Frame(pixels, time_s=time.monotonic() - 1.5)

    with flying(tmp_path, slow_bus(), daemon={"budget_ms": 1400}) as heard:
        status = wait_until(lambda: [s for s in about(heard, "status") if s.frames], 200)[0]
        mask = wait_until(lambda: about(heard, "mask"))[0]
        assert mask.time_ns < time.time_ns() - 1.5e9
    assert status.latency_p50_ms > 1500 and status.budget_misses == 0


@pytest.mark.parametrize("loop", [False, True])
def test_a_lone_picture_raises_its_fault_once(tmp_path, loop):
    video = write_video(tmp_path / "one.mkv", [hot_joint()])
    with flying(tmp_path, None, source={"address": video}, daemon={"loop": loop}) as heard:
        wait_until(lambda: about(heard, "alert") and (not loop or len(about(heard, "mask")) > 10), 200)
    with Store.read(tmp_path) as store:
        assert [alert.event for alert in store.alerts()] == ["raised", "closed"]


def test_a_list_loses_no_frame_and_its_findings_are_closed(tmp_path):
    with flying(tmp_path, [hot_joint(index) for index in range(20)]) as heard:
        wait_until(lambda: "ended" in states(heard) and len(about(heard, "alert")) == 2, 200)
    assert [(alert.number, alert.event) for alert in about(heard, "alert")] == [(1, "raised"), (2, "closed")]
    assert (about(heard, "status")[-1].frames, about(heard, "status")[-1].drops) == (20, 0)


def test_a_wall_clock_that_jumps_from_1970_upsets_nothing(tmp_path, monkeypatch):
    real_ns, offset_ns = time.time_ns, [time.time_ns() - 10**9]
    monkeypatch.setattr(time, "time_ns", lambda: real_ns() - offset_ns[0])
    monkeypatch.setattr(time, "time", lambda: time.time_ns() / 1e9)
    with flying(tmp_path, camera()) as heard:
        wait_until(lambda: about(heard, "alert"), 200)
        offset_ns[0], before = 0, len(states(heard))
        wait_until(lambda: len(states(heard)) >= before + 2)
        assert set(states(heard)[before:]) == {"ok"}
    with Store.read(tmp_path) as store:
        raised, closed = store.alerts()
        assert (raised.event, closed.event, raised.finding) == ("raised", "closed", closed.finding)
        assert raised.time_ns < 10**15 and store.flights()[0].outages == []


def test_an_error_in_the_source_ends_the_run_but_keeps_its_alerts(tmp_path):
    def breaking():
        yield from camera(count=30)
        yield "no frame"

    link = {"address": free_address(), "publish": free_address()}
    with pytest.raises(edgeseg.EdgesegError, match="array of numbers"):
        edgeseg.Daemon(edgeseg.load_settings(link=link, store={"directory": tmp_path}), breaking()).run()
    with Store.read(tmp_path) as store:
        assert [alert.event for alert in store.alerts()] == ["raised", "closed"]
