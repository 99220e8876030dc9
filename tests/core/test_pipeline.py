import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

import edgeseg
from edgeseg.records.segmentation import Effort
from tests.scenes import hot_joint


def story(pipeline, frames, effort=Effort.FULL):
    alerts = [alert for frame in frames for alert in pipeline.process(frame, effort).alerts]
    return alerts + pipeline.finish()


def test_a_bare_array_is_a_frame_of_uncalibrated_video():
    result = edgeseg.Pipeline().process(hot_joint())
    assert result.mask[60, 80] and not result.mask[60, 20]
    assert [(spot.x, spot.y, spot.grade) for spot in result.hotspots] == [(80, 60, None)]
    assert [alert.event for alert in story(edgeseg.Pipeline(), [hot_joint(i) for i in range(20)])] == [
        "raised",
        "closed",
    ]


def test_each_still_is_a_scene_of_its_own():
    alerts = story(edgeseg.Pipeline(), [edgeseg.Frame(hot_joint(), still=True)] * 2)
    assert [(a.event, a.finding) for a in alerts] == [
        ("raised", 1),
        ("closed", 1),
        ("raised", 2),
        ("closed", 2),
    ]


@pytest.mark.parametrize(
    ("changes", "effort"),
    [({"target": "cool"}, Effort.FULL), ({"method": "fcm"}, Effort.FULL), ({}, Effort.HISTOGRAM)],
)
def test_alerts_do_not_hang_on_the_mask(changes, effort):
    frames = [hot_joint(index) for index in range(20)]
    assert story(edgeseg.Pipeline(**changes), frames, effort) == story(edgeseg.Pipeline(), frames) != []


def test_a_wall_clock_that_jumps_changes_no_finding():
    def flight(clock):
        frames = [edgeseg.Frame(hot_joint(index), index / 30, clock(index)) for index in range(40)]
        return [(alert.event, alert.finding, alert.x) for alert in story(edgeseg.Pipeline(), frames)]

    assert flight(lambda index: 1 if index % 20 < 3 else 1_800_000_000 * 10**9) == flight(lambda index: 1)


ODD_FRAMES = arrays.arrays(
    st.sampled_from([np.uint8, np.uint16, np.float32]),
    arrays.array_shapes(min_dims=2, max_dims=2, max_side=40),
)


@given(st.lists(ODD_FRAMES, min_size=1, max_size=3))
def test_no_frame_poisons_the_next(frames):
    pipeline = edgeseg.Pipeline()
    for frame in frames:
        result = pipeline.process(frame)
        assert result.mask.shape == frame.shape and np.isfinite(result.segmentation.centres).all()
    result, fresh = pipeline.process(hot_joint()), edgeseg.Pipeline().process(hot_joint())
    assert np.array_equal(result.mask, fresh.mask)
    assert [(spot.x, spot.y) for spot in result.hotspots] == [(80, 60)]


def test_fps_sets_the_rate_of_the_simulator_too():
    with edgeseg.open_source(fps=9) as source:
        assert [frame.time_s for frame, _ in zip(source, range(2), strict=False)] == [0, 1 / 9]
