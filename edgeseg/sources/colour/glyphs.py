"""Whether shapes look written or drawn."""

import cv2
import numpy as np

from edgeseg.records.pixels import Mask

MIN_GLYPH_PX = 8
MIN_GLYPH_STROKES = 3.8
MAX_GLYPH_FILL = 0.45
MIN_CROSS_PX = 10
LARGEST_PARTS = 6


def drawn_stroke_px(body: Mask) -> float | None:
    """The stroke width of a glyph in line with another, or of a cross-hair. None if there is neither.

    A glyph is much broader, whichever way it is measured, than its stroke. That rules out spots and straight
    wires; the rest rules out a hot jumper's loop.
    """
    count, parts, stats, _ = cv2.connectedComponentsWithStats(body.view(np.uint8))
    largest = sorted(zip(stats[1:].tolist(), range(1, count), strict=True), key=lambda part: -part[0][4])
    for (left, top, width, height, area), part in largest[:LARGEST_PARTS]:
        open_work = area <= MAX_GLYPH_FILL * width * height
        # A codec can punch holes in a small round spot, but letters are upright.
        if height < MIN_GLYPH_PX or not (open_work or height > 1.2 * width):
            continue
        shape = parts[top : top + height, left : left + width] == part
        # A stroke's width is its area over half its outline, which is the pixels' sides less those shared.
        shared = np.count_nonzero(shape[1:] & shape[:-1]) + np.count_nonzero(shape[:, 1:] & shape[:, :-1])
        breadth = min(cv2.minAreaRect(cv2.findNonZero(shape.view(np.uint8)))[1]) + 1
        stroke_px = float(area / (2 * area - shared))
        if breadth < MIN_GLYPH_STROKES * stroke_px:
            continue
        slack = max(1, height // 10)
        for (_, other_top, _, other_height, _), other in largest:
            level = min(abs(other_top - top), abs(other_top + other_height - top - height)) <= slack
            if other != part and level and 0.45 * height <= other_height <= 1.7 * height:
                return stroke_px
        upside_down = cv2.dilate(shape[::-1, ::-1].astype(np.uint8), np.ones((3, 3), np.uint8))
        symmetric = np.count_nonzero(upside_down[shape]) >= 0.8 * area
        if symmetric and open_work and breadth >= MIN_CROSS_PX:
            return stroke_px
    return None
