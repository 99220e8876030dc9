"""Which spot of this frame is which of the frames before."""

import math
from dataclasses import dataclass, field

import numpy as np

from edgeseg.findings.blobs import Indices, Spot, Table
from edgeseg.findings.motion import Shift
from edgeseg.findings.story import Story
from edgeseg.jit import kernel

# Distances are shares of the frame's longer side.
GATE = 0.035
# Parallax lets a spot stray from the scene's motion. The first rate holds for QUICK_S, or while the camera is
# blind; the second after that, or a lost fault would soon be taken for any other in the frame.
STRAY_PER_S = 0.25
SLOW_STRAY_PER_S = 0.05
QUICK_S = 0.3
STRAY_PER_SHIFT = 0.15
# A spot that is faint, or far from where it should be, must also be about as hot as the one that was lost.
LIKE_RISE = 1.4
# On the frame's edge a spot's heat is unknown, so it is given the benefit of the doubt within so many gates.
CUT_GATES = 4
GOOD_MATCH = 0.85
# A peak that was never confirmed is not worth waiting long for.
FORGET_UNCONFIRMED_S = 0.3

Row = tuple[float, ...]
"""A spot for the kernels: these columns up to CUT. Its table adds FAVOURED, and a track's the rest too."""
X, Y, HALF_WIDTH, HALF_HEIGHT, RISE, CUT, FAVOURED, NEXT_X, NEXT_Y, DOUBT, JUST_SEEN = range(11)


@dataclass(slots=True, eq=False)
class Track:
    spot: Spot
    """The latest sighting."""
    row: Row
    x: float
    y: float
    """Where its middle should be now."""
    doubt: float = 0.0
    """How far from there it may have strayed, in pixels."""
    unseen_s: float = 0.0
    story: Story = field(default_factory=Story)


class Tracker:
    def __init__(self, forget_s: float) -> None:
        self._forget_s = forget_s
        self.tracks: list[Track] = []

    def predict(self, shift: Shift, step_s: float, size_px: int) -> None:
        """Carry every track along with the scene."""
        trusted = shift.match >= GOOD_MATCH / 2
        across, down = (shift.x, shift.y) if trusted else (0.0, 0.0)
        by_shift = STRAY_PER_SHIFT * math.hypot(across, down)
        blind = shift.match < GOOD_MATCH and step_s > QUICK_S
        for track in self.tracks:
            quick_s = QUICK_S - track.unseen_s
            quick_s = step_s if blind or quick_s > step_s else max(quick_s, 0)
            track.x += across
            track.y += down
            track.doubt += by_shift + size_px * (STRAY_PER_S * quick_s + SLOW_STRAY_PER_S * step_s)

    def follow(self, spots: list[Spot], step_s: float, size_px: int) -> tuple[list[Track], list[Track]]:
        """The tracks seen in this frame, in the order of their spots, and those that are now given up."""
        tracks, seen = self.tracks, []
        rows = [_row(spot) for spot in spots]
        owners = self._owners(rows, spots, GATE * size_px) if tracks and spots else [-1] * len(spots)
        for track in tracks:
            track.unseen_s += step_s
        for spot, row, owner in zip(spots, rows, owners, strict=True):
            if owner < 0 and not spot.suspect:
                continue
            if owner < 0:
                tracks.append(Track(spot, row, row[X], row[Y]))
            track = tracks[owner]
            if spot.cut:
                # Remember how hot it was in full view.
                row = (*row[:RISE], max(spot.rise, track.row[RISE]), spot.cut)
            track.spot, track.row, track.x, track.y = spot, row, row[X], row[Y]
            track.doubt = track.unseen_s = 0.0
            seen.append(track)

        lost = [
            track
            for track in tracks
            if track.unseen_s > (self._forget_s if track.story.finding else FORGET_UNCONFIRMED_S)
        ]
        if lost:
            gone = set(lost)
            self.tracks = [track for track in tracks if track not in gone]
        return seen, lost

    def _owners(self, rows: list[Row], spots: list[Spot], gate_px: float) -> list[int]:
        """The index of each spot's track, or -1."""
        tracks = np.array(
            [(*t.row, t.story.finding is not None, t.x, t.y, t.doubt, not t.unseen_s) for t in self.tracks],
            float,
        )
        seen = np.array([(*row, spot.suspect) for row, spot in zip(rows, spots, strict=True)], float)
        both = len(tracks) + len(seen)
        owners = np.full(len(seen), -1)
        _match(tracks, seen, np.argsort(seen[:, X]), gate_px, np.empty(both), np.full((2, both), -1), owners)
        return list(owners.tolist())


