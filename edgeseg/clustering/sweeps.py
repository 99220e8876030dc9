"""The per-pixel iterations of FLICM and DIFCM, over a band of rows.

Each keeps the terms of three rows in a ring, padded with zeros at both ends, and runs short loops over them
that stay in the cache and vectorise. A NaN in `x` is a pixel that counts for nothing. Sums are kept row by
row, so that the total does not depend on how the rows were shared out.
"""

import math
from typing import NamedTuple

import numpy as np

from edgeseg.clustering.levels import Floats, Plane
from edgeseg.jit import kernel

ZERO, HALF, ONE = np.float32(0), np.float32(0.5), np.float32(1)
TINY = np.float32(1e-12)
# 1 / (1 + distance)
SIDE, CORNER = np.float32(1 / 2), np.float32(1 / (1 + 2**0.5))
PAD = 16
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
def _above_and_below(upper: Plane, lower: Plane, term: np.intp | int, k: int) -> np.float32:
    corners = upper[term, k - 1] + upper[term, k + 1] + lower[term, k - 1] + lower[term, k + 1]
    return np.float32(SIDE * (upper[term, k] + lower[term, k]) + CORNER * corners)


@kernel
def _beside(own: Plane, term: np.intp | int, k: int) -> np.float32:
    return np.float32(SIDE * (own[term, k - 1] + own[term, k + 1]))


