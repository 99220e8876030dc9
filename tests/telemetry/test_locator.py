import math
import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edgeseg.records.frame import Frame
from edgeseg.records.pose import Pose
from tests.telemetry.flights import PICTURES, Survey, error_m, local, pixel_of, pose_at

JOINT = (0.0, 20.0, 22.0)
PAST = np.linspace((-15, 0, 20), (15, 0, 20), 100)
BACK_ON_THE_FAR_SIDE = np.linspace((15, 40, 20), (-15, 40, 20), 100)
CENTRE = (320, 256)


def position_from(pose, pixel=CENTRE, **settings):
    survey = Survey(**settings)
    survey.show(pose, {"fault": (pixel, 60.0)})
    return survey.alerts[0].position


def test_a_joint_up_a_pylon_is_triangulated():
    survey = Survey().fly(PAST, {JOINT: 60.0})
    first, *updates, last = survey.alerts
    assert (first.event, first.position.method, first.position.radius_m) == ("raised", "aircraft", None)
    assert [alert.event for alert in updates] in (["updated"], ["updated"] * 2)
    assert (last.event, last.position.method) == ("closed", "triangulated")
    assert error_m(last.position, JOINT) < 0.1
    assert last.position.height_m == pytest.approx(22, abs=0.1)
    assert 3 < last.position.radius_m < 5


def test_looking_down_the_ground_guess_covers_the_joint_until_rays_cross():
    joint = (0, 20, 25)
    survey = Survey().fly(np.linspace((-15, 0, 45), (15, 0, 45), 100), {joint: 60.0}, pitch_deg=-45)
    first, last = survey.alerts[0].position, survey.alerts[-1].position
    assert first.method == "ground"
    assert 20 < error_m(first, joint) < first.radius_m
    assert last.method == "triangulated"
    assert error_m(last, joint) < 0.1


@pytest.mark.parametrize(
    ("angles", "pixel", "expected"),
    [
        ({"yaw_deg": 90, "pitch_deg": -45}, CENTRE, (40, 0)),
        ({"yaw_deg": 0, "pitch_deg": -90}, (639, 256), (40 * math.tan(math.radians(20)), 0)),
        ({"yaw_deg": 90, "pitch_deg": -90}, (320, 0), (11.6, 0)),
        ({"yaw_deg": 0, "pitch_deg": -90, "roll_deg": 90}, (639, 256), (0, -14.5)),
        ({"yaw_deg": 0, "pitch_deg": -45, "above_ground_m": 25}, CENTRE, (0, 25)),
        ({"yaw_deg": 0, "pitch_deg": -90, "range_m": 20}, (639, 256), (7.3, 0)),
    ],
)
def test_a_pixel_is_projected_to_the_ground(angles, pixel, expected):
    position = position_from(pose_at(0, 0, 40, **angles), pixel, structure_height_m=2)
    assert position.method == "ground"
    assert local(position) == pytest.approx(expected, abs=0.1)


def test_a_rangefinder_places_the_spot_under_its_beam_at_once():
    pose = pose_at(0, 0, 20, yaw_deg=90, pitch_deg=30, range_m=20)
    position = position_from(pose)
    assert position.method == "rangefinder"
    assert (*local(position), position.height_m) == pytest.approx((17.3, 0, 30), abs=0.1)
    assert position_from(pose, (500, 256)).method == "aircraft"


def test_crossing_rays_overrule_a_beam_that_slips_through_the_lattice():
    joint = (0, 20, 20)
    position = Survey().fly(PAST, {joint: 60.0}, range_m=45).alerts[-1].position
    assert position.method == "triangulated"
    assert error_m(position, joint) < 0.1


@pytest.mark.parametrize(
    "pose",
    [
        pose_at(5, 6, 20),
        pose_at(5, 6, 20, yaw_deg=0, pitch_deg=-45, fov_deg=None),
        pose_at(5, 6, 20, yaw_deg=0, pitch_deg=-3),
        pose_at(5, 6, -4, yaw_deg=0, pitch_deg=-45),
        pose_at(5, 6, None, yaw_deg=0, pitch_deg=-45),
        pose_at(5, 6, 20, yaw_deg=math.nan, pitch_deg=-45),
    ],
)
def test_with_no_usable_ray_it_gives_the_aircraft(pose):
    position = position_from(pose)
    assert (position.method, position.radius_m) == ("aircraft", None)
    assert local(position) == pytest.approx((5, 6))


@pytest.mark.parametrize("place", [(0, 0), (1e-7, -1e-7), (math.nan, 7), (214.7, 214.7)])
def test_no_fix_gives_no_position(place):
    assert position_from(Pose(latitude=place[0], longitude=place[1])) is None


def test_the_field_of_view_may_come_from_the_settings():
    pose = pose_at(0, 0, 40, yaw_deg=0, pitch_deg=-90, fov_deg=None)
    assert local(position_from(pose, (639, 256), fov_deg=90)) == pytest.approx((40, 0), abs=0.2)


