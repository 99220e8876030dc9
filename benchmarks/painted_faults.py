"""How many faults are found on equipment that is cooler than the ground, and how many false ones.

python -m benchmarks.painted_faults FOLDER

FOLDER holds 16-bit PNG frames in centikelvin, taken looking down by day.
Faults are painted onto their cool parts.
"""

import sys
from pathlib import Path

import cv2
import numpy as np

from edgeseg import CELSIUS, Frame, Linear
from edgeseg.findings import Inspector
from edgeseg.settings.findings import FindingsSettings

RISES_K = (10, 15, 25, 40)
MARGIN_PX = 20


def hotspots(celsius):
    return Inspector(FindingsSettings()).inspect(Frame(celsius, calibration=CELSIUS, still=True))[0]


def faults(celsius, count, random):
    """Places, each with a picture of its heat from 0 to 1: in turn a round glow, and an oblong part."""
    cool = cv2.erode((celsius < np.percentile(celsius, 30)).astype(np.uint8), np.ones((7, 7), np.uint8))
    places = np.argwhere(cool[MARGIN_PX:-MARGIN_PX, MARGIN_PX:-MARGIN_PX]) + MARGIN_PX
    rows, columns = np.indices(celsius.shape, np.float32)
    for index, (y, x) in enumerate(random.choice(places, count).tolist()):
        size_px, angle = random.uniform(1.5, 5), random.uniform(0, np.pi)
        offsets = (columns - x + 1j * (rows - y)) * complex(np.cos(angle), np.sin(angle)) / size_px
        if index % 2:
            part = (abs(offsets.real) < 1.6) & (abs(offsets.imag) < 0.9) & (celsius < celsius[y, x] + 3)
            heat = cv2.GaussianBlur(part.astype(np.float32), (0, 0), 1)
        else:
            heat = np.exp(-(abs(offsets) ** 2) / 2)
        yield x, y, heat / heat.max()


def errors_k(celsius, count, rises_k=RISES_K):
    """A row a fault and a column a rise: the error in the reported rise, or NaN if it was missed."""
    errors = np.full((count, len(rises_k)), np.nan)
    for row, (x, y, heat) in zip(errors, faults(celsius, count, np.random.default_rng(7)), strict=True):
        for column, rise_k in enumerate(rises_k):
            for spot in hotspots(celsius + rise_k * heat):
                if np.hypot(spot.x - x, spot.y - y) < 9:
                    row[column] = (spot.grade.delta_k or 0) - rise_k
    return errors


def main() -> None:
    tables = []
    for path in sorted(Path(sys.argv[1]).glob("*.png")):
        celsius = Linear(0.01).to_celsius(cv2.imread(str(path), cv2.IMREAD_UNCHANGED))
        tables.append(errors_k(celsius, 50))
        print(f"{path.name}: {len(hotspots(celsius))} unpainted, {np.isfinite(tables[-1]).sum(axis=0)} of 50")
    for rise_k, errors in zip(RISES_K, np.concatenate(tables).T, strict=True):
        found, error_k = np.isfinite(errors).mean(), np.nanpercentile(errors, [10, 50, 90]).round(1)
        print(
            f"+{rise_k} K: {found:.0%} found; error in the rise at the 10th, 50th, 90th percentile {error_k}"
        )


if __name__ == "__main__":
    main()
