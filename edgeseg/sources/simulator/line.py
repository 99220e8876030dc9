"""The power line: lattice pylons with two circuits of three phases, and the joints that overheat.

The line runs along x, and the aircraft flies on the side of negative y.
"""

import functools
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from edgeseg.records.geometry import Vector
from edgeseg.sources.simulator.strokes import CELSIUS, Point, Stroke, cable, placed, rod

SPAN_M = 60.0
ARM_M = 2.3
PHASE_HEIGHTS_M = (12.6, 14.8, 17.0)
TOP_M = 20.0
STRING_M = 1.25
CLAMP_AT_M = 1.85
CLAMP_LENGTH_M = 0.32
CLAMP_DIAMETER_M = 0.17
WIRE_DIAMETER_M = 0.018
SAG_M = 1.1
FAR_LINE_Y_M = 105.0

AIR_C = 18.0
STEEL_C = 21.0
INSULATOR_C = 20.0
CONDUCTOR_C = 24.0

FAULTS_ON_PYLON = (1, 2, 0, 1, 1, 0)
"""Repeats along the line. A pylon with none is of the suspension kind."""


class Joint(NamedTuple):
    place: Point
    celsius: float
    fault: int | None
    """The fault's number along the line, from 1."""


class Line:
    def __init__(self, seed: int, rises_k: tuple[float, ...]) -> None:
        self._seed = seed
        self._rises_k = rises_k
        self.strokes_near = functools.lru_cache(2)(self._strokes_near)

    def joints(self, pylon: int) -> list[Joint]:
        """The clamps that hold the near circuit to a tension pylon: one each side on every phase."""
        if _is_suspension(pylon):
            return []
        random = self._random(pylon)
        places = [(pylon * SPAN_M + x, -ARM_M, z) for z in PHASE_HEIGHTS_M for x in (-CLAMP_AT_M, CLAMP_AT_M)]
        joints = [Joint(place, CONDUCTOR_C + random.uniform(-0.2, 0.2), None) for place in places]
        if pylon >= 0 and self._rises_k:
            rounds, step = divmod(pylon, len(FAULTS_ON_PYLON))
            earlier = rounds * sum(FAULTS_ON_PYLON) + sum(FAULTS_ON_PYLON[:step])
            for count, index in enumerate(random.permutation(len(joints))[: FAULTS_ON_PYLON[step]], earlier):
                rise_k = self._rises_k[count % len(self._rises_k)]
                joints[index] = Joint(places[index], CONDUCTOR_C + rise_k, count + 1)
        return joints

    def _strokes_near(self, pylon: int) -> Vector:
        """All that can be seen from beside a pylon, from back to front."""
        pylons = range(pylon - 1, pylon + 2)
        far_line = [
            placed(part, (2 * far + 0.9) * SPAN_M, FAR_LINE_Y_M)
            for far in range(pylon // 2 - 1, pylon // 2 + 3)
            for part in _far_pylon()
        ]
        return np.concatenate(
            [
                *far_line,
                *(placed(_circuit(each % len(FAULTS_ON_PYLON)), each * SPAN_M, ARM_M) for each in pylons),
                *(self._weathered_tower(each) for each in pylons),
                *(placed(_circuit(each % len(FAULTS_ON_PYLON)), each * SPAN_M, -ARM_M) for each in pylons),
                [stroke for each in pylons for joint in self.joints(each) for stroke in _clamp(joint)],
            ]
        )

    def _weathered_tower(self, pylon: int) -> Vector:
        """Each member catches the sun a little differently."""
        tower = placed(_tower(_is_suspension(pylon), SPAN_M), pylon * SPAN_M)
        random = self._random(pylon)
        tower[:, CELSIUS] += random.uniform(-0.6, 0.6, (len(tower), 1)) + random.uniform(
            -0.3, 0.3, (len(tower), 2)
        )
        return tower

    def _random(self, pylon: int) -> np.random.Generator:
        return np.random.default_rng([self._seed, pylon % 2**32])


def _is_suspension(pylon: int) -> bool:
    return not FAULTS_ON_PYLON[pylon % len(FAULTS_ON_PYLON)]


@functools.cache
def _tower(suspension: bool, span_m: float) -> Vector:
    def corner(z: float, east: int, north: int) -> Point:
        half_m = float(np.interp(z, (0, 11, 18.4, TOP_M), (2.2, 0.62, 0.42, 0.04)))
        return east * half_m, north * half_m, z

    corners = ((-1, 1), (1, 1), (1, -1), (-1, -1), (-1, 1))
    levels = (0, 3.4, 6.2, 8.3, 9.8, 11, *np.arange(12.05, 18.7, 1.1), TOP_M)
    strokes = cable((0, 0, TOP_M), (span_m, 0, TOP_M), 0.7 * SAG_M, 0.011, AIR_C)
    for one, other in pairwise(corners):
        shade_c = STEEL_C - 0.5 * (one[1] + other[1] + 1)
        for low, high in pairwise(levels):
            strokes += [
                rod(corner(low, *one), corner(high, *other), 0.05, shade_c),
                rod(corner(low, *other), corner(high, *one), 0.05, shade_c),
                rod(corner(high, *one), corner(high, *other), 0.05, shade_c),
                rod(corner(low, *one), corner(high, *one), 0.11, shade_c),
            ]
    for side in (1, -1):
        for height_m in PHASE_HEIGHTS_M:
            z = height_m + STRING_M * suspension
            tip = (0, side * ARM_M, z)
            for east in (-1, 1):
                foot, head = corner(z, east, side), corner(z + 0.7, east, side)
                middle = (foot[0] / 2, (foot[1] + tip[1]) / 2, z)
                strokes += [rod(foot, tip, 0.08, STEEL_C), rod(head, tip, 0.06, STEEL_C)]
                strokes.append(rod(head, middle, 0.04, STEEL_C))
    return np.array(strokes)


@functools.cache
def _circuit(pylon: int) -> Vector:
    """One side's three phases, from this pylon to the next."""
    start_m = 0.0 if _is_suspension(pylon) else CLAMP_AT_M
    end_m = SPAN_M - (0.0 if _is_suspension(pylon + 1) else CLAMP_AT_M)
    strokes = []
    for z in PHASE_HEIGHTS_M:
        strokes += cable((start_m, 0, z), (end_m, 0, z), SAG_M, WIRE_DIAMETER_M, CONDUCTOR_C)
        splice_m = (start_m + end_m) / 2
        strokes.append(
            rod((splice_m - 0.25, 0, z - SAG_M), (splice_m + 0.25, 0, z - SAG_M), 0.07, CONDUCTOR_C)
        )
        strokes += _damper(start_m + 1.1, z - 0.08) + _damper(end_m - 1.1, z - 0.08)
        strokes += _suspension_set(z) if _is_suspension(pylon) else _tension_set(z)
    return np.array(strokes)


@functools.cache
def _far_pylon() -> list[Vector]:
    phases = [
        stroke
        for z in PHASE_HEIGHTS_M
        for stroke in (
            *cable((0, 0, z), (2 * SPAN_M, 0, z), 2 * SAG_M, WIRE_DIAMETER_M, CONDUCTOR_C),
            *_suspension_set(z),
        )
    ]
    return [placed(phases, 0, ARM_M), _tower(True, 2 * SPAN_M), placed(phases, 0, -ARM_M)]


def _tension_set(z: float) -> list[Stroke]:
    strokes = cable((-CLAMP_AT_M, 0, z), (CLAMP_AT_M, 0, z), 1.05, WIRE_DIAMETER_M, CONDUCTOR_C)
    for side in (-1, 1):
        strokes.append(rod((0, 0, z), (side * CLAMP_AT_M, 0, z), 0.05, STEEL_C))
        for x in side * np.linspace(0.42, 1.42, 8):
            strokes.append(rod((x - 0.04, 0, z), (x + 0.05, 0, z), 0.11, STEEL_C))
            strokes.append(rod((x, 0, z - 0.125), (x, 0, z + 0.125), 0.06, INSULATOR_C))
        strokes += _clamp(Joint((side * CLAMP_AT_M, 0, z), CONDUCTOR_C, None))[-2:]
    return strokes


def _suspension_set(z: float) -> list[Stroke]:
    strokes = [rod((0, 0, z), (0, 0, z + STRING_M), 0.07, STEEL_C)]
    for disc_z in z + np.linspace(0.25, STRING_M - 0.15, 7):
        strokes.append(rod((-0.13, 0, disc_z), (0.13, 0, disc_z), 0.06, INSULATOR_C))
    return [*strokes, rod((-0.18, 0, z), (0.18, 0, z), 0.1, CONDUCTOR_C)]


def _damper(x: float, z: float) -> list[Stroke]:
    weights = [rod((x + dx, 0, z - 0.1), (x + dx + 0.11, 0, z - 0.1), 0.06, STEEL_C) for dx in (-0.2, 0.09)]
    return [rod((x, 0, z), (x, 0, z - 0.1), 0.035, STEEL_C), *weights]


def _clamp(joint: Joint) -> list[Stroke]:
    """A body with tapered ends, after the heat that it sheds into the wire."""
    x, y, z = joint.place
    outward = 1 if x % SPAN_M < SPAN_M / 2 else -1
    half_m = CLAMP_LENGTH_M / 2
    end_c = (joint.celsius + CONDUCTOR_C) / 2
    return [
        rod((x, y, z), (x + outward * 0.8, y, z - 0.06), WIRE_DIAMETER_M, joint.celsius, CONDUCTOR_C),
        rod((x - 1.5 * half_m, y, z), (x + 1.5 * half_m, y, z), 0.09, end_c),
        rod((x - half_m, y, z), (x + half_m, y, z), CLAMP_DIAMETER_M, joint.celsius),
    ]
