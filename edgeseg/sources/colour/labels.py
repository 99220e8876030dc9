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
MAX_SOLIDITY = 0.75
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
            thin = words[box] & (lift[box] > STROKE_CONTRAST)
            _erase_word(heat[box], likeness[box], thin, evidence_count, stroke_px)


def _erase_word(heat: Picture, likeness: Picture, thin: Picture, evidence_count: int, stroke_px: int) -> None:
    strokes, glow = thin & (likeness >= WHITE), thin & (likeness == OWN)
    edged = cv2.dilate(strokes, _square(3))
    area = cv2.countNonZero(strokes)
    # A real wire's edge can be abrupt too, so that counts for less than a foreign colour.
    weight = max(np.count_nonzero(strokes & (likeness == FOREIGN)), evidence_count / 8)
    if evidence_count < MIN_EVIDENCE_SHARE * area or weight < np.count_nonzero(np.bitwise_and(edged, glow)):
        return
    # A spot is solid, and a length of wire is narrow whichever way it lies.
    narrow, long = sorted(side + 1 for side in cv2.minAreaRect(cv2.findNonZero(strokes))[1])
    if narrow < 0.8 * stroke_px or area > MAX_SOLIDITY * narrow * long:
        return
    ink = (edged > 0) | ((cv2.dilate(strokes, _square(stroke_px)) > 0) & (likeness != OWN))
    # A marker often sits on the fault, whose white core is known by the hot colours around it.
    ink &= cv2.dilate(glow & (heat > HOT), _square(5)) == 0
    patch = heat.copy()
    _fill(patch, ink)
    heat[:] = patch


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
