"""What every published method has in common: a start, an iteration, and a rule for stopping."""

import copy
import math
from abc import ABC, abstractmethod
from collections.abc import Iterator
from itertools import pairwise
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from edgeseg.clustering.grey import Grey
from edgeseg.clustering.guess import best_centres, even_centres
from edgeseg.clustering.levels import Floats, Labels, Plane
from edgeseg.records.segmentation import Neutrosophic
from edgeseg.settings.clustering import ClusteringSettings

LEAST_RATIO, MOST_RATIO, LEAST_COSINE = 0.3, 1.3, 0.9
LONGEST_LEAP = 6.0
"""In steps."""
TRIAL_ITERATIONS = 40


class Model(ABC):
    """One method's fit to one frame, on the scale of 0 to 1. A variant overrides only its difference."""

    fixed_classes: ClassVar[int | None] = None
    spatial: ClassVar[bool] = False
    """Whether it looks at neighbours, so that a smaller frame saves more than a smaller histogram."""
    denoises: ClassVar[bool] = False
    paper_tolerance: ClassVar[float] = 1e-5
    fine_tolerance: ClassVar[float] = 1e-4
    rough_tolerance: ClassVar[float] = 0.002
    """These two bound the centres' last move, as a share of their spread.

    A cold start has one chance. A warm one can be rough, because the next frame carries on from it.
    """
    least_iterations: ClassVar[int] = 1
    most_iterations: ClassVar[int] = 300

    least_spread = 1e-12
    """Centres that close in on each other would never settle by a share of their own spread."""
    u: NDArray[Any]
    """The memberships, in whatever layout the method keeps them."""
    v: Floats
    """The centres, (classes, features). The first feature is the grey level."""

    def __init__(self, grey: Grey, settings: ClusteringSettings, classes: int) -> None:
        self.grey, self.settings, self.classes = grey, settings, classes

    @abstractmethod
    def start(self, centres: Floats) -> None:
        """Take these centres, and find the memberships that they imply."""

    @abstractmethod
    def step(self) -> None:
        """One iteration."""

    @abstractmethod
    def labels(self) -> Labels: ...

    @abstractmethod
    def membership_maps(self) -> Plane: ...

    def neutrosophic_maps(self) -> Neutrosophic | None:
        return None

    def centres(self) -> list[float]:
        return list(self.v[:, 0].tolist())

    def target(self) -> int:
        """The class that makes the mask."""
        centres = self.centres()
        return centres.index(max(centres) if self.settings.target == "warm" else min(centres))

    def guess(self) -> Floats:
        """Rough centres from this frame alone."""
        return best_centres(self.grey.histogram, self.classes)

    def landmarks(self, guess: Floats) -> list[Floats]:
        """Sets of levels that hold steady within a scene. It is a new one only if all of them jump."""
        return [guess]

    def start_warm(self, centres: Floats) -> None:
        self.start(centres)

    def start_cold(self, guess: Floats) -> None:
        even = self.settings.start == "even"
        self.start(even_centres(self.grey.histogram.x, self.classes) if even else guess)

    def miniature(self) -> "Model":
        """The same problem, small enough to solve from cold in mid-stream. A histogram already is."""
        return copy.copy(self)

    def distance_to_cold(self, guess: Floats) -> float:
        """About how far from here a cold start would settle, as a share of the centres' spread.

        Both fits are rerun on the miniature, whose own bias then cancels.
        """
        trial = self.miniature()
        trial.start_warm(np.array(self.centres()))
        trial.converge(TRIAL_ITERATIONS)
        from_here = trial.centres()
        trial.start_cold(guess)
        trial.converge(TRIAL_ITERATIONS)
        return shift(from_here, trial.centres(), self.least_spread)

    def collapsed(self) -> bool:
        """Whether some centre is the nearest to no pixel."""
        x = self.grey.histogram.x
        boundaries = [(lower + upper) / 2 for lower, upper in pairwise(sorted(self.centres()))]
        return len({0, *x.searchsorted(boundaries).tolist(), len(x)}) <= self.classes

    def converge(self, allowance: int | None = None, roughly: bool = False) -> int:
        """Iterate until settled or out of allowance, and return the number of iterations."""
        limit = self.settings.max_iterations or self.most_iterations
        limit = min(limit, allowance or limit)
        if self.settings.stop == "centres":
            usual = self.rough_tolerance if roughly else self.fine_tolerance
            steps = self._centre_steps(self.settings.tolerance or usual)
        else:
            steps = self._membership_steps(self.settings.tolerance or self.paper_tolerance)
        for iteration, settled in enumerate(steps, 1):
            if iteration == limit or (settled and iteration >= self.least_iterations):
                break
        return iteration

    def leap(self, move: Floats) -> None:
        self.v = (self.v + move).clip(0, 1)

    def _centre_steps(self, tolerance: float) -> Iterator[bool]:
        """Step for ever, saying each time whether the centres have settled.

        Centres often creep along a line in steps that shrink by a steady ratio, and would look settled long
        before they arrive. So after two such steps they leap towards the end of the series (Aitken).
        """
        longest, last_move, last_leap, leapt = LONGEST_LEAP, None, None, False
        while True:
            before = self.v.copy()
            self.step()
            yield shift(before[:, 0].tolist(), self.v[:, 0].tolist(), self.least_spread) <= tolerance
            move = self.v - before
            ratio = 0 if last_move is None else _ratio(last_move[:, 0], move[:, 0])
            leapt, last_move = not leapt and LEAST_RATIO < ratio < MOST_RATIO, move
            if leapt:
                if last_leap is not None and last_leap @ move[:, 0] <= 0:
                    longest /= 2  # Or leaps that overshoot could go to and fro for ever.
                last_leap = move[:, 0]
                self.leap(move * (min(ratio / (1 - ratio), longest) if ratio < 1 else longest))

    def _membership_steps(self, tolerance: float) -> Iterator[bool]:
        """The papers' rule, with no leaps."""
        while True:
            change = self.u.copy()
            self.step()
            change -= self.u
            yield np.abs(change, out=change).max() < tolerance


def _ratio(first: Floats, second: Floats) -> float:
    """The second move's length over the first's, or 0 unless both run the same way."""
    along, first_square = float(first @ second), float(first @ first)
    return along / first_square if along > LEAST_COSINE * math.sqrt(first_square * (second @ second)) else 0


def shift(before: list[float], after: list[float], least_spread: float = 1e-12) -> float:
    """The furthest that a centre moved, as a share of the centres' spread."""
    furthest = max(abs(new - old) for old, new in zip(before, after, strict=True))
    return furthest / max(max(after) - min(after), least_spread)
