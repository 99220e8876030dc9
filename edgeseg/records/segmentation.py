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


class Segmentation(Struct, eq=False):
    """No later frame writes to these arrays."""

    mask: Mask
    labels: NDArray[np.uint8]
    centres: NDArray[np.float64]
    """In sensor units, ascending."""
    iterations: int
    warm: bool
    """False if this frame needed a cold start."""
