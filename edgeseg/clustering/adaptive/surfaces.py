"""Fit the two classes' centres to the samples.

A model is a 2x6 array of coefficients of `Samples.terms`, in sensor units. Row 0 is the background's centre.
Row 1 is the contrast, a plane: the target's centre is the sum of the two. A sample's `z` is its height above
the background in units of the contrast, so the centres are at z = 0 and z = 1.
"""

import numpy as np
from numpy.typing import NDArray

from edgeseg.clustering.adaptive.samples import Floats, Samples
from edgeseg.jit import kernel

Model = NDArray[np.float64]

LEVEL, PLANE, QUADRATIC = 1, 3, 6
"""How many terms a surface uses."""
MEAN_SQUARES = (1.0, 1 / 3, 1 / 3, 4 / 45, 1 / 9, 4 / 45)
"""Of each term, over the frame."""

# What is left of the loser's membership: IFS-FCM's rule at m0 = 0.7.
SUPPRESSION = 3 / 7
# A sample further than this beyond a centre, in z, pulls no harder. So a fault cannot take over a class.
OUTLIER = 0.5
# The contrast may fade across the frame, but not below this share of its mean.
LEAST_CONTRAST = 0.4
# Ridge penalties. They keep a surface tame where its class has no samples.
BACKGROUND_STIFFNESS = (0.0, 0.002, 0.002, 0.01, 0.01, 0.01)
CONTRAST_STIFFNESS = (0.0, 0.02, 0.02, 0.0, 0.0, 0.0)

TRIAL_ITERATIONS = 4
# A plane that leans into large equipment can fit as well as the true background, so it must win clearly.
PLANE_HANDICAP = 1.2
# Above this z, a sample stands out from both classes.
FAR = 2.5


def cold_start(samples: Samples, count: int, m: float) -> tuple[Model, int]:
    """The better of two short trials, and the iterations spent.

    A level background suits a horizon, which a plane would lean across. A plane suits a graded sky.
    """
    values, terms = samples.values, samples.terms
    low, high = values.size // 10, values.size * 97 // 100
    floor = np.partition(values, low)[low]
    heights = np.empty_like(values)
    trials = []
    for start in (LEVEL, PLANE) if count > LEVEL else (LEVEL,):
        model = np.zeros((2, QUADRATIC))
        model[0, 0] = floor
        _settle_under(values, terms, model[0], start, heights)
        heights.partition(high)
        model[1, 0] = heights[high] if heights[high] >= samples.resolution else heights[high:].max()
        spent, _ = refine(samples, model, min(count, PLANE), m, 0.0, TRIAL_ITERATIONS)
        trials.append((misfit(samples, model) * (PLANE_HANDICAP if start == PLANE else 1), spent, model))
    return min(trials, key=lambda trial: trial[0])[2], sum(trial[1] for trial in trials)


def refine(
    samples: Samples, model: Model, count: int, m: float, tolerance: float, limit: int
) -> tuple[int, float]:
    """Improve `model` in place. Returns the iterations, and how far the last one moved the centres.

    The movement is a share of the contrast, and infinite if a class is empty.
    """
    model[1, 0] = max(model[1, 0], samples.resolution)
    other_m = None if m == 2 else float(m)
    return _iterate(
        samples.values, samples.terms, model, count, other_m, samples.resolution, tolerance, limit
    )


def least_contrast(samples: Samples, model: Model) -> float:
    return max(LEAST_CONTRAST * float(model[1, 0]), samples.resolution)


def misfit(samples: Samples, model: Model) -> float:
    return _survey(samples.values, samples.terms, model, least_contrast(samples, model))[0]


