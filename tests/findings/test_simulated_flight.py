import math

import pytest

from edgeseg.sources.simulator import Simulator
from tests.findings.scenes import inspector


@pytest.mark.parametrize(
    "seed, fps, seconds, options",
    [
        (0, 4, 52, {}),
        (1, 9, 38, {"freeze_s": 3}),
        (2, 30, 11, {}),
        (3, 60, 1, {}),
        (5, 4, 52, {"freeze_s": 3}),
    ],
)
def test_every_fault_is_raised_once_within_half_a_second_with_the_right_grade(seed, fps, seconds, options):
    simulator, watcher = Simulator(seed=seed, fps=fps, **options), inspector()
    in_view_s, raised = {}, []
    for index in range(seconds * fps):
        sightings = simulator.sightings(index)
        for sighting in sightings:
            if sighting.whole:
                in_view_s.setdefault(sighting.fault.id, index / fps)
        for alert in watcher.inspect(simulator.frame(index))[1]:
            if alert.event != "raised":
                continue
            (fault,) = [
                s.fault for s in sightings if math.hypot(s.x - alert.x, s.y - alert.y) < 3 * s.size_px
            ]
            raised.append(fault.id)
            assert index / fps - in_view_s.get(fault.id, index / fps) <= 0.5
            assert alert.grade.severity == ("critical" if fault.celsius - fault.twins_c > 15 else "moderate")
    assert raised and sorted(raised) == sorted(in_view_s)


def test_a_healthy_line_raises_nothing():
    simulator, watcher = Simulator(seed=4, fps=4, fault_rises_k=()), inspector()
    assert not any(watcher.inspect(simulator.frame(index))[1] for index in range(160))
