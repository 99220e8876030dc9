"""Burnt-in text and cross-hairs, which in most palettes have the colour of the hottest heat.

Heat is blurred by the lens before it is coloured, so the edge of a real hot spot passes through the palette's
own colours. Ink is laid on afterwards, and its edge is a pale blend that the palette does not hold.
"""

import cv2
import numpy as np

from edgeseg.jit import kernel
from edgeseg.pictures import Picture
from edgeseg.sources.colour.lookup import FOREIGN, OWN, WHITE

STROKE_CONTRAST = 25
MIN_FOREIGN_SHARE = 0.15
MAX_LABEL_HEIGHT = 0.3
HOT = 190
MAX_LABELS = 300
FILL_REACH_PX = 40


def erase_labels(heat: Picture, likeness: Picture) -> None:
    """Paint over thin strokes of ink that have a glyph's shape, from the heat on either side."""
    stroke_px = max(7, max(heat.shape) // 100 | 1)
    square = np.ones((stroke_px, stroke_px), np.uint8)
    foreign = cv2.compare(likeness, FOREIGN, cv2.CMP_EQ)
    if cv2.countNonZero(foreign) < stroke_px:
        return
    thin = cv2.compare(cv2.morphologyEx(heat, cv2.MORPH_TOPHAT, square), STROKE_CONTRAST, cv2.CMP_GT)
    foreign &= thin
    words = cv2.dilate(foreign, np.ones((stroke_px + 2, 2 * stroke_px + 1), np.uint8))
    outlines = cv2.findContours(words, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    for outline in sorted(outlines, key=len)[-MAX_LABELS:]:
        left, top, width, height = cv2.boundingRect(outline)
        box = np.s_[max(0, top - stroke_px) : top + height + stroke_px, left : left + width]
        foreign_count = cv2.countNonZero(foreign[box])
        if foreign_count < stroke_px or height > MAX_LABEL_HEIGHT * len(heat):
            continue
        strokes = thin[box] & words[box] & (likeness[box] >= WHITE)
        # A spot or a length of wire is no wider than its stroke, whichever way it lies.
        has_shape = min(cv2.minAreaRect(cv2.findNonZero(strokes))[1]) >= 0.7 * stroke_px
        edged = cv2.dilate(strokes, square[:3, :3])
        glow = thin[box] & (likeness[box] == OWN)
        halo = cv2.countNonZero(edged & glow)
        if has_shape and foreign_count >= max(halo, MIN_FOREIGN_SHARE * cv2.countNonZero(strokes)):
            ink = edged | (cv2.dilate(strokes, square) & (likeness[box] != OWN))
            # A marker often sits on the fault, whose white core is known by the hot colours around it.
            ink[cv2.dilate(glow & (heat[box] > HOT), square[:5, :5]) > 0] = 0
            patch = heat[box].copy()
            _fill(patch, ink)
            heat[box] = patch


@kernel
def _fill(heat: Picture, ink: Picture) -> None:
    """Each inked pixel takes the mean of the nearest clean one on its four sides, weighted by nearness."""
    height, width = heat.shape
    for y in range(height):
        for x in range(width):
            if not ink[y, x]:
                continue
            total, weight = 0.0, 0.0
            for step_y, step_x in ((0, 1), (1, 0), (0, -1), (-1, 0)):
                for reach in range(1, FILL_REACH_PX):
                    row, column = y + reach * step_y, x + reach * step_x
                    if not (0 <= row < height and 0 <= column < width):
                        break
                    if not ink[row, column]:
                        total += heat[row, column] / reach
                        weight += 1 / reach
                        break
            if weight:
                heat[y, x] = total / weight + 0.5