def work_rows(terms: int, width: int) -> Plane:
    """Zeros for a ring of three rows and a spare. Each row's pixels start on a cache line, at `PAD`."""
    shape = (4, terms, (width // PAD + 2) * PAD)
    zeros = np.zeros(math.prod(shape) + PAD, np.float32)
    return zeros[-zeros.ctypes.data // zeros.itemsize % PAD :][: math.prod(shape)].reshape(shape)


# FLICM


@kernel
def _flicm_penalty(x: Plane, u: Plane, centre: np.float32, m: np.float32, out: Plane) -> None:
    for i in range(len(x)):
        out[i] = max(ONE - u[i], ZERO)
    raise_to(out, m)
    for i in range(len(x)):
        out[i] = ZERO if np.isnan(x[i]) else out[i] * (x[i] - centre) * (x[i] - centre)


@kernel
def flicm_sweep(
    x: Plane, u: Plane, rim: Plane, v: Plane, m: np.float32, first: int, end: int, work: Plane, sums: Floats
) -> None:
    """`u = member(D + nsum((1 - u)^m D))` in place. `rim` has the old `u` of the rows just outside the band.

    `work` needs two terms more than there are classes.
    """
    height, width = x.shape
    costs, least, total = work[3], work[3, len(v)], work[3, len(v) + 1]
    for y in range(first - 2, end):
        below = y + 1
        for j in range(len(v)):
            if 0 <= below < height:
                old = rim[j, 0] if below < first else rim[j, 1] if below == end else u[j, below]
                _flicm_penalty(x[below], old, v[j], m, work[below % 3, j, PAD:])
            else:
                _clear(work[below % 3, j])
        if y < first:
            continue

        upper, own, lower = work[(y - 1) % 3], work[y % 3], work[below % 3]
        for i in range(width):
            least[i] = np.inf
        for j in range(len(v)):
            centre = v[j]
            for i in range(width):
                gap = ZERO if np.isnan(x[y, i]) else x[y, i] - centre
                penalty = _above_and_below(upper, lower, j, PAD + i) + _beside(own, j, PAD + i)
                costs[j, i] = max(gap * gap + penalty, TINY)
            for i in range(width):
                least[i] = min(least[i], costs[j, i])
        _clear(total)
        for j in range(len(v)):
            for i in range(width):
                costs[j, i] = least[i] / costs[j, i]
            raise_to(costs[j], ONE / (m - ONE))
            for i in range(width):
                total[i] += costs[j, i]
        for j in range(len(v)):
            for i in range(width):
                u[j, y, i] = costs[j, i] = ZERO if np.isnan(x[y, i]) else costs[j, i] / total[i]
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


# A row's terms: P_j = e (1 - u_j)^m D_j, Q_j = W_j u_j^m, the distances, and the target's position weight.
# As NumPy numbers, because numba would compile a helper afresh for each Python constant passed to it.
DIFCM_TERMS = 7
P0, P1, Q0, Q1, D0, D1, W1 = map(np.intp, range(DIFCM_TERMS))


@kernel
def _distances(x: Plane, lambda_: np.float32, v: Plane, terms: Plane) -> None:
    (grey0, complement0), (grey1, complement1) = (v[0, 0], v[0, 1]), (v[1, 0], v[1, 1])
    for i in range(len(x)):
        grey = ZERO if np.isnan(x[i]) else x[i]
        complement = (ONE - grey) / (ONE + lambda_ * grey)
        # The third of the triple makes the sum 1, so its difference is minus the other two.
        a, b, c, d = grey - grey0, complement - complement0, grey - grey1, complement - complement1
        terms[D0, PAD + i], terms[D1, PAD + i] = a * a + a * b + b * b, c * c + c * d + d * d


@kernel
def _weigh(by_column: Plane, by_row: np.float32, most: np.float32, terms: Plane) -> None:
    for i in range(len(by_column)):
        terms[W1, PAD + i] = min(by_row * by_column[i], most)


@kernel
def _powers(x: Plane, u: Plane, m: np.float32, terms: Plane) -> None:
    """Leave `u_0^m` in Q0 and `u_1^m` in Q1."""
    for i in range(len(x)):
        u0, u1 = (ZERO, ZERO) if np.isnan(x[i]) else (ONE - u[i], u[i])
        terms[Q0, PAD + i], terms[Q1, PAD + i] = (u0 * u0, u1 * u1) if m == 2 else (u0, u1)
    if m != 2:
        raise_to(terms[Q0], m)
        raise_to(terms[Q1], m)


@kernel
def _membership_terms(x: Plane, e: Plane, u: Plane, m: np.float32, terms: Plane) -> None:
    _powers(x, u, m, terms)
    for i in range(len(x)):
        k = PAD + i
        p0, p1 = e[i] * terms[Q1, k] * terms[D0, k], e[i] * terms[Q0, k] * terms[D1, k]
        terms[P0, k], terms[P1, k], terms[Q1, k] = p0, p1, terms[Q1, k] * terms[W1, k]


@kernel
def _to_memberships(ratio: Plane, m: np.float32, skip: np.intp | int, u: Plane) -> None:
    """From the target's cost over the background's, leaving alone the columns of parity `skip`."""
    raise_to(ratio, ONE / (m - ONE))
    for i in range(len(u)):
        u[i] = u[i] if np.int32(i & 1) == np.int32(skip) else ONE / (ONE + ratio[i])


@kernel
def difcm_start(scene: Scene, u: Plane, v: Plane, first: int, end: int, work: Plane) -> None:
    """`u = member(W D)`."""
    x, _, by_row, by_column, most_weight, lambda_, m = scene
    terms, ratio = work[0], work[3, 0]
    for y in range(first, end):
        _distances(x[y], lambda_, v, terms)
        _weigh(by_column, by_row[y], most_weight, terms)
        for i in range(x.shape[1]):
            ratio[i] = max(terms[W1, PAD + i] * terms[D1, PAD + i], TINY) / max(terms[D0, PAD + i], TINY)
        _to_memberships(ratio, m, np.intp(-1), u[y])


@kernel
def difcm_sweep(scene: Scene, u: Plane, v: Plane, first: int, end: int, work: Plane) -> None:
    """Update rows `first`, `first + 2`, ...: their even columns, then their odd. Other rows are only read.

    The cost of class j is `W_j (D_j + nsum(P_j)) + e D_i nsum(Q_i)`, where i is the other class.
    """
    x, e, by_row, by_column, most_weight, lambda_, m = scene
    height, width = x.shape
    ratio, background, target = work[3, 0], work[3, 1], work[3, 2]
    for below in range(first - 1, end + 1):
        lower = work[below % 3]
        if 0 <= below < height:
            _distances(x[below], lambda_, v, lower)
            _weigh(by_column, by_row[below], most_weight, lower)
            _membership_terms(x[below], e[below], u[below], m, lower)
        else:
            for term in range(Q1 + 1):
                _clear(lower[term])
        y = below - 1
        if y < first or (y - first) % 2:
            continue

        upper, own = work[(y - 1) % 3], work[y % 3]
        for i in range(width):
            k = PAD + i
            p0, q1 = _above_and_below(upper, lower, P0, k), _above_and_below(upper, lower, Q1, k)
            background[i] = own[D0, k] + p0 + e[y, i] * own[D1, k] * q1
        for i in range(width):
            k = PAD + i
            p1, q0 = _above_and_below(upper, lower, P1, k), _above_and_below(upper, lower, Q0, k)
            target[i] = own[W1, k] * (own[D1, k] + p1) + e[y, i] * own[D0, k] * q0
        for column in range(2):
            if column:
                _membership_terms(x[y], e[y], u[y], m, own)
            for i in range(width):
                k = PAD + i
                cost0 = background[i] + _beside(own, P0, k) + e[y, i] * own[D1, k] * _beside(own, Q1, k)
                cost1 = (
                    target[i] + own[W1, k] * _beside(own, P1, k) + e[y, i] * own[D0, k] * _beside(own, Q0, k)
                )
                ratio[i] = max(cost1, TINY) / max(cost0, TINY)
            _to_memberships(ratio, m, 1 - column, u[y])


@kernel
def difcm_sums(scene: Scene, u: Plane, first: int, end: int, work: Plane, sums: Floats) -> None:
    """Each class's weight `Q_j + e (1 - u_j)^m nsum(Q_j)`, alone and times the first two of the triple."""
    x, e, by_row, by_column, most_weight, lambda_, m = scene
    height, width = x.shape
    for below in range(first - 1, end + 1):
        lower = work[below % 3]
        if 0 <= below < height:
            _powers(x[below], u[below], m, lower)
            _weigh(by_column, by_row[below], most_weight, lower)
            for i in range(width):
                lower[Q1, PAD + i] *= lower[W1, PAD + i]
        else:
            for term in range(Q1 + 1):
                _clear(lower[term])
        y = below - 1
        if y < first:
            continue

        upper, own = work[(y - 1) % 3], work[y % 3]
        total0 = grey0 = complement0 = total1 = grey1 = complement1 = ZERO
        for i in range(width):
            k = PAD + i
            around0 = _above_and_below(upper, lower, Q0, k) + _beside(own, Q0, k)
            around1 = _above_and_below(upper, lower, Q1, k) + _beside(own, Q1, k)
            weight0 = own[Q0, k] + e[y, i] * own[Q1, k] / own[W1, k] * around0
            weight1 = own[Q1, k] + e[y, i] * own[Q0, k] * around1
            grey = ZERO if np.isnan(x[y, i]) else x[y, i]
            complement = (ONE - grey) / (ONE + lambda_ * grey)
            total0, grey0, complement0 = (
                total0 + weight0,
                grey0 + weight0 * grey,
                complement0 + weight0 * complement,
            )
            total1, grey1, complement1 = (
                total1 + weight1,
                grey1 + weight1 * grey,
                complement1 + weight1 * complement,
            )
        sums[y, 0, 0], sums[y, 0, 1], sums[y, 0, 2] = total0, grey0, complement0
        sums[y, 1, 0], sums[y, 1, 1], sums[y, 1, 2] = total1, grey1, complement1