def lifted(samples: Samples, model: Model, past_evidence: float | None) -> tuple[Model, float]:
    """The model to label with, and the evidence that its classes are just two halves of one texture.

    If they are, as with bare wires on a sky, people on a field or pure noise, the target is what stands out
    from both. The lift never feeds back into the fit, where it would run away on crowded frames.
    """
    least = least_contrast(samples, model)
    _, overlap, far_count, far_total = _survey(samples.values, samples.terms, model, least)
    standing_out = (far_count / (0.01 * samples.values.size)) ** 0.5
    if overlap + 0.4 * standing_out > 0.9:  # Below this no lift is in sight, and sorting takes time.
        standing_out = min(standing_out, 1) * _openness(samples.values)
    mere_noise = 2 - model[1, 0] / samples.noise if samples.noise else 0
    # Halves of a bell curve overlap by 1.25, and equipment against the sky by under 0.6. Overlap alone is not
    # enough: a pylon over mottled ground is better split roughly than not at all.
    evidence = min(overlap, 0.9) + 0.4 * min(max(standing_out, mere_noise), 1)
    if samples.noise and model[1, 0] <= samples.resolution:
        evidence = 2.0  # Noise of under one count: the centres cannot come close enough to show the overlap.
    if past_evidence is not None:
        # So few samples stand out that their count alone would make the mask flicker.
        evidence += min(max(0.7 * (past_evidence - evidence), -0.04), 0.04)
    if evidence <= 1:
        return model, evidence
    # Four imagined samples steady the mean when few stand out.
    far_mean = (far_total + 4 * 2 * FAR) / (far_count + 4)
    lift = max(far_mean, 2 * FAR, 7 * samples.noise / model[1, 0])
    model = model.copy()
    model[1, 0] *= lift ** min((evidence - 1) / 0.1, 1)
    return model, evidence


