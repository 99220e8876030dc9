"""One fault's story: when it is raised, when it is worth an update, and which view of it is best."""

import math
from dataclasses import dataclass

from edgeseg.findings.blobs import Spot
from edgeseg.records.finding import SEVERITIES, Grade

# A spot on the frame's edge gathers trust more slowly, which gives the rest of it time to come in.
CUT_PACE = 0.4
# A new best view costs a write to disk, so it must be clearly better.
CLEARLY_BETTER = 1.4
# Cameras are good to about 2 K, so a smaller change is no news.
NEWS_K = 2.0
# As shares of the spot's difference: how much hotter a view must be to be kept, and to be told at once.
HOTTER_SHARE, NEWS_SHARE = 0.05, 0.15
# A clearer view may read this much cooler, and no more, or it would understate the fault.
DRIFT_K = 0.5
# A small spot flickers as it crosses pixels, so a view that is no better takes back only this share.
LAPSE_PACE = 0.34


@dataclass(slots=True)
class Story:
    finding: int | None = None
    best: Spot | None = None
    """The view that its alerts and evidence show."""
    clarity: float = 0.0
    told: Grade | None = None
    """The grade in its latest alert."""
    trust_s: float = -math.inf
    """For how long the sightings have borne out a change that is not yet told."""

    def is_confirmed_by(self, spot: Spot, step_s: float, confirm_s: float) -> bool:
        pace = -1.0 if not spot.suspect else CUT_PACE if spot.cut else 1.0
        # The first sighting only starts the clock.
        self.trust_s = max(self.trust_s + pace * step_s, 0.0)
        return spot.suspect and (spot.over_limit or self.trust_s >= confirm_s - 1e-6)

    def is_bettered_by(self, spot: Spot, step_s: float, confirm_s: float) -> bool:
        """The spot has shown for a while that the fault is worse, or has shown it more clearly."""
        best = self.best
        assert best is not None
        worse = spot.suspect and _is_worse(spot.grade, best.grade)
        if spot.over_limit and (worse or not best.over_limit):
            return True
        if not worse and not (spot.suspect and _is_clearer(spot, best, self.clarity)):
            self.trust_s -= LAPSE_PACE * step_s
            return False
        self.trust_s = max(self.trust_s + step_s, 0.0)
        return self.trust_s >= confirm_s - 1e-6

    def keep(self, spot: Spot) -> None:
        self.best, self.clarity, self.trust_s = spot, _clarity(spot), -math.inf


def is_news(new: Grade | None, told: Grade | None) -> bool:
    if new is None or told is None:
        return new is not told
    return new.severity != told.severity or new.at_least != told.at_least or _is_hotter(new, told, NEWS_SHARE)


def _is_hotter(new: Grade, old: Grade, share: float) -> bool:
    warming_k = new.peak_c - old.peak_c
    return warming_k > NEWS_K and warming_k > share * (old.peak_c if old.delta_k is None else old.delta_k)


def _is_worse(new: Grade | None, old: Grade | None) -> bool:
    if new is None or old is None:
        return new is not None
    hotter = _is_hotter(new, old, HOTTER_SHARE)
    if new.severity == old.severity:
        return hotter
    if _rank(new) < _rank(old):
        return hotter and _corrects(new, old)
    # The same peak is no worse because its like parts have left the view.
    return hotter or old.reference != "like parts" or new.reference == old.reference


def _corrects(new: Grade, old: Grade) -> bool:
    """Only like parts can show that a fault is milder than it was graded."""
    return new.reference == "like parts" and old.reference in ("equipment", None)


def _is_clearer(spot: Spot, best: Spot, clarity: float) -> bool:
    new, old = spot.grade, best.grade
    if new is not None and old is not None:
        if new.peak_c < old.peak_c - DRIFT_K or (best.over_limit and not spot.over_limit):
            return False
        if new.severity != old.severity:
            return _corrects(new, old)
    # The glow of a spot that fades grows wider, which is no better a view.
    elif spot.rise < 0.8 * best.rise:
        return False
    return _clarity(spot) > CLEARLY_BETTER * clarity


def _clarity(spot: Spot) -> float:
    left, top, right, bottom = spot.box
    size = math.sqrt((right - left) * (bottom - top)) + 2
    return size * (0.5 if spot.cut else 1) * (1 if spot.resolved else 0.6)


def _rank(grade: Grade) -> int:
    return SEVERITIES.index(grade.severity)
