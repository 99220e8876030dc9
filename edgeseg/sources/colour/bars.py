"""Burnt-in colour bars: narrow strips near an edge that run steadily through the whole palette."""

from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from edgeseg.jit import kernel
from edgeseg.pictures import Picture
from edgeseg.sources.colour.lookup import OWN

EDGE_SHARE = 0.2
MAX_WIDTH_SHARE = 0.08
MIN_LENGTH_SHARE = 0.2
TICK_SHARE = 0.025
MIN_RISE = 215
MAX_STEP = 45
MAX_DIP = 25
MAX_UNEVENNESS = 10
MIN_SIDE_CONTRAST = 30


class Bar(NamedTuple):
    upright: bool
    along: slice
    across: slice


def find_bars(heat: Picture) -> list[Bar]:
    return [*_bars_in(heat, upright=False), *_bars_in(heat.T, upright=True)]


def erase_bar(heat: Picture, bar: Bar) -> None:
    """Paint over it with the line beside it, less that line's peaks, which would become streaks."""
    lines = heat.T if bar.upright else heat
    beside = bar.across.stop if bar.across.start < len(lines) // 2 else bar.across.start - 1
    line = np.array(lines[beside, bar.along], ndmin=2)
    window = np.ones((1, line.size // 4 | 1), np.uint8)
    lines[bar.across, bar.along] = cv2.morphologyEx(line, cv2.MORPH_OPEN, window)


def erase_ticks(heat: Picture, likeness: Picture, bar: Bar) -> None:
    """The ticks and pointers beside a bar are too plain in shape to be known as labels."""
    reach = int(TICK_SHARE * heat.shape[bar.upright])
    near = np.s_[max(0, bar.across.start - reach) : bar.across.stop + reach, bar.along]
    near = near[::-1] if bar.upright else near
    smooth = cv2.morphologyEx(heat[near], cv2.MORPH_OPEN, np.ones((5, 5), np.uint8))
    np.copyto(heat[near], smooth, where=likeness[near] != OWN)


def _bars_in(lines: Picture, upright: bool) -> list[Bar]:
    count, length = lines.shape
    if min(count, length) < 48:
        return []
    edge = int(EDGE_SHARE * count)
    places = np.r_[:edge, count - edge : count]
    spans = np.zeros((len(places), 2), np.int64)
    _find_ramps(np.ascontiguousarray(lines[places]), spans)
    is_ramp = spans[:, 1] > 0
    places, spans = places[is_ramp], spans[is_ramp]

    bars = []
    margin = max(3, count // 120)  # Takes in the bar's outline.
    for group in np.split(np.arange(len(places)), np.flatnonzero(np.diff(places) > margin) + 1):
        if len(group) < 3 or np.ptp(places[group]) > MAX_WIDTH_SHARE * count:
            continue
        start, stop = np.median(spans[group], axis=0).astype(int).tolist()
        first, last = int(places[group[0]]) - margin, int(places[group[-1]]) + margin
        middle = lines[places[group[len(group) // 2]], start:stop].astype(np.int16)
        # The sky and a slanting edge are ramps too, but they change little by little across their width.
        alike = (np.abs(middle - lines[places[group], start:stop]).mean(axis=1) <= MAX_UNEVENNESS).sum()
        sides = [lines[side, start:stop] for side in (first - 1, last + 1) if 0 <= side < count]
        if alike >= max(3, len(group) / 2) and all(
            np.abs(middle - side).mean() > MIN_SIDE_CONTRAST for side in sides
        ):
            bars.append(
                Bar(
                    upright,
                    slice(max(0, start - 2 * margin), stop + 2 * margin),
                    slice(max(0, first), last + 1),
                )
            )
    return bars


@kernel
def _find_ramps(lines: Picture, spans: NDArray[np.int64]) -> None:
    """The start and stop of a long, even rise or fall in each line that has one."""
    length = lines.shape[1]
    for index in range(len(lines)):
        line = lines[index]
        for sign in (1, -1):
            start, peak = 0, sign * int(line[0])
            for x in range(1, length + 1):
                value = sign * int(line[min(x, length - 1)])
                if x < length and peak - MAX_DIP <= value <= peak + MAX_STEP:
                    if value <= sign * int(line[start]) and peak - value < MAX_DIP:
                        start, peak = x, value  # Still at the foot.
                    peak = max(peak, value)
                    continue
                foot = sign * int(line[start])
                if peak - foot >= MIN_RISE:
                    stop = start + 1
                    while sign * int(line[stop - 1]) < peak:
                        stop += 1
                    even = True
                    for quarter in range(1, 4):
                        risen = (sign * int(line[start + (stop - start) * quarter // 4]) - foot) / (
                            peak - foot
                        )
                        even &= abs(risen - quarter / 4) < 0.15
                    if even and stop - start >= MIN_LENGTH_SHARE * length:
                        spans[index, 0], spans[index, 1] = start, min(x, stop + (stop - start) // 8)
                start, peak = x, value
