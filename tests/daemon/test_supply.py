"""Pacing, the measured frame period, and the log of a camera's state."""

import itertools
import logging
import threading
import time

import pytest

from edgeseg.daemon.diary import Diary
from edgeseg.daemon.playback import Playback
from edgeseg.daemon.reconnect import Reconnecting
from edgeseg.records.frame import Frame
from edgeseg.sources.source import Source


def test_a_folder_with_a_frame_rate_has_a_budget():
    frames = (Frame([[0]], index / 8) for index in range(3))
    assert Playback(Source("folder", "stills", frames, fps=8), None).period_s == 1 / 8


def test_a_recordings_outage_is_not_sat_through():
    class Waits(list):
        wait = list.append

    frames, waits = (Frame([[0]], time_s) for time_s in (0, 600)), Waits()
    assert len(list(Playback(Source("clip", "video", frames, fps=30), None).frames(waits))) == 2
    assert max(waits) <= 2


def test_a_cameras_period_survives_bursts_and_a_freeze(monkeypatch):
    clock_s = [100.0]
    monkeypatch.setattr(time, "monotonic", lambda: clock_s[0])

    def frames():
        for interval_s in [1.9, *[0, 0.08] * 10, 1.5, *[0, 0.08] * 5]:
            clock_s[0] += interval_s
            yield Frame([[0]])

    camera = Reconnecting(Source("camera", "live", frames()), reopen=None)
    periods_s = [camera.period_s for _ in camera.frames(threading.Event())]
    assert periods_s[0] is None and periods_s[8:] == pytest.approx([0.04] * 24, rel=0.3)


def test_a_flapping_camera_gets_a_few_lines_and_its_last_state_is_told(caplog):
    caplog.set_level(logging.INFO)
    diary = Diary("camera", "publishing")
    for tick, state in zip(range(401), itertools.cycle(["down", "ok"])):
        diary.note_state(state, "camera: unplugged", tick / 8)
    assert len(caplog.messages) == 6 and caplog.messages[0] == "camera down: unplugged"
    for now_s in range(51, 200):
        diary.note_state("down", "unplugged", now_s)
    assert caplog.messages[6:] == ["camera down (after 395 changes): unplugged"]