def test_a_position_comes_when_the_fix_does():
    survey = Survey()
    for pose in [None] * 10 + [pose_at(1, 2, 3)] * 20:
        survey.show(pose, {"fault": (CENTRE, 60.0)})
    assert [(alert.event, bool(alert.position)) for alert in survey.alerts] == [
        ("raised", False),
        ("updated", True),
    ]


def test_drift_in_a_hover_is_not_taken_for_a_baseline():
    survey = Survey()
    for step in range(1200):
        pose = pose_at(2.5 * math.sin(step / 200), 0, 20, yaw_deg=-3 * math.sin(step / 200), pitch_deg=0)
        survey.show(pose, {"fault": (CENTRE, 60.0)})
    survey.show(None, {})
    assert {alert.position.method for alert in survey.alerts} == {"aircraft"}


def test_a_frozen_picture_and_a_stray_match_do_not_bend_the_result():
    survey, pixel = Survey(), None
    for step, eye in enumerate(np.linspace((-7, 0, 20), (7, 0, 20), 60)):
        frozen = 25 < step < 55
        pixel = pixel if frozen else (20, 20) if step in (8, 9) else pixel_of(JOINT, eye, 0, 0)
        survey.show(pose_at(*eye, yaw_deg=0, pitch_deg=0), {"fault": (pixel, 60.0)}, frozen=frozen)
    survey.show(None, {})
    assert error_m(survey.alerts[-1].position, JOINT) < 0.2


def second_pass(first, second, later_s=300, eyes=BACK_ON_THE_FAR_SIDE, yaw_deg=180, **options):
    survey = Survey().fly(PAST, first)
    survey.time_s += later_s
    survey.spots.clear()
    return survey.fly(eyes, second, yaw_deg, **options)


@pytest.mark.parametrize("peaks_c", [(60.0, 58.0), (None, None)])
def test_a_second_pass_joins_the_same_finding(peaks_c):
    survey = second_pass({JOINT: peaks_c[0]}, {JOINT: peaks_c[1]}, gps_error=(1.5, -1.5, 1))
    assert len(survey.events("raised")) == 1
    assert list(survey.findings) == [1]
    assert {(spot.finding, spot.best_view) for spot in survey.spots} == {(1, False)}
    assert survey.alerts[-1].event == "closed"
    assert survey.alerts[-1].grade == survey.alerts[0].grade


def test_numbers_have_no_gaps_after_a_join():
    survey = second_pass({JOINT: 60.0}, {JOINT: 60.0})
    survey.fly(PAST + np.array([500, 0, 0]), {(500, 20, 22): 60.0})
    assert [alert.finding for alert in survey.events("raised")] == [1, 2]


@pytest.mark.parametrize("peaks_c", [(60.0, 60.0), (60.0, 33.0), (None, None)])
def test_two_faults_on_one_pylon_stay_two(peaks_c):
    faults = dict(zip([JOINT, (0, 20, 20)], peaks_c, strict=True))
    survey = second_pass(faults, faults, gps_error=(1, 1, -1.2))
    assert len(survey.events("raised")) == 2
    assert [alert.grade and alert.grade.peak_c for alert in survey.findings.values()] == list(peaks_c)


def test_twins_seen_one_after_the_other_stay_two():
    survey = Survey().fly(PAST[:60], {JOINT: 60.0}).fly(PAST[55:], {(1, 20, 19.5): 60.0})
    assert len(survey.events("raised")) == 2


@pytest.mark.parametrize("peak_c", [90.0, 35.0])
def test_a_neighbour_of_another_temperature_is_its_own_finding(peak_c):
    survey = second_pass({JOINT: 60.0}, {(0, 20, 20): peak_c})
    assert [(alert.event, alert.grade.peak_c) for alert in survey.findings.values()] == [
        ("closed", 60.0),
        ("closed", peak_c),
    ]
    assert any(spot.best_view for spot in survey.spots if spot.finding == 2)
    assert not any(spot.best_view for spot in survey.spots if spot.finding == 1)


def test_a_fault_that_only_lay_in_line_with_a_known_one_is_raised():
    behind = (15, 60, 24)
    survey = second_pass(
        {JOINT: 60.0}, {behind: 60.0}, eyes=np.linspace((-7, 0, 20), (40, 0, 20), 150), yaw_deg=0
    )
    assert [alert.event for alert in survey.alerts if alert.finding == 1][-3:] == [
        "closed",
        "updated",
        "closed",
    ]
    assert error_m(survey.findings[1].position, JOINT) < 0.1
    assert error_m(survey.findings[2].position, behind) < 0.5


@pytest.mark.parametrize(("again_c", "kept_c"), [(64.0, 64.0), (57.0, 60.0)])
def test_a_joined_finding_keeps_its_hottest_reading(again_c, kept_c):
    survey = second_pass({JOINT: 60.0}, {JOINT: again_c})
    assert [alert.grade.peak_c for alert in survey.findings.values()] == [kept_c]


