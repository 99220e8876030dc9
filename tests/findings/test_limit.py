import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edgeseg.errors import SettingsError
from edgeseg.findings.profile import SHIPPED
from edgeseg.records.calibration import CELSIUS, Planck
from edgeseg.records.frame import Frame
from tests.findings.scenes import (
    ARM_Y,
    STEEL_C,
    events,
    gantry,
    heated,
    inspector,
    near,
    pan,
    places,
    shot,
    spots,
    watch,
)


@pytest.mark.parametrize("profile", ["neta", "dlt664"])
@pytest.mark.parametrize(
    "where",
    [
        np.s_[:, :],
        np.s_[0, 0],
        np.s_[-1, -1],
        np.s_[30, 30],
        np.s_[:, 0],
        np.s_[200:, :],
        np.s_[50:53, 9:300],
    ],
    ids=["whole frame", "corner", "far corner", "one pixel", "edge", "ground", "wire"],
)
def test_anything_over_the_limit_alerts(where, profile):
    scene = gantry()
    scene[where] = 81
    watcher = inspector(profile=profile, sensitivity=0, ignore=[[0, 0, 0.5, 0.5]])
    (alert,) = watcher.inspect(shot(scene, still=True))[1]
    assert scene[alert.y, alert.x] == 81
    assert "80 °C limit" in alert.grade.rule or alert.grade.severity == "critical"

    (time_s, alert), *later = watch([shot(scene, step / 9) for step in range(12)], profile=profile)
    assert time_s <= 0.5 and alert.event == "raised" and not later


@given(st.integers(1, 70), st.integers(1, 50), st.floats(0, 1), st.integers(0, 1000), st.floats(80.01, 900))
def test_every_pixel_over_the_limit_lies_in_an_alerted_spot_or_beside_one(width, height, share, seed, hot_c):
    random = np.random.default_rng(seed)
    celsius = random.uniform(-20, 79, (height, width)).astype(np.float32)
    celsius[random.random(celsius.shape) < share**4] = hot_c
    found, alerts = inspector().inspect(Frame(celsius, calibration=CELSIUS, still=True))

    covered = np.zeros(celsius.shape, bool)
    for spot in found:
        left, top, right, bottom = spot.box
        if spot.grade.peak_c > 80:
            covered[max(top - 1, 0) : bottom + 1, max(left - 1, 0) : right + 1] = True
    assert covered[celsius > 80].all()
    assert len(alerts) == len(found)


def test_each_of_a_thousand_twins_is_raised_once():
    scene = np.full((512, 700), 20, np.float32)
    for y, x in np.ndindex(28, 36):
        scene[8 + 18 * y : 11 + 18 * y, 30 + 18 * x : 33 + 18 * x] = 90
    frames = [shot(scene[:, step : step + 680], step / 30) for step in range(6)]
    assert events(frames) == ["raised"] * 28 * 36


def test_a_close_row_of_twins_is_not_one_finding():
    scene = np.full((512, 640), 20, np.float32)
    row = [(x, 200) for x in range(30, 600, 13)]
    for x, y in row:
        scene[y - 1 : y + 2, x - 1 : x + 2] = 90
    assert near(spots(scene), *row)


def test_noise_does_not_shatter_a_surface_that_is_just_at_the_limit():
    scene = gantry()
    scene[150:240, 130:280] = 79.87
    assert len(spots(scene)) == 1


def test_a_slanting_wire_that_the_aircraft_follows_is_no_stuck_pixel():
    frames = pan(gantry(400), range(0, 30, 2))
    assert events(stuck(frames, *((10 + step, 10 + step) for step in range(60)))) == ["raised"]


@pytest.mark.parametrize("after", ["swing", "offset"])
def test_a_jump_of_the_whole_frame_hides_no_glimpse_over_the_limit(after):
    first = np.full((256, 320), -30, np.float32) if after == "swing" else gantry() - 6
    scenes = [first] * 3 + [heated(gantry(), 50, ARM_Y, 70)] * 3 + [first] * 3
    ((time_s, alert),) = watch(shot(scene, step / 10) for step, scene in enumerate(scenes))
    assert (time_s, alert.x, round(alert.grade.peak_c)) == (0.3, 50, 90)


def test_a_jump_hides_neither_one_hot_pixel_nor_a_finding_that_goes_over_the_limit():
    mild = heated(gantry(), 50, ARM_Y, 20)
    frames = [
        shot(scene, i / 10) for i, scene in enumerate([mild] * 4 + [heated(mild, 50, ARM_Y, 99) - 8] * 2)
    ]
    assert events(frames) == ["raised", "updated"]

    frames = [shot(gantry() - 8 * (step > 1), step / 10) for step in range(5)]
    stuck(frames[2:3], (30, 30))
    assert places(alert for _, alert in watch(frames)) == [(30, 30)]


def test_a_jump_neither_lifts_a_finding_over_the_limit_nor_updates_one_that_is():
    for rise_k in (50, 100):
        scene = heated(gantry(), 50, ARM_Y, rise_k)
        scenes = [scene] * 4 + [scene + 30] * 5 + [scene] * 4
        assert events(shot(scene, step / 10) for step, scene in enumerate(scenes)) == ["raised"]


def test_heat_that_fills_the_last_frames_alerts():
    watcher = inspector()
    for step, scene in enumerate([gantry(), gantry() * 0 + 200]):
        assert watcher.inspect(shot(scene, step / 10))[1] == []
    assert [(a.event, round(a.grade.peak_c)) for a in watcher.finish()] == [("raised", 200), ("closed", 200)]


