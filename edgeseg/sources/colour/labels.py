"""Burnt-in text and cross-hairs, which in most palettes have the colour of the hottest heat.

Heat is blurred by the lens before it is coloured, so the edge of a real hot spot passes through the palette's
own colours: it has a halo. Ink is laid on afterwards, and its edge is abrupt, or a blend off the palette.
A codec smears a small halo off the palette too, but it keeps another hue than its background, where white ink
only pales the hue that it lies on.
"""

import functools

import cv2
import numpy as np

from edgeseg.jit import kernel
from edgeseg.pictures import Picture
from edgeseg.records.pixels import Mask
from edgeseg.sources.colour.glyphs import MIN_GLYPH_PX, drawn_stroke_px
from edgeseg.sources.colour.lookup import FOREIGN, OWN, WHITE
from edgeseg.sources.colour.palettes import TO_PERCEIVED

# In levels out of 255.
STROKE_CONTRAST = 25
WHITE_CONTRAST = 60
ABRUPT_STEP = 80
HOT = 190
BRIGHT = 200
HUE_SHIFT = 18

MIN_GLOW_PX = 6
MIN_TINTED_PX = 8
MAX_LABEL_HEIGHT = 0.3
MAX_LABELS = 100
FILL_REACH_PX = 40


def erase_labels(picture: Picture, heat: Picture, likeness: Picture) -> None:
    """Paint over thin strokes of ink that have a glyph's shape, from the heat on either side."""
    widest_px = max(7, max(heat.shape) // 100 | 1)
    lift = _lift(heat, widest_px)
    evidence = np.zeros_like(heat)
    _mark_evidence(heat, likeness, lift, evidence, np.uint8(WHITE), np.uint8(FOREIGN))
    if cv2.countNonZero(evidence) < widest_px:
        return
    words = np.asarray(cv2.dilate(evidence, np.ones((widest_px + 2, 4 * widest_px + 1), np.uint8)), np.uint8)
    outlines = cv2.findContours(words, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    for outline in sorted(outlines, key=len)[-MAX_LABELS:]:
        left, top, width, height = cv2.boundingRect(outline)
        box = np.s_[max(0, top - widest_px) : top + height + widest_px, left : left + width]
        if widest_px + MIN_GLYPH_PX <= height <= MAX_LABEL_HEIGHT * len(heat):
            _erase_word(picture[box], heat[box], likeness[box], lift[box], evidence[box] > 0, widest_px)


def _erase_word(
    picture: Picture, heat: Picture, likeness: Picture, lift: Picture, evidence: Mask, widest_px: int
) -> None:
    # Palettes are vivid, so a colour's weakest channel shows white ink whatever it lies on.
    blue, green, red = cv2.split(picture)
    whiteness = _lift(np.minimum(np.minimum(blue, green), red), widest_px)
    own, foreign = likeness == OWN, evidence & (likeness == FOREIGN)
    white = np.greater(whiteness, WHITE_CONTRAST)
    strokes = white | evidence | (np.greater(lift, STROKE_CONTRAST) & (likeness >= WHITE))
    halo = own & np.greater(lift, STROKE_CONTRAST) & ~white
    edged = _grown(strokes, 3)
    count = np.count_nonzero(evidence)
    # A real wire's edge can be abrupt too, so that counts for less than a foreign colour.
    weight = max(np.count_nonzero(foreign), count / 8)
    if count < widest_px or weight < np.count_nonzero(_grown(white | evidence, 3) & halo):
        return
    # The pale rim of a round spot is the letter O, until the heat inside it is added.
    rise = np.minimum(_lift(heat, 2 * widest_px + 1), heat - np.minimum(heat, int(heat.mean())))
    body = np.greater(rise, max(ABRUPT_STEP, int(rise.max()) // 2))
    body |= (
        np.greater(whiteness, int(whiteness.max()) * 2 // 5)
        if whiteness.max() > 2 * WHITE_CONTRAST
        else foreign
    )
    if (pen_px := drawn_stroke_px(body)) is None:
        return
    # A marker often sits on the fault, whose white core is known by the colours around it.
    risen = np.greater(rise, STROKE_CONTRAST)
    glow = halo & risen & (heat > HOT) & (np.maximum(red, green) > BRIGHT)
    tinted = risen & _differs_in_hue(picture, 2 * widest_px + 1)
    ink = edged | (_grown(strokes, widest_px) & ~own)
    ink &= (strokes | ~tinted) & ~_crowded(glow, MIN_GLOW_PX)

    # Whatever is clearly broader than the pen stays as hot as it was; amid real heat, whatever is broader.
    bridged = heat.copy()
    if heat.flat[whiteness.argmax()] < HOT:
        # In a palette without white, such as jet, ink reads cool and cuts a spot in pieces.
        np.copyto(bridged, cv2.dilate(heat, _square(3)), where=white)
    kept = bridged - _lift(bridged, min(widest_px, round(1.5 * pen_px + 2.5) | 1))
    np.maximum(
        kept, heat - _lift(heat, round(pen_px + 1) | 1), out=kept, where=_crowded(tinted, MIN_TINTED_PX)
    )
    _fill(patch := heat.copy(), ink)
    np.copyto(heat, np.maximum(patch, kept), where=ink)


def _differs_in_hue(picture: Picture, side: int) -> Mask:
    """Where a colour is not a paler or deeper shade of its background's."""
    step = side // 5  # A median wider than 5 pixels is far slower.
    background = cv2.resize(
        cv2.medianBlur(picture[step // 2 :: step, step // 2 :: step], 5), picture.shape[1::-1]
    )
    here, behind = (
        cv2.transform(colours.astype(np.float32), TO_PERCEIVED.T[1:]).view(np.complex64)[..., 0]
        for colours in (picture, background)
    )
    depth = np.clip((here * behind.conj()).real / (np.abs(behind) ** 2 + 1), 0, 1.5)
    return np.asarray(np.abs(here - depth * behind) > HUE_SHIFT)


def _crowded(mask: Mask, least_px: int) -> Mask:
    return np.greater_equal(cv2.boxFilter(mask.view(np.uint8), -1, (7, 7), normalize=False), least_px)


def _lift(plane: Picture, side: int) -> Picture:
    """How far each pixel stands above whatever is as broad as the square."""
    return np.asarray(cv2.morphologyEx(plane, cv2.MORPH_TOPHAT, _square(side)), np.uint8)


def _grown(mask: Mask, side: int) -> Mask:
    return cv2.dilate(mask.view(np.uint8), _square(side)).view(np.bool_)


@functools.cache
def _square(side: int) -> Picture:
    return np.ones((side, side), np.uint8)


@kernel
def _mark_evidence(
    heat: Picture, likeness: Picture, lift: Picture, evidence: Picture, white: np.uint8, foreign: np.uint8
) -> None:
    """Mark foreign pixels that differ from a neighbour, and thin white ones beside something far colder."""
    for y in range(1, len(heat) - 1):
        above, row, below = heat[y - 1], heat[y], heat[y + 1]
        kinds, lifts, marks = likeness[y], lift[y], evidence[y]
        for x in range(len(row) - 2):
            here, left, right, up, down = row[x + 1], row[x], row[x + 2], above[x + 1], below[x + 1]
            coldest = min(min(left, right), min(min(up, down), here))
            hottest = max(max(left, right), max(max(up, down), here))
            thin = lifts[x + 1] > STROKE_CONTRAST
            abrupt = (kinds[x + 1] == white) & thin & (np.uint8(here - coldest) > ABRUPT_STEP)
            out_of_place = (kinds[x + 1] == foreign) & (thin | (np.uint8(hottest - here) > ABRUPT_STEP))
            marks[x + 1] = abrupt | out_of_place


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
