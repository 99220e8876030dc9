"""What clustering makes of one frame."""

from enum import IntEnum

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from edgeseg.records.pixels import Mask


class Effort(IntEnum):
    """How much work a segmentation may take. Each step is cheaper than the one before."""

    FULL = 0
    FEWER_ITERATIONS = 1
    COARSE = 2
    HISTOGRAM = 3


class Neutrosophic(Struct, eq=False):
    """How far each pixel is in a class, between two, or noise. At each pixel they sum to 1."""

    truth: NDArray[np.float32]
    """(classes, height, width)"""
    indeterminacy: NDArray[np.float32]
    falsity: NDArray[np.float32]


class Segmentation(Struct, eq=False):
    """No later frame writes to these arrays."""

    mask: Mask
    labels: NDArray[np.uint8]
    """Indices into `centres`. A pixel with no data has label 0, no memberships, and is never in the mask."""
    centres: NDArray[np.float64]
    """In sensor units, ascending."""
    iterations: int
    warm: bool
    """False if this frame needed a cold start."""
    memberships: NDArray[np.float32] | None = None
    """(classes, height, width), if the `memberships` setting asks for them."""
    neutrosophic: Neutrosophic | None = None
    """Likewise, from ncm, ifncm and nfc."""