def test_a_worse_severity_is_always_raised():
    survey = second_pass({JOINT: 38.8}, {JOINT: 39.4})
    assert [alert.grade.severity for alert in survey.events("raised")] == ["moderate", "critical"]


@pytest.mark.parametrize("peak_c", [60.0, None])
@pytest.mark.parametrize("lower_m", [2.5, 4.0])
def test_a_twin_is_raised_if_the_known_fault_stays_out_of_the_frame(peak_c, lower_m):
    known, twin = (0, 20, 24), (0, 20, 21.5)
    faults = {known: peak_c, twin: peak_c}
    survey = second_pass({known: peak_c}, faults, eyes=PAST - (0, 0, lower_m), yaw_deg=0)
    assert len(survey.events("raised")) == 2
    assert survey.findings[2].position.height_m == pytest.approx(21.5, abs=0.1)
    assert any(spot.best_view for spot in survey.spots if spot.finding == 2)


def test_a_cooler_neighbour_that_was_only_glimpsed_is_raised_before_it_closes():
    survey = Survey().fly(PAST, {JOINT: 60.0})
    pose = pose_at(0, 0, 22, yaw_deg=0, pitch_deg=0)
    survey.show(pose, {"neighbour": (CENTRE, 35.0)})
    told = survey.locator.place(Frame(PICTURES[0], survey.time_s + 0.6, pose=pose), [], [])
    assert [(alert.event, alert.finding) for alert in told] == [("closed", 1), ("raised", 2)]


def test_stills_of_two_phases_stay_two_findings_with_their_own_evidence():
    survey = Survey()
    for height_m in (20, 22):
        pose = pose_at(0, 0, height_m, yaw_deg=0, pitch_deg=0, range_m=20)
        survey.show(pose, {height_m: (CENTRE, 60.0)}, still=True)
        survey.show(None, {})
    assert [alert.position.height_m for alert in survey.events("raised")] == [20, 22]
    assert [(spot.finding, spot.best_view) for spot in survey.spots] == [(1, True), (2, True)]


def test_a_poorly_located_fault_is_not_joined():
    survey = Survey().fly(PAST[50:52], {JOINT: 60.0}).fly(PAST[50:52], {JOINT: 60.0})
    assert len(survey.events("raised")) == 2


@given(
    st.lists(
        st.tuples(st.sets(st.integers(0, 3)), st.floats(-3, 3), st.sampled_from([30.0, 60.0])), max_size=6
    )
)
def test_each_finding_is_raised_once_before_all_else_and_ends_closed(passes):
    survey = Survey()
    for visible, error, peak_c in passes:
        survey.fly(PAST[::4], {(0, 20, 18 + 2 * index): peak_c for index in visible}, gps_error=(error, 0, 0))
    for number, last in survey.findings.items():
        events = [alert.event for alert in survey.alerts if alert.finding == number]
        assert (events[0], events.count("raised"), last.event) == ("raised", 1, "closed")
    assert len(survey.findings) >= max((len(visible) for visible, _, _ in passes), default=0)


def test_memory_is_flat_while_circling_a_fault():
    survey = Survey()

    def circle(steps):
        for step in range(steps):
            angle = step / 20
            pose = pose_at(
                -20 * math.sin(angle), -20 * math.cos(angle), 20, yaw_deg=math.degrees(angle), pitch_deg=0
            )
            survey.show(pose, {"fault": (CENTRE, 60.0)})
            survey.spots.clear()
        return tracemalloc.get_traced_memory()[0]

    tracemalloc.start()
    try:
        early, late = circle(300), circle(1500)
    finally:
        tracemalloc.stop()
    assert late - early < 100_000
    assert len(survey.alerts) < 6


def test_the_radius_is_honest_from_any_side_at_any_range():
    random, within = np.random.default_rng(0), []
    for _ in range(150):
        joint = np.array([0, random.uniform(10, 80), random.uniform(0, 40)])
        course = random.uniform(0, math.tau)
        path = (
            np.linspace(-1, 1, 40)[:, None] * [math.cos(course), math.sin(course), 0] * random.uniform(2, 30)
        )
        start = np.array([0, 0, joint[2] + random.uniform(3, 40)])
        pitch_deg = math.degrees(math.atan2(joint[2] - start[2], joint[1]))
        gps_m, compass_deg, lens = random.normal(0, 1.2, 3), random.normal(0, 2), random.normal(1, 0.025)
        survey = Survey()
        for eye in start + path:
            gps_m += random.normal(0, 0.03, 3)
            angles = {
                "yaw_deg": compass_deg + random.normal(0, 0.3),
                "pitch_deg": random.normal(pitch_deg, 0.3),
            }
            if pixel := pixel_of(joint, eye, 0, pitch_deg):
                survey.show(pose_at(*eye + gps_m, **angles, fov_deg=40 * lens), {"fault": (pixel, 60.0)})
        survey.show(None, {})
        places = [alert.position for alert in survey.alerts if alert.position.radius_m]
        within += [error_m(place, joint) <= place.radius_m for place in places]
    assert len(within) > 200
    assert np.mean(within) >= 0.95