def _row(spot: Spot) -> Row:
    left, top, right, bottom = spot.box
    return (left + right) / 2, (top + bottom) / 2, (right - left) / 2, (bottom - top) / 2, spot.rise, spot.cut


@kernel
def _cost(tracks: Table, track: int, spots: Table, spot: int, gate_px: float) -> float:
    """How badly a spot fits a track; infinite if it cannot be the same thing."""
    cut = tracks[track, CUT] + spots[spot, CUT] > 0
    less, more = min(tracks[track, RISE], spots[spot, RISE]), max(tracks[track, RISE], spots[spot, RISE])
    doubt = tracks[track, DOUBT]
    if more > LIKE_RISE * less:
        if not spots[spot, FAVOURED] and not cut:
            return np.inf
        doubt = min(doubt, gate_px * (CUT_GATES if cut else 1))
    reach = gate_px + doubt
    cost = np.inf
    # It moved with the scene or, if it was in the last frame, the camera may be following it.
    for stayed in range(1 + int(tracks[track, JUST_SEEN])):
        across = abs(tracks[track, X if stayed else NEXT_X] - spots[spot, X])
        down = abs(tracks[track, Y if stayed else NEXT_Y] - spots[spot, Y])
        gap_x = across - tracks[track, HALF_WIDTH] - spots[spot, HALF_WIDTH]
        gap_y = down - tracks[track, HALF_HEIGHT] - spots[spot, HALF_HEIGHT]
        if max(gap_x, gap_y) <= reach:
            cost = min(cost, np.sqrt(across**2 + down**2) / gate_px + 0.5 * stayed)
    # A finding comes before a mere candidate, and a suspect spot before a faint one.
    return float(cost + 2 * np.log(more / less) * (not cut) - tracks[track, FAVOURED] - spots[spot, FAVOURED])


@kernel
def _match(
    tracks: Table,
    spots: Table,
    by_x: Indices,
    gate_px: float,
    costs: Table,
    choices: Indices,
    owners: Indices,
) -> None:
    """Pair each track and spot that are each other's best, and go round again with the rest."""
    count = len(tracks)
    best, taken = choices[0], choices[1]
    half_width = half_height = 0.0
    for spot in range(len(spots)):
        half_width = max(half_width, spots[spot, HALF_WIDTH])
        half_height = max(half_height, spots[spot, HALF_HEIGHT])
    for _ in range(4):
        for i in range(len(costs)):
            costs[i], best[i] = np.inf, -1
        for track in range(count):
            if taken[track] >= 0:
                continue
            x, y = tracks[track, NEXT_X], tracks[track, NEXT_Y]
            reach = gate_px + tracks[track, DOUBT]
            reach_x = reach + tracks[track, HALF_WIDTH] + half_width + abs(tracks[track, X] - x)
            reach_y = reach + tracks[track, HALF_HEIGHT] + half_height + abs(tracks[track, Y] - y)
            first, beyond = 0, len(spots)
            while first < beyond:
                middle = (first + beyond) // 2
                first, beyond = (
                    (middle + 1, beyond) if spots[by_x[middle], X] < x - reach_x else (first, middle)
                )
            for place in range(first, len(spots)):
                spot = by_x[place]
                if spots[spot, X] > x + reach_x:
                    break
                if owners[spot] >= 0 or abs(spots[spot, Y] - y) > reach_y:
                    continue
                cost = _cost(tracks, track, spots, spot, gate_px)
                if cost < costs[track]:
                    costs[track], best[track] = cost, spot
                if cost < costs[count + spot]:
                    costs[count + spot], best[count + spot] = cost, track
        for track in range(count):
            if best[track] >= 0 and best[count + best[track]] == track:
                taken[track], owners[best[track]] = best[track], track
