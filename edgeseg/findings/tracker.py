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
# How fast a spot may stray from the scene's own motion: by parallax, and once its own speed is known.
STRAY_PER_S = 0.25
SLOW_STRAY_PER_S = 0.05
STRAY_PER_SHIFT = 0.15
# Beyond the gate, a spot must also be about as hot as the one that was lost.
LIKE_RISE = 1.4
GOOD_MATCH = 0.85
# A peak that was never confirmed is not worth waiting long for.
FORGET_UNCONFIRMED_S = 0.3
_QUICK_S = 0.3


@dataclass(slots=True, eq=False)
class Track:
    spot: Spot
    """The latest sighting."""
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
        blind = shift.match < GOOD_MATCH and step_s > _QUICK_S
        for track in self.tracks:
            quick_s = step_s if blind else min(max(_QUICK_S - track.unseen_s, 0), step_s)
            track.x += across
            track.y += down
            track.doubt += by_shift + size_px * (STRAY_PER_S * quick_s + SLOW_STRAY_PER_S * step_s)

    def follow(self, spots: list[Spot], step_s: float, size_px: int) -> tuple[list[Track], list[Track]]:
        """The tracks seen in this frame, in the order of their spots, and those that are now given up."""
        tracks, seen = self.tracks, []
        owners = self._owners(spots, GATE * size_px) if tracks and spots else [-1] * len(spots)
        for track in tracks:
            track.unseen_s += step_s
        for spot, owner in zip(spots, owners, strict=True):
            if owner < 0 and not spot.suspect:
                continue
            x, y = _middle(spot)
            if owner < 0:
                tracks.append(Track(spot, x, y))
            track = tracks[owner]
            track.spot, track.x, track.y, track.doubt, track.unseen_s = spot, x, y, 0.0, 0.0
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

    def _owners(self, spots: list[Spot], gate_px: float) -> list[int]:
        """The index of each spot's track, or -1."""
        known = np.array(
            [
                (*_shape(t.spot), t.x, t.y, t.doubt, t.unseen_s == 0, t.story.finding is not None)
                for t in self.tracks
            ]
        )
        seen = np.array([(*_shape(spot), spot.suspect) for spot in spots])
        owners, choices = np.full(len(seen), -1), np.full((2, len(known) + len(seen)), -1)
        _match(known, seen, gate_px, np.empty(len(known) + len(seen)), choices, owners)
        return list(owners.tolist())


def _middle(spot: Spot) -> tuple[float, float]:
    left, top, right, bottom = spot.box
    return (left + right) / 2, (top + bottom) / 2


def _shape(spot: Spot) -> tuple[float, ...]:
    left, top, right, bottom = spot.box
    return (left + right) / 2, (top + bottom) / 2, (right - left) / 2, (bottom - top) / 2, spot.rise, spot.cut


@kernel
def _cost(track: Table, spot: Table, gate_px: float) -> float:
    """How badly a spot fits a track; infinite if it cannot be the same thing. Rows are from `_owners`."""
    cost = np.inf
    cut = track[5] + spot[5] > 0
    ratio = max(track[4], spot[4]) / min(track[4], spot[4]) if min(track[4], spot[4]) > 0 else 1.0
    reach = gate_px + (track[8] if ratio < LIKE_RISE or cut else min(track[8], gate_px))
    # It moved with the scene or, if it was in the last frame, the camera may be following it.
    for stayed in range(1 + int(track[9])):
        across, down = abs(track[6 - 6 * stayed] - spot[0]), abs(track[7 - 6 * stayed] - spot[1])
        gap = max(across - track[2] - spot[2], down - track[3] - spot[3])
        if gap <= reach:
            cost = min(cost, np.hypot(across, down) / gate_px + 0.5 * stayed)
    # A finding comes before a mere candidate, and a suspect spot before a faint one.
    return float(cost + 2 * np.log(ratio) * (not cut) - track[10] - spot[6])


@kernel
def _match(
    tracks: Table, spots: Table, gate_px: float, costs: Table, choices: Indices, owners: Indices
) -> None:
    """Pair each track and spot that are each other's best, and go round again with the rest."""
    count = len(tracks)
    best, taken = choices[0], choices[1]
    for _ in range(4):
        for i in range(len(costs)):
            costs[i], best[i] = np.inf, -1
        for track in range(count):
            if taken[track] >= 0:
                continue
            bound = gate_px + tracks[track, 8] + tracks[track, 2] + abs(tracks[track, 0] - tracks[track, 6])
            for spot in range(len(spots)):
                if abs(tracks[track, 6] - spots[spot, 0]) > bound + spots[spot, 2] or owners[spot] >= 0:
                    continue
                cost = _cost(tracks[track], spots[spot], gate_px)
                if cost < costs[track]:
                    costs[track], best[track] = cost, spot
                if cost < costs[count + spot]:
                    costs[count + spot], best[count + spot] = cost, track
        for track in range(count):
            if best[track] >= 0 and best[count + best[track]] == track:
                taken[track], owners[best[track]] = best[track], track
