"""Where a cold start puts the centres."""

import numpy as np
from numpy.typing import NDArray

from edgeseg.clustering.levels import Floats, Histogram
from edgeseg.jit import kernel

GROUPS = 96


def even_centres(x: Floats, classes: int) -> Floats:
    return np.asarray(x[0] + (np.arange(classes) + 0.5) / classes * (x[-1] - x[0]))


def best_centres(histogram: Histogram, classes: int) -> Floats:
    """The class means of the split with the least variance within classes.

    Fuzzy c-means has several optima on real frames, and from evenly spaced centres one stuck pixel can
    capture a class. In one dimension the best hard split can be found outright, and lies near a good one.
    """
    _, x, counts = histogram
    if len(x) < classes:
        return np.linspace(x[0], x[-1], classes) if len(x) > 1 else np.linspace(0, 1, classes)
    edges = min(GROUPS, len(x)) + 1
    centres, starts = np.empty(classes), np.zeros((classes, edges), np.intp)
    _best_split(x, counts, np.zeros(edges), np.zeros(edges), np.zeros((classes, edges)), starts, centres)
    return centres


@kernel
def _best_split(
    x: Floats,
    counts: Floats,
    weight: Floats,
    moment: Floats,
    score: Floats,
    starts: NDArray[np.intp],
    centres: Floats,
) -> None:
    """Dynamic programming over groups of occupied levels, which an outlier cannot squeeze as it would bins.

    `score[j, end]` is the most that classes 0 to j can explain of the groups before `end`.
    """
    groups, classes = len(weight) - 1, len(centres)
    for group in range(groups):
        group_weight, group_moment = weight[group], moment[group]
        for level in range(np.uintp(len(x) * group // groups), np.uintp(len(x) * (group + 1) // groups)):
            group_weight += counts[level]
            group_moment += counts[level] * x[level]
        weight[group + 1], moment[group + 1] = group_weight, group_moment
        score[0, group + 1] = group_moment * group_moment / group_weight
    for j in range(1, classes):
        for end in range(j + 1 if j < classes - 1 else groups, groups + 1):
            best, best_start = -1.0, j
            for start in range(j, end):
                total = moment[end] - moment[start]
                explained = score[j - 1, start] + total * total / (weight[end] - weight[start])
                if explained > best:
                    best, best_start = explained, start
            score[j, end], starts[j, end] = best, best_start
    end = groups
    for j in range(classes - 1, -1, -1):
        start = starts[j, end]
        centres[j] = (moment[end] - moment[start]) / (weight[end] - weight[start])
        end = start
