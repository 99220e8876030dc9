import cv2
import numpy as np
import pytest

from benchmarks.hotspots import cross_validate, inspections
from benchmarks.painted_faults import errors_k
from edgeseg.findings.peaks import WEIGHTS
from edgeseg.records.frame import Frame
from edgeseg.sources import open_source
from tests.findings.scenes import CENTIKELVIN, heated, inspector, near, spots, watch


def test_the_weights_are_the_fitted_ones_and_hold_on_frames_they_never_saw(data):
    weights, f1 = cross_validate(data)
    assert weights == pytest.approx(WEIGHTS, abs=0.1)
    assert f1["as taken"] >= 0.8 and min(f1.values()) >= 0.79


def test_a_pan_over_real_faults_raises_most_of_them_once(data):
    due = found = repeats = false = 0
    frames = list(inspections(data))[1::3]
    for image, boxes in frames:
        boxes = boxes * (384, 288, 384, 288) + (-3, -3, 3, 3)
        lefts = np.random.default_rng(0).integers(0, 24, 12)
        hits = []
        for time_s, alert in watch(Frame(image[:, x : x + 360], i / 10) for i, x in enumerate(lefts)):
            x, y = alert.x + lefts[round(time_s * 10)], alert.y
            hits += [next((i for i, b in enumerate(boxes) if b[0] <= x <= b[2] and b[1] <= y <= b[3]), None)]
        real = [hit for hit in hits if hit is not None]
        due, found = due + len(boxes), found + len(set(real))
        repeats, false = repeats + len(real) - len(set(real)), false + hits.count(None)
    assert found >= 0.8 * due and repeats <= 0.15 * found and false <= 0.5 * len(frames)


@pytest.mark.parametrize("calibration", [CENTIKELVIN, None])
def test_sun_warmed_ground_is_no_fault_but_a_hot_joint_over_it_is(data, calibration):
    counts = cv2.imread(str(data / "drone-centikelvin" / "dji_m2ea_insulator.png"), cv2.IMREAD_UNCHANGED)
    celsius = CENTIKELVIN.to_celsius(counts)
    assert len(spots(celsius, calibration)) <= 1
    found = spots(heated(celsius, 210, 200, 35, 4), calibration)
    assert near(found[:1], (210, 200))
    assert calibration is None or found[0].grade.delta_k == pytest.approx(35, abs=5)


def test_faults_painted_on_a_pylon_over_warm_ground_are_found_as_often_as_documented(data):
    counts = cv2.imread(str(data / "drone-centikelvin" / "dji_m2ea_insulator.png"), cv2.IMREAD_UNCHANGED)
    found = np.isfinite(errors_k(CENTIKELVIN.to_celsius(counts), 20, (15, 25))).mean(axis=0)
    assert found[0] >= 0.35 and found[1] >= 0.8


def test_the_overheated_neutral_wire_is_found(data):
    (_, alert), *_ = watch(open_source(data / "files" / "flir_infracam_hot_neutral.jpg"))
    assert (alert.x, alert.y, alert.grade.severity) == (51, 65, "critical")
    assert alert.grade.peak_c == pytest.approx(87.23, abs=0.1)


def test_the_wire_is_found_without_the_limit_too(data):
    (frame,) = open_source(data / "files" / "flir_infracam_hot_neutral.jpg")
    assert near(inspector().inspect(Frame(frame.pixels))[0][:1], (51, 65))


@pytest.mark.parametrize("name", ["boson_drone_sky", "boson_helicopter_pan", "rainbow_overlay_pipes"])
def test_clipped_and_re_ranged_video_gives_no_burst_of_findings(data, name):
    told = watch(open_source(data / "files" / f"{name}.mp4"))
    assert 1 <= sum(alert.event == "raised" for _, alert in told) <= 6


def test_a_clipped_target_in_8_bit_video_is_one_finding(data):
    told = watch(open_source(data / "files" / "boson_helicopter_pan.mp4"))
    in_the_sky = [(time_s, alert) for time_s, alert in told if alert.event == "raised" and alert.y < 185]
    assert [(time_s < 0.5, alert.grade) for time_s, alert in in_the_sky] == [(True, None)]
