"""How well the whole pipeline places simulated faults: python -m benchmarks.positions"""

import math

import numpy as np

from edgeseg.pipeline import Pipeline
from edgeseg.records.geometry import offset_m
from edgeseg.sources.simulator import Simulator

PYLON_EVERY_S = 12


def fly(pipeline, simulator, pylon, faults, pose_of=lambda frame: frame.pose):
    """The alerts from one pylon. `faults` gains the true faults that each finding was seen on."""
    alerts, fps = [], int(simulator.settings.fps)
    for index in range((pylon * PYLON_EVERY_S - 2) * fps, (pylon * PYLON_EVERY_S + 7) * fps):
        frame = simulator.frame(index)
        frame.pose = pose_of(frame)
        result = pipeline.process(frame)
        alerts += result.alerts
        for seen in simulator.sightings(index):
            for spot in result.hotspots:
                if spot.finding and math.dist((spot.x, spot.y), (seen.x, seen.y)) < 2 * seen.size_px:
                    faults.setdefault(spot.finding, set()).add(seen.fault)
    return alerts + pipeline.finish()


def placements(seeds, pylons, **settings):
    """Rows of error, radius and whether it was the last word, for each position given for a true fault."""
    rows = []
    for seed in seeds:
        simulator, pipeline, faults = Simulator(seed=seed, **settings), Pipeline(), {}
        for alert in [alert for pylon in pylons for alert in fly(pipeline, simulator, pylon, faults)]:
            place, last = alert.position, alert.event == "closed"
            for fault in faults.get(alert.finding, ()):
                if place and place.radius_m:
                    error_m = math.hypot(
                        *offset_m(place.latitude, place.longitude, fault.latitude, fault.longitude)
                    )
                    rows.append((error_m, place.radius_m, last))
                elif last:
                    rows.append((math.inf, 0, last))
    return np.array(rows)


if __name__ == "__main__":
    error_m, radius_m, last = placements(range(100, 125), (0, 1, 9), fps=9).T
    for name, chosen in (("every position sent", last >= 0), ("final positions", last == 1)):
        print(
            f"{name}: {chosen.sum()}, {np.mean((error_m <= radius_m)[chosen]):.1%} within the radius, "
            f"median error {np.median(error_m[chosen]):.1f} m, "
            f"median radius {np.median(radius_m[chosen]):.1f} m"
        )
