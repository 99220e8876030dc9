import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from edgeseg.errors import SettingsError
from edgeseg.findings.grid import reduce
from edgeseg.records.calibration import CELSIUS
from edgeseg.records.frame import Frame
from tests.findings.scenes import (
    ARM_Y,
    CENTIKELVIN,
    PHASES,
    SKY_C,
    STEEL_C,
    blurred,
    gantry,
    ground,
    heated,
    inspector,
    near,
    shot,
    spots,
    three_phases,
)

either_scale = pytest.mark.parametrize("calibration", [CENTIKELVIN, None], ids=["calibrated", "counts"])


def hotspots(pixels, **frame):
    return inspector().inspect(Frame(pixels, still=True, **frame))[0]


@pytest.mark.parametrize("shape", [(1, 1), (1, 40), (40, 1), (2, 2), (24, 32), (121, 163), (290, 383)])
@pytest.mark.parametrize("kind", [np.uint8, np.uint16, np.float32])
def test_the_grid_agrees_with_its_plain_twin(shape, kind):
    random = np.random.default_rng(0)
    pixels = random.integers(0, 256, shape).astype(kind)
    if kind == np.float32:
        pixels[random.random(shape) < 0.1] = np.nan
    grid = reduce(pixels)

    least = -np.inf if kind == np.float32 else 0
    around = np.pad(pixels.astype(float), 1, constant_values=np.nan)
    sides = [around[:-2, 1:-1], around[2:, 1:-1], around[1:-1, :-2], around[1:-1, 2:]]
    borne_out = np.fmin(pixels, np.fmax.reduce(sides, initial=least))
    for cells, values, fold, start in (
        (grid.top, pixels, np.fmax, least),
        (grid.high, borne_out, np.fmax, least),
        (grid.low, pixels, np.fmin, np.inf),
    ):
        for axis in (0, 1):
            values = fold.reduceat(values, range(0, shape[axis], grid.cell_px), axis)
        np.testing.assert_array_equal(cells, fold(values.astype(float), start))


@either_scale
def test_a_hot_joint_is_found_at_its_peak(calibration):
    (spot,) = spots(heated(gantry(), 50, ARM_Y, 20), calibration)
    left, top, right, bottom = spot.box
    assert (spot.x, spot.y) == (50, ARM_Y)
    assert left < 50 < right <= left + 9 and top < ARM_Y < bottom <= top + 9
    assert 0.5 < spot.score < 1


@either_scale
def test_healthy_equipment_has_no_hot_spot(calibration):
    assert spots(gantry(), calibration) == []


@either_scale
@pytest.mark.parametrize("sky_c", [SKY_C, 8])
def test_a_healthy_clamp_on_a_wire_thinner_than_a_pixel_is_no_fault(calibration, sky_c):
    scene = np.maximum(gantry(), sky_c)
    scene[200, :100] = sky_c + 0.3 * (STEEL_C - sky_c)
    scene[197:204, 40:52] = STEEL_C + 1
    assert spots(blurred(scene), calibration) == []


@either_scale
def test_like_parts_at_a_like_temperature_are_healthy_and_the_one_that_differs_is_not(calibration):
    assert spots(three_phases(24, 24, 24), calibration) == []
    assert near(spots(three_phases(24, 36, 24), calibration), PHASES[1], slack_px=7)


@either_scale
def test_a_warm_building_cut_by_the_edge_is_no_fault_and_hides_none(calibration):
    scene = gantry()
    scene[200:, 240:] = 45
    assert spots(scene, calibration) == []
    assert near(spots(heated(scene, 50, ARM_Y, 14), calibration), (50, ARM_Y))


@either_scale
def test_sun_warmed_ground_is_texture(calibration):
    assert spots(ground(35), calibration) == []


@either_scale
def test_a_fault_on_equipment_that_is_cooler_than_the_ground_is_found(calibration):
    scene = ground(32)
    scene[120:136] = STEEL_C
    (spot,) = spots(heated(scene, 150, 128, 28), calibration)
    assert (spot.x, spot.y) == (150, 128)
    assert calibration is None or spot.grade.reference_c == pytest.approx(STEEL_C, abs=0.5)


