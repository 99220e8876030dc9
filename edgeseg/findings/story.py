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
NEWS_SHARE = 0.15


@dataclass(slots=True)
class Story:
    finding: int | None = None
    best: Spot | None = None
    """The view that its alerts and evidence show."""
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
        if spot.over_limit and not best.over_limit:
            return True
        if not spot.suspect or not (_is_worse(spot.grade, best.grade) or _is_clearer(spot, best)):
            self.trust_s = -math.inf
            return False
        self.trust_s = max(self.trust_s + step_s, 0.0)
        return self.trust_s >= confirm_s - 1e-6

    def keep(self, spot: Spot) -> None:
        self.best, self.trust_s = spot, -math.inf


def is_news(new: Grade | None, told: Grade | None) -> bool:
    if new is None or told is None:
        return new is not told
    return new.severity != told.severity or new.at_least != told.at_least or _is_hotter(new, told)


def _is_hotter(new: Grade, old: Grade) -> bool:
    return new.peak_c - old.peak_c > max(NEWS_K, NEWS_SHARE * (old.delta_k or 0))


def _is_worse(new: Grade | None, old: Grade | None) -> bool:
    if new is None or old is None:
        return new is not None
    # The same peak is no worse because its like parts have left the view.
    comparable = old.reference != "like parts" or new.reference == old.reference
    return _is_hotter(new, old) or (comparable and _rank(new) > _rank(old))


def _is_clearer(spot: Spot, best: Spot) -> bool:
    new, old = spot.grade, best.grade
    if new is not None and old is not None:
        if _is_hotter(old, new) or (best.over_limit and not spot.over_limit):
            return False
        if new.severity != old.severity:
            # Only like parts can show that a fault is milder than it was graded.
            return new.reference == "like parts" != old.reference and old.reference != "air"
    # The glow of a spot that fades grows wider, which is no better a view.
    elif spot.rise < 0.8 * best.rise:
        return False
    return _clarity(spot) > CLEARLY_BETTER * _clarity(best)


def _clarity(spot: Spot) -> float:
    left, top, right, bottom = spot.box
    size = math.sqrt((right - left) * (bottom - top)) + 2
    return size * (0.5 if spot.cut else 1) * (1 if spot.resolved else 0.6)


def _rank(grade: Grade) -> int:
    return SEVERITIES.index(grade.severity)
