"""Positions through the whole pipeline, from poses with the errors of real navigation."""

import numpy as np
from msgspec.structs import replace

from benchmarks.positions import fly, placements
from edgeseg.pipeline import Pipeline
from edgeseg.records.geometry import moved
from edgeseg.sources.simulator import Simulator


def test_true_positions_lie_within_the_radius():
    error_m, radius_m, last = placements(range(7), (0, 1), fps=6).T
    assert last.sum() >= 21
    assert np.mean(error_m <= radius_m) >= 0.95
    assert np.median(error_m[last == 1]) < 3
    assert np.median(radius_m[last == 1]) < 5


def test_a_second_pass_adds_no_finding_and_keeps_two_faults_apart():
    def drifted(frame):
        pose = frame.pose
        latitude, longitude = moved(pose.latitude, pose.longitude, 1.5, -1)
        return replace(pose, latitude=latitude, longitude=longitude, yaw_deg=pose.yaw_deg + 2)

    pipeline, simulator, faults = Pipeline(), Simulator(fps=9), {}
    first = fly(pipeline, simulator, 1, faults)
    second = fly(pipeline, simulator, 1, faults, drifted)
    assert sorted([fault.id for fault in seen] for seen in faults.values()) == [[2], [3]]
    assert [alert.event for alert in first if alert.finding in faults].count("raised") == 2
    assert (
        sorted(alert.event for alert in second if alert.finding in faults) == ["closed"] * 2 + ["updated"] * 2
    )
