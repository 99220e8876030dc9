import itertools
import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edgeseg.records.geometry import camera_angles, camera_axes, focal_px, moved, offset_m
from edgeseg.settings.simulator import SimulatorSettings
from edgeseg.sources.simulator import Simulator, open_simulator


@pytest.fixture(scope="module")
def simulator():
    return Simulator()


def test_a_frame_depends_only_on_seed_and_index(simulator):
    frames = [simulator.frame(index) for index in (5000, 3, 400)]
    again = Simulator().frame(400)
    assert (again.pixels.shape, again.pixels.dtype) == ((512, 640), np.uint16)
    assert np.array_equal(again.pixels, frames[2].pixels)
    assert again.pose == frames[2].pose
    assert not np.array_equal(Simulator(seed=1).frame(400).pixels, again.pixels)


def test_size_rate_and_duration_are_settings():
    source = open_simulator(SimulatorSettings(width=160, height=120, fps=9, duration_s=2))
    frames = list(source)
    assert (source.fps, source.count, len(frames)) == (9, 18, 18)
    assert (frames[9].time_s, frames[9].pixels.shape) == (1.0, (120, 160))


@pytest.mark.parametrize("seed", range(3))
def test_each_fault_crosses_the_view_once_and_can_be_measured(seed):
    simulator = Simulator(seed=seed, fps=5)
    in_view = {}
    for index in range(5 * 60):
        for seen in simulator.sightings(index):
            in_view.setdefault(seen.fault, []).append(index)
            if seen.whole and index % 5 == 0:
                x, y = round(seen.x), round(seen.y)
                core_c = simulator.frame(index).celsius[y - 1 : y + 2, x - 1 : x + 2]
                assert core_c.max() == pytest.approx(seen.fault.celsius, abs=0.6)
                assert core_c.min() > 0.8 * seen.fault.celsius
    assert sorted((fault.id, fault.celsius - fault.twins_c) for fault in in_view) == [
        *enumerate(simulator.settings.fault_rises_k, 1)
    ]
    assert all(indices == list(range(indices[0], indices[-1] + 1)) for indices in in_view.values())
    assert min(indices[0] for indices in in_view.values()) == 0


def test_on_a_healthy_line_only_the_stuck_pixel_is_hot():
    simulator = Simulator(fault_rises_k=(), fps=1)
    for index in range(30):
        celsius = simulator.frame(index).celsius
        assert not simulator.sightings(index)
        assert np.argwhere(celsius > 35).tolist() == [list(simulator.stuck_pixel[::-1])]
        assert np.argwhere(celsius < -30).tolist() == [list(simulator.dead_pixel[::-1])]


def test_the_mask_is_the_equipment(simulator):
    sky = np.s_[:260]
    celsius, mask = simulator.frame(60).celsius[sky], simulator.mask(60)[sky]
    warm = celsius > (np.median(celsius, axis=1, keepdims=True) + 21) / 2
    assert (warm & mask).sum() / (warm | mask).sum() > 0.75


def test_wires_read_colder_than_they_are(simulator):
    column = simulator.frame(230).celsius[:280, 100]
    assert 3 < (column - np.convolve(column, np.ones(15) / 15, "same"))[10:-10].max() < 15
    assert column.max() < 12


def test_the_shutter_freezes_the_picture_but_not_the_aircraft(simulator):
    assert [index for index in range(1200) if simulator.is_frozen(index)] == [
        *range(421, 436),
        *range(1141, 1156),
    ]
    before, frozen, after = (simulator.frame(index) for index in (420, 435, 436))
    assert np.array_equal(before.pixels, frozen.pixels)
    assert before.pose != frozen.pose
    assert np.median(after.celsius[:40] - frozen.celsius[:40]) < -0.3


@pytest.mark.parametrize("pylon", [0, 1, 6000])
def test_the_true_pose_looks_at_the_fault_s_true_place(simulator, pylon):
    index = 30 + 360 * pylon
    seen, pose = simulator.sightings(index)[0], simulator.true_pose(index)
    east, north = offset_m(pose.latitude, pose.longitude, seen.fault.latitude, seen.fault.longitude)
    axes = camera_axes(pose.yaw_deg, pose.pitch_deg, pose.roll_deg)
    right, down, depth = axes @ (east, north, seen.fault.height_m - pose.height_m)
    pixel = np.array([right, down]) / depth * focal_px(pose.fov_deg, 640) + (319.5, 255.5)
    assert pixel == pytest.approx((seen.x, seen.y), abs=1.5)


def test_the_reported_pose_has_errors_like_a_real_one():
    simulator = Simulator(width=32, height=24, fps=1)
    pairs = [(simulator.frame(index).pose, simulator.true_pose(index)) for index in range(0, 3000, 24)]
    errors_m = [offset_m(a.latitude, a.longitude, b.latitude, b.longitude) for a, b in pairs]
    assert 0.7 < np.std(errors_m) < 1.4
    assert 1 < np.std([a.yaw_deg - b.yaw_deg for a, b in pairs]) < 2.2


def test_an_endless_flight_keeps_nothing():
    frames = iter(open_simulator(SimulatorSettings(width=64, height=48, fps=1)))
    tracemalloc.start()
    try:
        used = []
        for _ in range(2):
            assert sum(1 for _ in itertools.islice(frames, 144)) == 144
            used.append(tracemalloc.get_traced_memory()[0])
    finally:
        tracemalloc.stop()
    assert used[1] - used[0] < 200_000


@given(st.integers(32, 200), st.integers(24, 400), st.integers(0, 10**7), st.floats(0, 5))
def test_any_shape_at_any_time_is_a_plausible_scene(width, height, index, gusts):
    celsius = Simulator(width=width, height=height, gusts=gusts).frame(index).celsius
    assert np.count_nonzero((celsius < -20) | (celsius > 90)) == 2


@given(st.floats(0, 360), st.floats(-90, 90), st.floats(-180, 180))
def test_angles_survive_the_trip_through_axes(yaw, pitch, roll):
    axes = camera_axes(yaw, pitch, roll)
    assert camera_axes(*camera_angles(axes)) == pytest.approx(axes, abs=1e-9)


@given(st.floats(-80, 80), st.floats(-180, 180), st.floats(-500, 500), st.floats(-500, 500))
def test_an_offset_undoes_a_move(latitude, longitude, east, north):
    assert offset_m(latitude, longitude, *moved(latitude, longitude, east, north)) == pytest.approx(
        (east, north), abs=1e-6
    )