def _openness(values: Floats) -> float:
    """1 for a texture, whose two tails are alike. 0 for a close-up: a warm bulk with scraps of cold sky."""
    ranks = [values.size // 50, values.size // 2, values.size * 49 // 50]
    low, middle, high = np.sort(values)[ranks].tolist()
    return min(max((high - middle) / (middle - low) - 0.4, 0) / 0.3, 1) if middle > low else 1


@kernel
def _iterate(
    values: Floats,
    terms: Floats,
    model: Model,
    count: int,
    m: float | None,
    resolution: float,
    tolerance: float,
    limit: int,
) -> tuple[int, float]:
    """`m` is None for 2, so that the usual fit neither compiles nor runs the slow powers."""
    work = np.empty((5, values.size), np.float32)
    heights, contrasts, errors = work[0], work[1], work[2]
    background_weights, target_weights = work[3], work[4]
    steps = np.empty((2, QUADRATIC))
    one, outlier = np.float32(1), np.float32(OUTLIER)
    iterations, moved = 0, np.inf
    _heights(values, terms, model[0], heights)
    while iterations < limit and moved > tolerance:
        iterations += 1
        spread = model[1, 0]
        least = np.float32(max(LEAST_CONTRAST * spread, resolution))
        level, by_x, by_y = np.float32(spread), np.float32(model[1, 1]), np.float32(model[1, 2])
        for k in range(values.size):
            contrasts[k] = level + by_x * terms[1, k] + by_y * terms[2, k]

        for k in range(values.size):
            contrast = max(contrasts[k], least)
            z = min(max(heights[k] / contrast, -outlier), one + outlier)
            to_background, to_target = z * z, (one - z) * (one - z)
            loser = np.float32(SUPPRESSION) * min(to_background, to_target) / (to_background + to_target)
            membership = one - loser if to_target < to_background else loser
            background_weights[k] = (one - membership) * (one - membership)
            target_weights[k] = membership * membership
            errors[k] = z * contrast
        if m is not None:
            for k in range(values.size):
                at = errors[k] / max(contrasts[k], least)
                losing = SUPPRESSION / (
                    1 + (max(abs(at), abs(1 - at)) / min(abs(at), abs(1 - at))) ** (2 / (m - 1))
                )
                background_weights[k] = (losing if at > 0.5 else 1 - losing) ** m
                target_weights[k] = (1 - losing if at > 0.5 else losing) ** m
        alive = _refit(terms, background_weights, errors, model[0], count, BACKGROUND_STIFFNESS, steps[0])

        _heights(values, terms, model[0], heights)
        for k in range(values.size):
            contrast = max(contrasts[k], least)
            errors[k] = min(max(heights[k], -outlier * contrast), (one + outlier) * contrast) - contrasts[k]
        alive &= _refit(
            terms, target_weights, errors, model[1], min(count, PLANE), CONTRAST_STIFFNESS, steps[1]
        )
        model[1, 0] = max(model[1, 0], resolution)
        if not alive:
            return iterations, np.inf

        square = 0.0
        for i in range(QUADRATIC):
            square += MEAN_SQUARES[i] * (steps[0, i] ** 2 + (steps[0, i] + steps[1, i]) ** 2) / 2
        moved = np.sqrt(square) / spread
    return iterations, moved


@kernel
def _settle_under(values: Floats, terms: Floats, surface: Model, count: int, heights: Floats) -> None:
    """Tilt a surface until it lies among the low samples, which count 20 times as much as those above it."""
    weights, step = np.empty(values.size, np.float32), np.empty(QUADRATIC)
    for _ in range(5 if count > LEVEL else 0):
        _heights(values, terms, surface, heights)
        total = np.float32(0)
        for k in range(values.size):
            total += abs(heights[k])
        typical = total / np.float32(values.size)
        for k in range(values.size):
            weights[k] = np.float32(0.05) if heights[k] > 0 else np.float32(1)
            heights[k] = min(heights[k], typical)
        _refit(terms, weights, heights, surface, count, BACKGROUND_STIFFNESS, step)
    _heights(values, terms, surface, heights)


@kernel
def _survey(values: Floats, terms: Floats, model: Model, least: float) -> tuple[float, float, float, float]:
    """How well a model suits the samples.

    Returns their summed distance from the nearer centre; their density half-way between the centres, over
    that at the busier centre; and the count and the summed z of those that stand out.
    """
    heights = np.empty(values.size, np.float32)
    _heights(values, terms, model[0], heights)
    zero, half, one = np.float32(0), np.float32(0.5), np.float32(1)
    level, by_x, by_y = np.float32(model[1, 0]), np.float32(model[1, 1]), np.float32(model[1, 2])
    misfit = at_background = between = at_target = far_count = far_total = zero
    for k in range(values.size):
        contrast = max(level + by_x * terms[1, k] + by_y * terms[2, k], np.float32(least))
        z, level_z = heights[k] / contrast, heights[k] / level
        misfit += min(abs(z), abs(z - one)) * contrast
        at_background += max(half - abs(z), zero)
        between += max(half - abs(z - half), zero)
        at_target += max(half - abs(z - one), zero)
        far = one if level_z > np.float32(FAR) else zero
        far_count += far
        far_total += far * level_z
    return (
        float(misfit),
        float(between / max(at_background, at_target, half)),
        float(far_count),
        float(far_total),
    )


@kernel
def _heights(values: Floats, terms: Floats, surface: Model, heights: Floats) -> None:
    """How far each sample stands above a surface."""
    level = np.float32(surface[0])
    for k in range(values.size):
        heights[k] = values[k] - level
    for i in range(1, QUADRATIC):
        coefficient = np.float32(surface[i])
        for k in range(values.size):
            heights[k] -= coefficient * terms[i, k]


@kernel
def _refit(
    terms: Floats,
    weights: Floats,
    errors: Floats,
    surface: Model,
    count: int,
    stiffness: tuple[float, ...],
    step: Model,
) -> bool:
    """Move a surface's first `count` terms by weighted ridge regression. False if its class is empty."""
    system = np.empty((QUADRATIC, QUADRATIC + 1))
    for i in range(count):
        for j in range(i, count + 1):
            one, other = terms[i], errors if j == count else terms[j]
            total = np.float32(0)
            for k in range(weights.size):
                total += weights[k] * one[k] * other[k]
            system[i, j] = total
    mass = system[0, 0]
    if mass < 0.1:
        return False
    for i in range(count):
        system[i, i] += stiffness[i] * mass
        system[i, count] -= stiffness[i] * mass * surface[i]

    # Gaussian elimination on the upper triangle. The system is positive definite, so it needs no pivoting.
    for i in range(count):
        for below in range(i + 1, count):
            for j in range(below, count + 1):
                system[below, j] -= system[i, below] / system[i, i] * system[i, j]
    for i in range(count, QUADRATIC):
        step[i] = 0
    for i in range(count - 1, -1, -1):
        for j in range(i + 1, count):
            system[i, count] -= system[i, j] * step[j]
        step[i] = system[i, count] / system[i, i]
        surface[i] += step[i]
    return True
