"""The per-pixel iterations of FLICM and DIFCM, over a band of rows.

Each keeps the terms of three rows in a ring, padded with a zero at both ends, and runs short loops over them
that stay in the cache and vectorise. A NaN in `x` is a pixel that counts for nothing. Sums are kept row by
row, so that the total does not depend on how the rows were shared out.
"""

from typing import NamedTuple

import numpy as np

from edgeseg.clustering.grey import Floats, Plane
from edgeseg.jit import kernel

ZERO, HALF, ONE = np.float32(0), np.float32(0.5), np.float32(1)
TINY = np.float32(1e-12)
# 1 / (1 + distance)
SIDE, CORNER = np.float32(1 / 2), np.float32(1 / (1 + 2**0.5))
SQRT_HALF_BITS = 0x3F3504F3
LN_2 = np.float32(np.log(2))


@kernel
def raise_to(row: Plane, exponent: np.float32) -> None:
    """In place. The C library's `pow` does not vectorise, so this takes the logarithm and back by series."""
    if exponent == 2:
        for i in range(len(row)):
            row[i] *= row[i]
    elif exponent != 1:
        for i in range(len(row)):
            bits = np.float32(row[i]).view(np.int32)
            octave = np.int32(np.int32(bits - SQRT_HALF_BITS) >> 23)
            mantissa = np.int32(bits - (octave << 23)).view(np.float32)
            t = (mantissa - ONE) / (mantissa + ONE)
            tt = t * t
            log = t * (
                np.float32(2) + tt * (np.float32(2 / 3) + tt * (np.float32(2 / 5) + tt * np.float32(2 / 7)))
            )
            # The bounds keep every later product clear of overflow and of slow denormal numbers.
            power = min(max(exponent * (np.float32(octave) + log / LN_2), np.float32(-60)), np.float32(60))
            whole = np.floor(power + HALF)
            rest = (power - whole) * LN_2
            value = ONE
            for order in range(6, 0, -1):
                value = ONE + value * rest * np.float32(1 / order)
            value *= np.int32((np.int32(whole) + 127) << 23).view(np.float32)
            row[i] = value if row[i] > 0 else ZERO


@kernel
def _clear(row: Plane) -> None:
    for i in range(len(row)):
        row[i] = 0


@kernel
def _sum_above_and_below(above: Plane, below: Plane, out: Plane) -> None:
    for i in range(len(out) - 2):
        corners = above[i] + above[i + 2] + below[i] + below[i + 2]
        out[i + 1] = SIDE * (above[i + 1] + below[i + 1]) + CORNER * corners


# FLICM


def flicm_work(classes: int, width: int) -> Plane:
    """Three rows of each class's penalty, then its costs, then spare rows."""
    return np.zeros((5, classes, width + 2), np.float32)


@kernel
def _flicm_penalty(x: Plane, u: Plane, centre: np.float32, m: np.float32, out: Plane) -> None:
    for i in range(len(x)):
        out[i + 1] = max(ONE - u[i], ZERO)
    raise_to(out, m)
    for i in range(len(x)):
        out[i + 1] = ZERO if np.isnan(x[i]) else out[i + 1] * (x[i] - centre) * (x[i] - centre)