@pytest.mark.parametrize("hotter_k", [14, 20, 50, 300])
@pytest.mark.parametrize(
    "calibration, distance_px", [(CENTIKELVIN, 20), (CENTIKELVIN, 200), (None, 120), (None, 200)]
)
def test_a_hotter_fault_does_not_hide_a_milder_one(calibration, hotter_k, distance_px):
    scene = heated(heated(gantry(), 50, ARM_Y, 14), 50 + distance_px, ARM_Y, hotter_k)
    assert near(spots(scene, calibration), (50, ARM_Y), (50 + distance_px, ARM_Y))


@pytest.mark.parametrize("rise_k", [8, 14, 22, 40, 90])
@pytest.mark.parametrize("panel_c", [8, 25])
def test_a_fault_on_a_broad_cool_panel_is_found_even_if_the_ground_is_hotter(panel_c, rise_k):
    scene = ground(panel_c + 17)
    scene[100:160, 40:280] = panel_c
    (spot,) = spots(heated(scene, 150, 128, rise_k))
    assert (spot.x, spot.y, spot.grade.reference) == (150, 128, "equipment")
    assert spot.grade.delta_k == pytest.approx(rise_k, abs=0.5)


@pytest.mark.parametrize("rise_k", [15, 25])
@pytest.mark.parametrize("width_px", [7, 12])
def test_a_fault_on_a_narrow_member_is_found_and_measured_from_it(width_px, rise_k):
    scene = ground(36)
    scene[128 - width_px // 2 :][:width_px] = STEEL_C
    assert spots(scene) == []
    (spot,) = spots(heated(scene, 150, 128, rise_k, radius_px=1.5))
    assert (spot.x, spot.y, spot.grade.delta_k) == (150, 128, pytest.approx(rise_k, abs=1))
    assert spots(heated(scene, 150, 128, rise_k, radius_px=1.5), ignore=[[0.4, 0.4, 0.6, 0.6]]) == []


def test_the_gaps_of_a_lattice_over_warm_ground_are_no_faults():
    scene = ground(36)
    for offset in range(5):
        scene[60 + offset : 200 : 14, 90:230] = scene[60:200, 90 + offset : 230 : 14] = STEEL_C
    assert spots(blurred(scene)) == []


def test_a_row_of_hotter_faults_does_not_hide_a_milder_one():
    scene = heated(gantry(), 170, ARM_Y, 9)
    for x in (50, 80, 140, 200, 230, 260):
        scene = heated(scene, x, ARM_Y, 20 + x / 10)
    assert len(spots(scene)) == 7


def test_a_great_rise_under_the_limit_is_reported_whatever_its_shape():
    scene = gantry()
    scene[200:203] = 70
    (spot,) = spots(scene)
    assert spot.grade.severity == "critical"


@pytest.mark.parametrize("shape", [(24, 32), (60, 80), (120, 160), (192, 256), (512, 640)])
@pytest.mark.parametrize("deviation", [0, 0.2, 2, 80])
def test_noise_has_no_hot_spot(shape, deviation):
    for seed in range(4):
        noise = np.random.default_rng(seed).normal(30000, deviation, shape)
        assert hotspots(np.rint(noise).astype(np.uint16), calibration=CENTIKELVIN) == []
        assert hotspots(np.rint(noise).astype(np.uint16)) == []
        assert hotspots((noise - 30000).astype(np.float32) * 1e-4) == []


@pytest.mark.parametrize("x, y", [(0, 0), (319, 255), (30, 30), (50, ARM_Y), (50, ARM_Y + 7)])
@pytest.mark.parametrize(
    "calibration, count", [(None, 0), (None, 65535), (CENTIKELVIN, 0), (CENTIKELVIN, 34000)]
)
def test_a_dead_or_stuck_pixel_is_no_hot_spot(x, y, calibration, count):
    pixels = shot(gantry()).pixels
    pixels[y, x] = count
    assert hotspots(pixels, calibration=calibration) == []


def test_a_stuck_pixel_on_a_fault_does_not_become_its_peak():
    pixels = shot(heated(gantry(), 50, ARM_Y, 20)).pixels
    pixels[ARM_Y, 52] = 35000
    (spot,) = hotspots(pixels, calibration=CENTIKELVIN)
    assert spot.grade.peak_c == pytest.approx(40, abs=0.3)


@pytest.mark.parametrize("gain, offset", [(1e-5, 0), (1, -500), (1e7, 3e9)])
def test_units_do_not_matter(gain, offset):
    celsius = shot(heated(gantry(), 50, ARM_Y, 20)).celsius
    (plain,), (scaled,) = hotspots(celsius), hotspots(celsius * gain + offset)
    assert (scaled.x, scaled.y, scaled.box) == (plain.x, plain.y, plain.box)
    assert scaled.score == pytest.approx(plain.score, abs=0.01)


@pytest.mark.parametrize("size", [(32, 24), (80, 60), (640, 512), (4096, 3072)])
def test_a_fault_is_found_at_any_frame_size(size):
    scene = cv2.resize(heated(gantry(), 55, ARM_Y, 30, radius_px=8), size, interpolation=cv2.INTER_LINEAR)
    scale = size[0] / 320
    assert near(spots(scene), (55 * scale, ARM_Y * size[1] / 256), slack_px=max(2 * scale, 1.5))


def test_a_fault_of_a_few_pixels_is_found_in_a_large_frame():
    scene = cv2.resize(gantry(), (2048, 1536))
    scene[600:602, 300:302] += 25
    assert near(spots(scene), (300, 600))


def test_missing_pixels_neither_make_nor_hide_a_fault():
    celsius = shot(heated(gantry(), 50, ARM_Y, 20)).celsius
    celsius[np.random.default_rng(0).random(celsius.shape) < 0.02] = np.nan
    celsius[150:, 200:] = celsius[ARM_Y, 51] = np.nan
    (spot,) = hotspots(celsius, calibration=CELSIUS)
    assert near([spot], (50, ARM_Y))
    assert spot.grade.delta_k == pytest.approx(20, abs=1.5)
    assert hotspots(np.full((60, 80), np.nan, np.float32), calibration=CELSIUS) == []


def test_a_small_clipped_spot_is_found_beside_a_clipped_building():
    picture = np.clip((heated(gantry(), 50, 30, 200) - SKY_C) * 6, 0, 255).astype(np.uint8)
    picture[200:, 150:] = 255
    assert near(hotspots(picture), (50, 30))


@given(
    st.sampled_from([np.uint8, np.uint16, np.float32]).flatmap(
        lambda kind: st.lists(arrays(kind, array_shapes(min_dims=2, max_dims=2, max_side=24)), max_size=4)
    ),
    st.sampled_from([None, CELSIUS, CENTIKELVIN]),
)
def test_any_frames_give_sound_spots_and_close_what_they_raise(images, calibration):
    watcher, alerts = inspector(confirm_s=0), []
    for image in images * 2:
        found, new = watcher.inspect(Frame(image, calibration=calibration))
        alerts += new
        for spot in found:
            left, top, right, bottom = spot.box
            assert (
                0 <= left <= spot.x < right <= image.shape[1]
                and 0 <= top <= spot.y < bottom <= image.shape[0]
            )
            assert 0 <= spot.score <= 1
            assert spot.grade is None if calibration is None else np.isfinite(spot.grade.peak_c)
    alerts += watcher.finish()
    raised, closed = ([a.finding for a in alerts if a.event == event] for event in ("raised", "closed"))
    assert raised == sorted(closed) == list(range(1, len(raised) + 1))


def test_sensitivity_finds_more_or_fewer():
    scene = gantry()
    for x, rise_k in ((30, 3), (170, 12), (280, 55)):
        scene = heated(scene, x, ARM_Y, rise_k)
    assert [len(spots(scene, None, sensitivity=level)) for level in (0.1, 0.5, 1)] == [1, 2, 3]


def test_a_zone_is_ignored_and_does_not_disturb_the_rest():
    scene = heated(gantry(), 50, ARM_Y, 12)
    for x in range(200, 310, 12):
        scene[10:22, x : x + 4] = 75
    assert len(spots(scene)) > 1
    assert near(spots(scene, ignore=[[0.6, 0, 1, 0.1]]), (50, ARM_Y))
    assert spots(scene, ignore=[[0, 0, 1, 1]]) == []


@pytest.mark.parametrize(
    "zone, words", [([0.5, 0, 0.2, 1], "empty"), ([0, 0, 640, 40], "<= 1"), ([0, 1], "length")]
)
def test_a_zone_that_makes_no_sense_is_refused(zone, words):
    with pytest.raises(SettingsError, match=words):
        inspector(ignore=[zone])
