"""DIFCM's first look: the bright region that is most likely the target. The paper leaves the rule open."""

import math
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from edgeseg.clustering.fcm import Fcm
from edgeseg.clustering.filters import box_mean
from edgeseg.clustering.grey import Grey
from edgeseg.clustering.levels import Floats, Plane, occupied
from edgeseg.jit import kernel
from edgeseg.records.pixels import Mask
from edgeseg.settings.clustering import ClusteringSettings

PAPER_DIAGONAL_PX = 400
CLASSES = 3
STEPS = 255
SCORE, AREA, ROWS, COLUMNS = range(4)


class Region(NamedTuple):
    centroid: tuple[float, float] | None
    """Row and column in the frame, or None if nothing stands out."""
    x: Plane
    """The sample of the frame that the masks belong to."""
    outside: Mask
    inside: Mask

    def means(self, values: Plane) -> Floats:
        """Outside the region, and inside it."""
        return np.array([cv2.mean(values, part.view(np.uint8))[0] for part in (self.outside, self.inside)])


def rough_region(x: Plane, frame: Grey, settings: ClusteringSettings) -> Region:
    """The best connected piece of FCM's top class, where pixels near the middle count for more.

    A rough position needs no more pixels than the paper's frames had, so larger ones are sampled. A frame
    that was shrunk to save time keeps its stride, and so saves time here too.
    """
    stride = max(1, int(frame.shrunk_by * math.hypot(*x.shape) / PAPER_DIAGONAL_PX))
    x = np.ascontiguousarray(x[::stride, ::stride])
    missing = None if frame.missing is None else frame.missing[::stride, ::stride]
    smooth = Grey(x, 0.0, 1.0, 1, missing).filtered(box_mean(x, 5), STEPS)
    by_row, by_column = (
        np.exp(-0.5 * ((np.arange(length) - (length - 1) / 2) / length / settings.region_width) ** 2)
        for length in x.shape
    )
    tables = np.zeros((4, STEPS + 2))
    _count_weighted(smooth.pixels, by_row, by_column, np.empty(x.shape[1], np.uint16), tables)
    smooth.histogram = occupied(tables, 0, STEPS)
    present = np.ones(x.shape, bool) if missing is None else ~missing
    nothing = Region(None, x, present, present)
    if len(smooth.histogram.levels) < 2:
        return nothing

    fcm = Fcm(smooth, settings, CLASSES)
    fcm.start_cold(fcm.guess())
    fcm.converge(roughly=True)
    bright = (fcm.labels() == int(fcm.v.argmax())) & present

    count, pieces = cv2.connectedComponents(bright.view(np.uint8), connectivity=8)
    sums = np.zeros((count, 4))
    _measure(pieces, smooth.pixels, by_row, by_column, sums)
    sums[np.concatenate((pieces[0], pieces[-1], pieces[:, 0], pieces[:, -1])), SCORE] *= (
        settings.border_factor
    )
    best = int(sums[:, SCORE].argmax())
    _, area, rows, columns = sums[best].tolist()
    inside = pieces == best
    outside = present & ~inside
    if not area or not outside.any():
        return nothing
    return Region((stride * rows / area, stride * columns / area), x, outside, inside)


@kernel
def _count_weighted(
    smooth: Plane, by_row: Floats, by_column: Floats, levels: NDArray[np.uint16], tables: Floats
) -> None:
    for y in range(len(by_row)):
        for x in range(len(levels)):
            level = smooth[y, x] * np.float32(STEPS) + np.float32(0.5)
            levels[x] = np.int32(level if level < np.float32(STEPS + 1) else np.float32(STEPS + 1))
        weight = by_row[y]
        for x in range(len(levels)):
            tables[x & 3, levels[x]] += weight * by_column[x]


@kernel
def _measure(
    pieces: NDArray[np.int32], smooth: Plane, by_row: Floats, by_column: Floats, sums: Floats
) -> None:
    """A run of pixels at a time. Piece 0, the background, is left at zero."""
    height, width = pieces.shape
    for y in range(height):
        start, score = 0, 0.0
        for x in range(width):
            piece = pieces[y, x]
            if piece:
                score += smooth[y, x] * by_column[x]
                if x + 1 < width and pieces[y, x + 1]:
                    continue
                length = x + 1 - start
                sums[piece, SCORE] += score * by_row[y]
                sums[piece, AREA] += length
                sums[piece, ROWS] += length * y
                sums[piece, COLUMNS] += length * (start + x) / 2
            start, score = x + 1, 0.0
