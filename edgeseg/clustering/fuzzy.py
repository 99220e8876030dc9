"""The arithmetic of fuzzy clustering on a histogram. Arrays are (classes or features, levels)."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from edgeseg.clustering.levels import Floats, Labels
from edgeseg.jit import kernel

TINY = 1e-12
"""The least squared distance, and the least weight that moves a centre."""


def squared_distances(features: Floats, centres: Floats) -> Floats:
    distances = np.zeros((len(centres), features.shape[1]))
    _add_squared_distances(features, centres, distances)
    return distances


def member(distances: Floats, m: float, favour: Floats | None = None) -> Floats:
    """Turn squared distances into memberships, in place: `D ** (-1 / (m - 1))`, scaled to sum to 1.

    `favour` multiplies each class before that scaling.
    """
    spare = np.empty(distances.shape[1])
    _to_closeness(distances, spare)
    if m != 2:
        distances **= 1 / (m - 1)
    if favour is not None:
        distances *= favour[:, np.newaxis]
    _to_shares(distances, spare)
    return distances


def winners(memberships: NDArray[Any]) -> tuple[Labels, NDArray[Any]]:
    """Each level's class, the lowest on a tie, and its membership of that class."""
    labels, best = np.zeros(memberships.shape[1], np.uint8), memberships[0].copy()
    _find_winners(memberships, labels, best)
    return labels, best


@kernel
def move_centres(pull: Floats, counts: Floats, features: Floats, centres: Floats) -> None:
    """Put each centre at the weighted mean of the features. One that nothing pulls stays where it is."""
    for j in range(centres.shape[0]):
        for feature in range(centres.shape[1]):
            weight = moment = 0.0
            for k in range(len(counts)):
                weight += pull[j, k] * counts[k]
                moment += pull[j, k] * counts[k] * features[feature, k]
            if weight > TINY:
                centres[j, feature] = moment / weight


@kernel
def suppress(memberships: Floats, labels: Labels, kept: Floats) -> None:
    """Losing classes keep a share of their membership, and the winner takes the rest."""
    for j in range(memberships.shape[0]):
        for k in range(len(kept)):
            memberships[j, k] = kept[k] * memberships[j, k] + (1 - kept[k]) * (labels[k] == j)


@kernel
def _add_squared_distances(features: Floats, centres: Floats, distances: Floats) -> None:
    for j in range(centres.shape[0]):
        for feature in range(centres.shape[1]):
            centre = centres[j, feature]
            for k in range(distances.shape[1]):
                distances[j, k] += (features[feature, k] - centre) ** 2


@kernel
def _to_closeness(distances: Floats, nearest: Floats) -> None:
    """Relative to the nearest class, so that no power of it overflows."""
    for k in range(len(nearest)):
        nearest[k] = np.inf
    for j in range(distances.shape[0]):
        for k in range(len(nearest)):
            nearest[k] = min(nearest[k], distances[j, k])
    for j in range(distances.shape[0]):
        for k in range(len(nearest)):
            distances[j, k] = max(nearest[k], TINY) / max(distances[j, k], TINY)


@kernel
def _to_shares(closeness: Floats, total: Floats) -> None:
    for k in range(len(total)):
        total[k] = 0
    for j in range(closeness.shape[0]):
        for k in range(len(total)):
            total[k] += closeness[j, k]
    for j in range(closeness.shape[0]):
        for k in range(len(total)):
            closeness[j, k] /= total[k]


@kernel
def _find_winners(memberships: Floats, labels: Labels, best: Floats) -> None:
    for j in range(1, memberships.shape[0]):
        for k in range(len(best)):
            labels[k] = max(labels[k], np.uint8(j * (memberships[j, k] > best[k])))
            best[k] = max(best[k], memberships[j, k])
