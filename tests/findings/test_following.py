import gc
import sys

import cv2
import numpy as np
import pytest

from edgeseg.findings.detector import Detector
from edgeseg.findings.motion import find_shift
from edgeseg.records.frame import Frame
from edgeseg.settings.findings import FindingsSettings
from tests.findings.scenes import (
    ARM_Y,
    CENTIKELVIN,
    events,
    gantry,
    ground,
    heated,
    inspector,
    pan,
    shot,
    watch,
)

either_scale = pytest.mark.parametrize("calibration", [CENTIKELVIN, None], ids=["calibrated", "counts"])
LINE = heated(gantry(900), 290, ARM_Y, 20)


def warming(rises_k, fps=10, **options):
    return [shot(heated(gantry(), 50, ARM_Y, rise), i / fps, **options) for i, rise in enumerate(rises_k)]


@pytest.mark.parametrize("x, y", [(0, 0), (3, -2), (-21, 9), (44, 0), (-45, -40)])
def test_the_scenes_motion_is_measured_whatever_the_gain(x, y):
    wide, detector = np.pad(LINE[:, :520], ((50, 50), (0, 0)), "edge"), Detector(FindingsSettings())
    grid, before = detector.survey(shot(wide[50:306, 100:420]).pixels)
    _, after = detector.survey(shot(0.5 * wide[50 - y : 306 - y, 100 - x : 420 - x] + 9, 1).pixels)
    assert find_shift(before, after, grid.cell_px)[:2] == pytest.approx((x, y), abs=3)


@either_scale
@pytest.mark.parametrize("fps", [4, 9, 30, 60])
def test_confirmation_takes_time_not_frames(fps, calibration):
    lefts = np.arange(fps) * 100 / fps
    ((time_s, alert),) = watch(pan(LINE, lefts, fps, calibration=calibration))
    assert 0.15 <= time_s + 1e-9 <= 0.25 + 1e-9
    assert (alert.x, alert.y) == pytest.approx((290 - 100 * time_s, ARM_Y), abs=1.5)

    glint = [20 * (0.4 <= step / fps <= 0.5) for step in range(fps)]
    assert events(warming(glint, fps, calibration=calibration)) == []


def test_frames_without_times_are_confirmed_too():
    assert events([shot(LINE[:, :320])] * 10) == ["raised"]


def test_a_time_lapse_is_judged_frame_by_frame():
    assert events(warming([0, 0, 20, 20], fps=0.5)) == ["raised"]


@either_scale
def test_gusts_and_dropped_frames_keep_two_like_faults_apart(calibration):
    scene, random = heated(LINE, 240, ARM_Y, 20), np.random.default_rng(0)
    frames = pan(scene, 100 + random.uniform(-35, 35, 90), calibration=calibration)
    watcher, pairs = inspector(), set()
    for frame in frames[:6] + [frame for frame in frames[6:] if random.random() < 0.5]:
        pairs.add(tuple(spot.finding for spot in sorted(watcher.inspect(frame)[0], key=lambda spot: spot.x)))
    assert pairs - {(None, None)} in ({(1, 2)}, {(2, 1)})


@either_scale
@pytest.mark.parametrize("repeated", [True, False], ids=["repeated frames", "no frames"])
def test_a_three_second_freeze_loses_no_track(repeated, calibration):
    frames = pan(LINE, np.arange(45) * 6, fps=10, calibration=calibration)
    frozen = [Frame(frames[5].pixels, frame.time_s, calibration=calibration) for frame in frames[6:36]]
    assert events(frames[:6] + frozen * repeated + frames[36:]) == ["raised"]


@either_scale
def test_a_short_exit_from_view_is_the_same_finding_and_a_long_one_closes_it(calibration):
    away, back = [*range(200, 420, 20)], [*range(420, 150, -20)]
    assert events(pan(LINE, away + [420] * 10 + back, 10, calibration=calibration)) == ["raised"]
    long = pan(LINE, away + [420] * 40 + back, 10, calibration=calibration)
    assert events(long) == ["raised", "closed", "raised"]


def test_a_like_fault_that_comes_as_another_goes_is_a_new_finding():
    assert events(pan(heated(LINE, 640, ARM_Y, 20), range(200, 500, 10), 15)) == ["raised", "raised"]


def test_a_milder_fault_that_comes_in_during_a_freeze_is_not_taken_for_the_one_that_left():
    frames = pan(heated(heated(LINE, 290, ARM_Y, 25), 719, ARM_Y, 12), [250] * 35 + [*range(400, 440, 4)], 10)
    assert events(frames[:5] + frames[35:]) == ["raised", "raised"]


def test_a_fault_that_the_gimbal_holds_against_a_rushing_scene_is_one_finding():
    frames = [shot(heated(gantry(900)[:, x : x + 320], 50, ARM_Y, 20), x / 1200) for x in range(0, 560, 40)]
    assert events(frames) == ["raised"]