def test_two_faults_on_one_conductor_over_the_limit_are_two_findings():
    scene = gantry()
    scene[ARM_Y - 1 : ARM_Y + 2, 40:200] = 82
    assert near(spots(heated(heated(scene, 60, ARM_Y, 100), 180, ARM_Y, 80)), (60, ARM_Y), (180, ARM_Y))


def test_a_glimpse_over_the_limit_alerts():
    frames = [shot(heated(gantry(), 50, ARM_Y, 70 * (step == 3)), step / 30) for step in range(6)]
    assert [(time_s, alert.x) for time_s, alert in watch(frames)] == [(3 / 30, 50)]


def test_the_limit_holds_on_a_curved_calibration():
    camera = Planck(r=1.4e6, b=1501, f=1, gain=1, offset=-7340, emissivity=1, distance_m=1, reflected_c=20)
    for celsius, count in ((79.9, 0), (80.1, 1)):
        pixels = np.full((60, 80), round(camera.to_counts(celsius)), np.uint16)
        alerts = inspector().inspect(Frame(pixels, calibration=camera))[1]
        assert [round(alert.grade.peak_c, 1) for alert in alerts] == [celsius] * count


def test_the_users_limit_replaces_the_profiles():
    wall = np.full((60, 80), 65, np.float32)
    assert spots(wall) == []
    assert spots(wall, limit_c=60)[0].grade.rule == "over the 60 °C limit"
    assert spots(wall + 50, limit_c=120, profile="dlt664") == []
    assert spots(wall + 60, limit_c=120, profile="dlt664")[0].grade.severity == "critical"


@pytest.mark.parametrize("settings", [{"limit_c": 60}, {"profile": str(SHIPPED["neta"])}])
def test_a_celsius_limit_is_refused_for_a_source_with_no_temperatures(settings):
    with pytest.raises(SettingsError, match="gives no temperatures"):
        inspector(**settings).inspect(shot(gantry(), calibration=None))


def stuck(frames, *pixels, start=0, count=45000):
    for frame in frames[start:]:
        for x, y in pixels:
            frame.pixels[y, x] = count
    return frames


@pytest.mark.parametrize("fps", [4, 9, 60])
@pytest.mark.parametrize("start", [0, 2])
def test_a_pixel_that_stays_put_while_the_scene_moves_is_exempt(fps, start):
    moving_then_hovering = np.minimum(np.arange(2 * fps) * 30 / fps, 36)
    frames = stuck(pan(gantry(400), moving_then_hovering, fps), (30, 30), (0, 0), (200, ARM_Y), start=start)
    watcher = inspector()
    results = [watcher.inspect(frame) for frame in frames]
    assert not any(alerts for _, alerts in results)
    assert results[-1][0] == [] and watcher.finish() == []


def test_stuck_pixels_side_by_side_in_one_cell_are_exempt():
    assert events(stuck(pan(gantry(400), range(0, 60, 2)), (29, 29), (31, 30), (34, 31))) == []


def test_a_fault_that_crosses_a_stuck_pixel_keeps_its_own_temperature():
    frames = stuck(pan(heated(gantry(400), 80, ARM_Y, 70), range(0, 60, 2)), (40, ARM_Y))
    ((_, alert),) = watch(frames)
    assert alert.grade.peak_c == pytest.approx(90, abs=0.3)


@pytest.mark.parametrize("px_per_frame", [0.25, 1, 9])
def test_one_hot_pixel_that_moves_with_the_scene_alerts_once(px_per_frame):
    scene = gantry(600)
    scene[40, 300] = 120
    ((time_s, alert),) = watch(pan(scene, np.arange(30) * px_per_frame))
    assert time_s <= 0.2 and alert.grade.at_least
    assert (alert.x, alert.y) == (300 - round(time_s * 30 * px_per_frame), 40)


def test_a_hot_pixel_that_is_never_shown_to_be_stuck_alerts_when_it_goes_or_the_video_ends():
    frames = [shot(gantry(), step / 30) for step in range(5)]
    stuck(frames[:2], (30, 30))
    assert places(alert for _, alert in watch(frames)) == [(30, 30)]

    watcher = inspector()
    assert watcher.inspect(frames[0])[1] == []
    assert [alert.event for alert in watcher.finish()] == ["raised", "closed"]


def test_a_pixel_that_has_recovered_hides_no_later_fault():
    frames = pan(gantry(400), np.minimum(np.arange(45) * 3, 30), fps=10)
    stuck(frames[:10], (30, 30))
    assert places(alert for _, alert in watch(stuck(frames, (30, 30), start=35))) == [(30, 30)]


def test_traffic_under_a_hovering_camera_does_not_prove_a_pixel_stuck():
    scenes = [gantry() for _ in range(8)]
    for step, scene in enumerate(scenes):
        scene[200:230, 130 + 8 * step : 170 + 8 * step] = STEEL_C
    assert events(stuck([shot(scene, step / 10) for step, scene in enumerate(scenes)], (30, 30))) == [
        "raised"
    ]


def test_a_blurred_fault_that_the_camera_holds_still_is_not_exempt():
    frames = [shot(heated(gantry(400)[:, x : x + 320], 50, 30, 100, 0.7), x / 30) for x in range(30)]
    assert events(frames) == ["raised"]