@kernel
def flicm_sweep(
    x: Plane, u: Plane, rim: Plane, v: Plane, m: np.float32, first: int, end: int, work: Plane, sums: Floats
) -> None:
    """`u = member(D + nsum((1 - u)^m D))` in place. `rim` has the old `u` of the rows just outside the band."""
    height, width = x.shape
    costs, spare, scale = work[3], work[4, 0], work[4, 1]
    for y in range(first - 2, end):
        below = y + 1
        for j in range(len(v)):
            if below < 0 or below >= height:
                _clear(work[below % 3, j])
            else:
                old = rim[j, 0] if below < first else rim[j, 1] if below == end else u[j, below]
                _flicm_penalty(x[below], old, v[j], m, work[below % 3, j])
        if y < first:
            continue

        for i in range(width):
            scale[i] = np.inf
        for j in range(len(v)):
            _sum_above_and_below(work[(y - 1) % 3, j], work[below % 3, j], spare)
            own, centre = work[y % 3, j], v[j]
            for i in range(width):
                gap = ZERO if np.isnan(x[y, i]) else x[y, i] - centre
                costs[j, i] = max(gap * gap + spare[i + 1] + SIDE * (own[i] + own[i + 2]), TINY)
            for i in range(width):
                scale[i] = min(scale[i], costs[j, i])
        _clear(spare)
        for j in range(len(v)):
            for i in range(width):
                costs[j, i] = scale[i] / costs[j, i]
            raise_to(costs[j], ONE / (m - ONE))
            for i in range(width):
                spare[i] += costs[j, i]
        for j in range(len(v)):
            for i in range(width):
                u[j, y, i] = costs[j, i] = ZERO if np.isnan(x[y, i]) else costs[j, i] / spare[i]
            raise_to(costs[j], m)
            weight = moment = ZERO
            for i in range(width):
                weight += costs[j, i]
                moment += costs[j, i] * (ZERO if np.isnan(x[y, i]) else x[y, i])
            sums[y, j, 0], sums[y, j, 1] = weight, moment


# DIFCM, with class 0 the background and class 1 the target


class Scene(NamedTuple):
    """What stays the same through a frame's iterations."""

    x: Plane
    e: Plane
    """The strength of each pixel's say in its neighbours' classes."""
    by_row: Plane
    by_column: Plane
    most_weight: np.float32
    """The target's position weight is `min(by_row * by_column, most_weight)`."""
    lambda_: np.float32
    m: np.float32


# A row's terms: the distances, the position weight, u_j^m, and P_j = e (1 - u_j)^m D_j and Q_j = W_j u_j^m.
P0, P1, Q0, Q1, D0, D1, W1, U1M = range(8)
RATIO = 4


def difcm_work(width: int) -> Plane:
    """The terms of three rows, then the sums of P and Q above and below the middle one."""
    return np.zeros((4, 8, width + 2), np.float32)


@kernel
def _distances(x: Plane, lambda_: np.float32, v: Plane, terms: Plane) -> None:
    (grey0, complement0), (grey1, complement1) = (v[0, 0], v[0, 1]), (v[1, 0], v[1, 1])
    for i in range(len(x)):
        grey = ZERO if np.isnan(x[i]) else x[i]
        complement = (ONE - grey) / (ONE + lambda_ * grey)
        # The third of the triple makes the sum 1, so its difference is minus the other two.
        a, b, c, d = grey - grey0, complement - complement0, grey - grey1, complement - complement1
        terms[D0, i + 1], terms[D1, i + 1] = a * a + a * b + b * b, c * c + c * d + d * d


@kernel
def _weigh(by_column: Plane, by_row: np.float32, most: np.float32, terms: Plane) -> None:
    for i in range(len(by_column)):
        terms[W1, i + 1] = min(by_row * by_column[i], most)


@kernel
def _membership_terms(x: Plane, e: Plane, u: Plane, m: np.float32, terms: Plane) -> None:
    if m != 2:
        for i in range(len(x)):
            terms[Q0, i + 1], terms[U1M, i + 1] = ONE - u[i], u[i]
        raise_to(terms[Q0], m)
        raise_to(terms[U1M], m)
    for i in range(len(x)):
        present = ZERO if np.isnan(x[i]) else ONE
        u0m = present * ((ONE - u[i]) * (ONE - u[i]) if m == 2 else terms[Q0, i + 1])
        u1m = present * (u[i] * u[i] if m == 2 else terms[U1M, i + 1])
        p0, p1, q1 = e[i] * u1m * terms[D0, i + 1], e[i] * u0m * terms[D1, i + 1], u1m * terms[W1, i + 1]
        terms[P0, i + 1], terms[P1, i + 1] = p0, p1
        terms[Q0, i + 1], terms[Q1, i + 1], terms[U1M, i + 1] = u0m, q1, u1m


@kernel
def _to_memberships(ratio: Plane, m: np.float32, skip: int, u: Plane) -> None:
    """From the target's cost over the background's, leaving alone the columns of parity `skip`."""
    raise_to(ratio, ONE / (m - ONE))
    for i in range(len(u)):
        u[i] = u[i] if np.int32(i & 1) == np.int32(skip) else ONE / (ONE + ratio[i])


