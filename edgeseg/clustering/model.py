"""What every published method has in common: a start, an iteration, and a rule for stopping."""

from abc import ABC, abstractmethod
from itertools import pairwise
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from edgeseg.clustering.grey import Floats, Grey, Labels, Plane
from edgeseg.clustering.guess import best_centres, even_centres
from edgeseg.records.segmentation import Neutrosophic
from edgeseg.settings.clustering import ClusteringSettings

CENTRE_TOLERANCE = 0.002


class Model(ABC):
    """One method's fit to one frame, on the scale of 0 to 1. A variant overrides only its difference."""

    fixed_classes: ClassVar[int | None] = None
    spatial: ClassVar[bool] = False
    """Whether it looks at neighbours, so that a smaller frame saves more than a smaller histogram."""
    denoises: ClassVar[bool] = False
    paper_tolerance: ClassVar[float] = 1e-5
    least_iterations: ClassVar[int] = 1
    most_iterations: ClassVar[int] = 300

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
        """Rough centres from this frame alone. Quick, because warm frames use it to notice a new scene."""
        return best_centres(self.grey.histogram, self.classes)

    def start_warm(self, centres: Floats) -> None:
        self.start(centres)

    def start_cold(self, guess: Floats) -> None:
        even = self.settings.start == "even"
        self.start(even_centres(self.grey.histogram.x, self.classes) if even else guess)

    def collapsed(self) -> bool:
        """Whether some centre is the nearest to no pixel."""
        x = self.grey.histogram.x
        boundaries = [(lower + upper) / 2 for lower, upper in pairwise(sorted(self.centres()))]
        return len({0, *x.searchsorted(boundaries).tolist(), len(x)}) <= self.classes

    def converge(self, allowance: int | None = None) -> int:
        """Iterate until settled or out of allowance, and return the number of iterations."""
        settings = self.settings
        limit = settings.max_iterations or self.most_iterations
        limit = min(limit, allowance or limit)
        step = self._step_settles_centres if settings.stop == "centres" else self._step_settles_memberships
        for iteration in range(1, limit):
            if step() and iteration >= self.least_iterations:
                return iteration
        self.step()
        return limit

    def _step_settles_centres(self) -> bool:
        before = self.centres()
        self.step()
        return shift(before, self.centres()) <= (self.settings.tolerance or CENTRE_TOLERANCE)

    def _step_settles_memberships(self) -> bool:
        change = self.u.copy()
        self.step()
        change -= self.u
        return bool(np.abs(change, out=change).max() < (self.settings.tolerance or self.paper_tolerance))


def shift(before: list[float], after: list[float]) -> float:
    """The furthest that a centre moved, as a share of the centres' spread."""
    furthest = max(abs(new - old) for old, new in zip(before, after, strict=True))
    return furthest / max(max(after) - min(after), 1e-12)
