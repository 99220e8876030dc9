"""The few thousand pixels that the surfaces are fitted to, whatever the frame's size."""

import functools
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from edgeseg.jit import kernel
from edgeseg.records.pixels import Pixels

Floats = NDArray[np.float32]
Indices = NDArray[np.intp]

FULL_COUNT = 4096
COARSE_COUNT = 1024
CACHE_LINE_BYTES = 64
# The lower third of |ripple| ends here for Gaussian noise of deviation 1. Edges fill the rest.
RIPPLE_TERCILE = 6 * 0.4307


class Samples(NamedTuple):
    values: Floats
    """Denoised, and negated if the target is cool, so that the target is always the higher class."""
    terms: Floats
    """One row for each of `terms_at` the samples' positions."""
    noise: float
    """The deviation of the sensor's noise."""
    resolution: float
    """The smallest contrast that the pixel type can hold."""

    def coarse(self) -> "Samples":
        return self._replace(values=self.values[:COARSE_COUNT], terms=self.terms[:, :COARSE_COUNT].copy())


def take_samples(pixels: Pixels, count: int, sign: int, reach: float) -> Samples:
    """Neighbours may move a sample by `reach` deviations of the noise."""
    rows, columns, places, terms = _lattice(*pixels.shape, count)
    if pixels.nbytes <= 4 * count * CACHE_LINE_BYTES:
        # The samples touch most of such a frame, and one sweep fetches it twice as fast as their jumps would.
        pixels.ravel()[:: CACHE_LINE_BYTES // pixels.itemsize].max()
    measures = np.empty((3, count), np.float32)
    missing, whole = _gather(pixels, rows, columns, places, measures)
    if missing == count:
        measures[0] = 0
    elif missing:
        present = ~np.isnan(measures[0])
        measures, terms = measures.compress(present, axis=1), terms.compress(present, axis=1)
    values, pulls, ripples = measures
    noise = 0.0
    # In a tiny or a two-level picture, every ripple is an edge.
    if whole and pixels.size >= 100 and _has_three_levels(values):
        ripples.partition(whole // 3)
        noise = float(ripples[whole // 3]) / RIPPLE_TERCILE
    _denoise(values, pulls, reach * noise, sign)
    resolution = max(1e-6 * abs(float(values[0])), 1e-20) if pixels.dtype == np.float32 else 1.0
    return Samples(values, terms, noise, resolution)


def terms_at(x: Floats, y: Floats) -> list[Floats]:
    """The terms of a quadratic surface, in a form that is orthogonal over the frame."""
    third = np.float32(1 / 3)
    return [np.ones_like(x), x, y, x * x - third, x * y, y * y - third]


@functools.lru_cache(maxsize=8)
def axis(length: int) -> Floats:
    """The pixels' centres, on a scale from -1 to 1."""
    return ((2 * np.arange(length) + 1) / length - 1).astype(np.float32)


@functools.lru_cache(maxsize=8)
def _lattice(height: int, width: int, count: int) -> tuple[Indices, Indices, Indices, Floats]:
    """Roberts' R2 sequence. It lines up with no wire, and its first part covers the frame too.

    Returns rows and columns in memory order, the place of each in the sequence, and the sequence's terms.
    """
    plastic_number = 1.324717957244746
    index = np.arange(count)
    rows = ((0.5 + index / plastic_number**2) % 1 * height).astype(np.intp)
    columns = ((0.5 + index / plastic_number) % 1 * width).astype(np.intp)
    places = np.lexsort((columns, rows))
    return rows[places], columns[places], places, np.stack(terms_at(axis(width)[columns], axis(height)[rows]))


@kernel
def _gather(
    pixels: Pixels, rows: Indices, columns: Indices, places: Indices, measures: Floats
) -> tuple[int, int]:
    """Each sample's value, the pull of its 3x3 binomial mean, and its ripple.

    The ripple is Immerkaer's noise operator, which is blind to slopes and to upright or level edges.
    Returns how many samples are NaN, and how many have no NaN among their neighbours either.
    """
    height, width = pixels.shape
    missing = whole = 0
    for k in range(rows.size):
        row, column = np.uintp(rows[k]), np.uintp(columns[k])
        up, down = np.uintp(max(rows[k] - 1, 0)), np.uintp(min(rows[k] + 1, height - 1))
        left, right = np.uintp(max(columns[k] - 1, 0)), np.uintp(min(columns[k] + 1, width - 1))
        value = np.float64(pixels[row, column])
        sides = np.float64(pixels[up, column] + pixels[down, column] + pixels[row, left] + pixels[row, right])
        corners = np.float64(pixels[up, left] + pixels[up, right] + pixels[down, left] + pixels[down, right])
        pull = (2 * sides + corners - 12 * value) / 16
        usable = not np.isnan(pull)
        place = np.uintp(places[k])
        measures[0, place] = value
        measures[1, place] = pull if usable else 0
        measures[2, place] = abs(4 * value - 2 * sides + corners) if usable else np.inf
        missing += np.isnan(value)
        whole += usable
    return missing, whole


def _has_three_levels(values: Floats) -> bool:
    if len(set(values[:32].tolist())) > 2:  # Nearly always, and much quicker.
        return True
    return np.unique(values).size > 2


@kernel
def _denoise(values: Floats, pulls: Floats, reach: float, sign: int) -> None:
    limit = np.float32(reach)
    for k in range(values.size):
        values[k] = np.float32(sign) * (values[k] + min(max(pulls[k], -limit), limit))