@either_scale
@pytest.mark.parametrize("fps", [9, 30])
@pytest.mark.parametrize("kind", ["jump", "drop", "blank", "garbage", "blotches"])
def test_a_shutter_calibration_raises_nothing_and_loses_nothing(kind, fps, calibration):
    random = np.random.default_rng(0)
    view = LINE[:, :320]
    blotches = 150 + 400 * cv2.GaussianBlur(random.standard_normal(view.shape, np.float32), (0, 0), 4)
    wild = {
        "jump": view + 100,
        "drop": view - 60,
        "blank": view * 0 + 30,
        "garbage": random.uniform(-270, 380, view.shape),
        "blotches": blotches,
    }[kind]
    scenes = [view] * (fps // 2) + [wild] * int(0.8 * fps) + [view + 1] * (fps // 2)
    assert events(shot(scene, i / fps, calibration) for i, scene in enumerate(scenes)) == ["raised"]


def test_heat_that_fills_the_frame_and_stays_is_no_calibration():
    scenes = [gantry()] * 3 + [gantry() * 0 + 200] * 15
    ((time_s, alert),) = watch(shot(scene, i / 10) for i, scene in enumerate(scenes))
    assert time_s < 1.5 and alert.grade.severity == "critical"


def test_a_picture_that_is_re_ranged_gives_no_burst_of_alerts():
    def stretched(frame, top_c):
        return Frame(
            np.clip((frame.celsius + 16) * 255 / (top_c + 16), 0, 255).astype(np.uint8), frame.time_s
        )

    frames = pan(LINE, range(0, 120, 2), fps=10)
    assert events(stretched(frame, (42, 150, 60)[i // 20]) for i, frame in enumerate(frames)) == ["raised"]


def test_a_finding_is_updated_only_when_it_matters():
    wobble = [9 + 0.8 * (step % 2) for step in range(10)]
    spike = [9, 9, 18, 9, 9]
    told = [alert for _, alert in watch(warming(wobble + spike + [18] * 5 + [9] * 5 + [70] + [0] * 45))]
    assert [(alert.event, alert.grade.severity, round(alert.grade.peak_c)) for alert in told] == [
        ("raised", "moderate", 29),
        ("updated", "critical", 38),
        ("updated", "critical", 90),
        ("closed", "critical", 90),
    ]
    assert {alert.finding for alert in told} == {1}


@either_scale
def test_the_best_view_is_the_raising_frame_and_then_only_clearly_better_ones(calibration):
    watcher, best = inspector(), []
    approach = np.linspace(1.5, 7, 30)
    for step, radius_px in enumerate([*approach, *approach[::-1], *approach]):
        scene = gantry()
        scene[80:121, 20:80] = scene[ARM_Y, 0]
        (spot,), alerts = watcher.inspect(
            shot(heated(scene, 50, ARM_Y, 20, radius_px), step / 10, calibration)
        )
        assert spot.best_view or not alerts
        best += [step] * spot.best_view
    assert best[0] == 2 and 2 <= len(best) <= 4 and best[-1] < 30


def closing_peak_c(frames):
    watcher = inspector()
    for frame in frames:
        watcher.inspect(frame)
    (closed,) = watcher.finish()
    return closed.grade.peak_c


@pytest.mark.parametrize(
    "rises_k",
    [[50] * 5 + [56] * 5, [70] * 3 + [280] + [70] * 3, [20] * 4 + [35, 20] * 6],
    ids=["too little for an update", "a flash over the limit", "flicker"],
)
def test_a_finding_closes_with_its_hottest_reading(rises_k):
    assert closing_peak_c(warming(rises_k)) == pytest.approx(20 + max(rises_k), abs=0.3)


def test_a_clearer_view_does_not_lower_the_peak():
    views = [(200, 2)] * 4 + [(180, 5)] * 4
    frames = [shot(heated(gantry(), 50, ARM_Y, *view), step / 10) for step, view in enumerate(views)]
    assert closing_peak_c(frames) == pytest.approx(220, abs=0.3)


def test_a_hovering_aircraft_does_not_raise_a_borderline_fault_again():
    scene = ground(42)
    scene[100:160, 40:280] = 25
    rises_k = ([7.5] * 4 + [5.5] * 20) * 2
    assert events(shot(heated(scene, 150, 128, rise), i / 4) for i, rise in enumerate(rises_k)) == ["raised"]


def test_stills_are_judged_at_once_and_apart():
    watcher, still = inspector(), shot(LINE[:, :320], still=True)
    (spot,), (alert,) = watcher.inspect(still)
    assert (alert.event, alert.finding, spot.finding, spot.best_view) == ("raised", 1, 1, True)
    assert (alert.width, alert.height) == (320, 256)
    assert [(a.event, a.finding) for a in watcher.inspect(still)[1]] == [("closed", 1), ("raised", 2)]
    assert [(a.event, a.finding) for a in watcher.finish()] == [("closed", 2)]
    assert watcher.finish() == []


def test_another_frame_size_or_a_long_outage_is_another_scene():
    first = pan(LINE, [0] * 3, fps=10)
    assert events([*first, shot(LINE[:200, :320], 0.3)]) == ["raised", "closed"]
    assert events([*first, shot(LINE[:, :320], 60)]) == ["raised", "closed"]


def test_memory_stays_flat_while_findings_come_and_go():
    small = [cv2.resize(heated(gantry(), 30 + 40 * k, ARM_Y, 15 + 20 * k, 5), (80, 64)) for k in range(7)]
    images = [shot(scene).pixels for scene in small]
    watcher, blocks, raised = inspector(forget_s=0.5), [], 0
    for step in range(3000):
        alerts = watcher.inspect(Frame(images[step // 6 % 7], step / 10, calibration=CENTIKELVIN))[1]
        raised += sum(alert.event == "raised" for alert in alerts)
        if step in (999, 2999):
            gc.collect()
            blocks.append(sys.getallocatedblocks())
    assert raised > 100 and blocks[1] - blocks[0] < 100