@kernel
def difcm_start(scene: Scene, u: Plane, v: Plane, first: int, end: int, work: Plane) -> None:
    """`u = member(W D)`."""
    x, _, by_row, by_column, most_weight, lambda_, m = scene
    terms, ratio = work[0], work[3, RATIO]
    for y in range(first, end):
        _distances(x[y], lambda_, v, terms)
        _weigh(by_column, by_row[y], most_weight, terms)
        for i in range(x.shape[1]):
            ratio[i] = max(terms[W1, i + 1] * terms[D1, i + 1], TINY) / max(terms[D0, i + 1], TINY)
        _to_memberships(ratio, m, np.intp(-1), u[y])


@kernel
def difcm_sweep(scene: Scene, u: Plane, v: Plane, first: int, end: int, work: Plane) -> None:
    """Update rows `first`, `first + 2`, ...: their even columns, then their odd. Other rows are only read."""
    x, e, by_row, by_column, most_weight, lambda_, m = scene
    height, width = x.shape
    around, ratio = work[3], work[3, RATIO]
    for below in range(first - 1, end + 1):
        terms = work[below % 3]
        if 0 <= below < height:
            _distances(x[below], lambda_, v, terms)
            _weigh(by_column, by_row[below], most_weight, terms)
            _membership_terms(x[below], e[below], u[below], m, terms)
        else:
            for term in range(P0, Q1 + 1):
                _clear(terms[term])
        y = below - 1
        if y < first or (y - first) % 2:
            continue

        own = work[y % 3]
        for term in range(P0, Q1 + 1):
            _sum_above_and_below(work[(y - 1) % 3, term], terms[term], around[term])
        for column in range(2):
            if column:
                _membership_terms(x[y], e[y], u[y], m, own)
            for i in range(width):
                p0 = around[P0, i + 1] + SIDE * (own[P0, i] + own[P0, i + 2])
                p1 = around[P1, i + 1] + SIDE * (own[P1, i] + own[P1, i + 2])
                q0 = around[Q0, i + 1] + SIDE * (own[Q0, i] + own[Q0, i + 2])
                q1 = around[Q1, i + 1] + SIDE * (own[Q1, i] + own[Q1, i + 2])
                d0, d1 = own[D0, i + 1], own[D1, i + 1]
                background = d0 + p0 + e[y, i] * d1 * q1
                target = own[W1, i + 1] * (d1 + p1) + e[y, i] * d0 * q0
                ratio[i] = max(target, TINY) / max(background, TINY)
            _to_memberships(ratio, m, 1 - column, u[y])


@kernel
def difcm_sums(scene: Scene, u: Plane, first: int, end: int, work: Plane, sums: Floats) -> None:
    """Each class's weight `Q_j + e (1 - u_j)^m nsum(Q_j)`, alone and times the first two of the triple."""
    x, e, by_row, by_column, most_weight, lambda_, m = scene
    height, width = x.shape
    around = work[3, 0]
    for below in range(first - 1, end + 1):
        terms = work[below % 3]
        if 0 <= below < height:
            _weigh(by_column, by_row[below], most_weight, terms)
            _membership_terms(x[below], e[below], u[below], m, terms)
        else:
            for term in range(P0, Q1 + 1):
                _clear(terms[term])
        y = below - 1
        if y < first:
            continue

        for j in range(2):
            _sum_above_and_below(work[(y - 1) % 3, Q0 + j], terms[Q0 + j], around)
            q, other = work[y % 3, Q0 + j], work[y % 3, Q0 if j else U1M]
            total = grey = complement = ZERO
            for i in range(width):
                weight = q[i + 1] + e[y, i] * other[i + 1] * (around[i + 1] + SIDE * (q[i] + q[i + 2]))
                value = ZERO if np.isnan(x[y, i]) else x[y, i]
                total += weight
                grey += weight * value
                complement += weight * (ONE - value) / (ONE + lambda_ * value)
            sums[y, j, 0], sums[y, j, 1], sums[y, j, 2] = total, grey, complement
