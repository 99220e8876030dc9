"""Burnt-in text and cross-hairs, which in most palettes have the colour of the hottest heat.

Heat is blurred by the lens before it is coloured, so the edge of a real hot spot passes through the palette's
own colours: it has a halo. Ink is laid on afterwards, and its edge is abrupt, or a blend off the palette.
"""

import cv2
import numpy as np

from edgeseg.jit import kernel
from edgeseg.pictures import Picture
from edgeseg.records.pixels import Mask
from edgeseg.sources.colour.lookup import FOREIGN, OWN, WHITE

# In levels of heat, out of 255.
STROKE_CONTRAST = 25
ABRUPT_STEP = 80
HOT = 190

MIN_EVIDENCE_SHARE = 0.15
MIN_GLYPH_PX = 6
MIN_GLYPH_STROKES = 4
LARGEST_PARTS = 4
MAX_LABEL_HEIGHT = 0.3
MAX_LABELS = 100
FILL_REACH_PX = 40


def erase_labels(heat: Picture, likeness: Picture) -> None:
    """Paint over thin strokes of ink that have a glyph's shape, from the heat on either side."""
    stroke_px = max(7, max(heat.shape) // 100 | 1)
    lift = np.asarray(cv2.morphologyEx(heat, cv2.MORPH_TOPHAT, _square(stroke_px)), np.uint8)
    evidence = np.zeros_like(heat)
    _mark_evidence(heat, likeness, lift, evidence, np.uint8(WHITE), np.uint8(FOREIGN))
    if cv2.countNonZero(evidence) < stroke_px:
        return
    words = np.asarray(cv2.dilate(evidence, np.ones((stroke_px + 2, 2 * stroke_px + 1), np.uint8)), np.uint8)
    outlines = cv2.findContours(words, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    for outline in sorted(outlines, key=len)[-MAX_LABELS:]:
        left, top, width, height = cv2.boundingRect(outline)
        box = np.s_[max(0, top - stroke_px) : top + height + stroke_px, left : left + width]
        evidence_count = cv2.countNonZero(evidence[box])
        if evidence_count >= stroke_px and height <= MAX_LABEL_HEIGHT * len(heat):
            _erase_word(heat[box], likeness[box], lift[box] * words[box], evidence_count, stroke_px)


def _erase_word(heat: Picture, likeness: Picture, lift: Picture, evidence_count: int, stroke_px: int) -> None:
    thin = (lift > STROKE_CONTRAST).view(np.uint8)
    strokes, glow = thin & (likeness >= WHITE), thin & (likeness == OWN)
    edged = cv2.dilate(strokes, _square(3))
    area = cv2.countNonZero(strokes)
    # A real wire's edge can be abrupt too, so that counts for less than a foreign colour.
    weight = max(np.count_nonzero(strokes & (likeness == FOREIGN)), evidence_count / 8)
    if evidence_count < MIN_EVIDENCE_SHARE * area or weight < np.count_nonzero(np.bitwise_and(edged, glow)):
        return
    if not _looks_drawn(heat, (lift > lift.max() // 2).view(np.uint8)):
        return
    ink = (edged > 0) | ((cv2.dilate(strokes, _square(stroke_px)) > 0) & (likeness != OWN))
    # A marker often sits on the fault, whose white core is known by the hot colours around it.
    ink &= cv2.dilate(glow & (heat > HOT), _square(5)) == 0
    patch = heat.copy()
    _fill(patch, ink)
    # Whatever is broader than a stroke stays as hot as it was.
    np.maximum(patch, cv2.morphologyEx(heat, cv2.MORPH_OPEN, _square(stroke_px)), out=heat)


def _looks_drawn(heat: Picture, body: Picture) -> bool:
    """A glyph beside another of like height, or one that is the same upside down, as a cross-hair is.

    A glyph is much broader, whichever way it is measured, than its stroke. That rules out spots and straight
    wires; the rest rules out a hot jumper's loop.
    """
    count, parts, stats, _ = cv2.connectedComponentsWithStats(body)
    heights = stats[1:, cv2.CC_STAT_HEIGHT]
    for part in sorted(range(1, count), key=lambda part: -stats[part, cv2.CC_STAT_AREA])[:LARGEST_PARTS]:
        left, top, width, height, area = stats[part].tolist()
        box = np.s_[top : top + height, left : left + width]
        shape = parts[box] == part
        hull = cv2.convexHull(cv2.findNonZero(shape.view(np.uint8)))
        # A stroke's width is its area over half its outline, which is the pixels' sides less those shared.
        shared = np.count_nonzero(shape[1:] & shape[:-1]) + np.count_nonzero(shape[:, 1:] & shape[:, :-1])
        breadth = min(cv2.minAreaRect(hull)[1]) + 1
        if breadth < max(MIN_GLYPH_PX, MIN_GLYPH_STROKES * area / (2 * area - shared)):
            continue
        # The rim of a spot is a ring too, but what it holds is as hot as itself.
        between = (cv2.fillConvexPoly(np.zeros(shape.shape, np.uint8), hull, (1,)) > 0) & ~shape
        if not between.any() or heat[box][between].mean() > heat[box][shape].mean() - STROKE_CONTRAST:
            continue
        in_a_row = np.count_nonzero((heights >= 0.6 * height) & (heights <= 1.7 * height)) > 1
        upside_down = cv2.dilate(shape[::-1, ::-1].astype(np.uint8), _square(3)) > 0
        if in_a_row or np.count_nonzero(shape & upside_down) >= 0.8 * area:
            return True
    return False


def _square(side: int) -> Picture:
    return np.ones((side, side), np.uint8)


@kernel
def _mark_evidence(
    heat: Picture, likeness: Picture, lift: Picture, evidence: Picture, white: np.uint8, foreign: np.uint8
) -> None:
    """Mark the pixels of thin features that are foreign, or white beside something far colder."""
    for y in range(1, len(heat) - 1):
        above, row, below = heat[y - 1], heat[y], heat[y + 1]
        kinds, lifts, marks = likeness[y], lift[y], evidence[y]
        for x in range(len(row) - 2):
            coldest = min(min(row[x], row[x + 2]), min(above[x + 1], below[x + 1]))
            abrupt = (kinds[x + 1] == white) & (np.uint8(max(row[x + 1], coldest) - coldest) > ABRUPT_STEP)
            marks[x + 1] = (lifts[x + 1] > STROKE_CONTRAST) & ((kinds[x + 1] == foreign) | abrupt)


@kernel
def _fill(heat: Picture, ink: Mask) -> None:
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
