"""A frame reduced to about 5,000 cells, in the only pass that reads every pixel.

A cell keeps its hottest pixel, so a fault of two pixels survives. The number of cells hardly depends on the
camera, so a distance in cells is a share of the field of view, and all later work takes a fixed time.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from edgeseg.jit import kernel
from edgeseg.records.pixels import Pixels

Cells = NDArray[np.float32]

CELLS = 5000
_EXTREMES: dict[np.dtype[Any], Pixels] = {
    np.dtype(np.uint8): np.array([0, 255], np.uint8),
    np.dtype(np.uint16): np.array([0, 65535], np.uint16),
    np.dtype(np.float32): np.array([-np.inf, np.inf], np.float32),
}


class Grid(NamedTuple):
    """Values are in the frame's own units, and infinite in a cell with no data."""

    cell_px: int
    top: Cells
    """The hottest pixel."""
    high: Cells
    """The hottest pixel that a neighbour bears out: no pixel counts for more than its hottest neighbour."""
    low: Cells
    """The coldest pixel."""


def reduce(pixels: Pixels, cell_px: int | None = None) -> Grid:
    height, width = pixels.shape
    cell_px = cell_px or max(1, round(math.sqrt(height * width / CELLS)))
    cells = np.empty((3, -(-height // cell_px), -(-width // cell_px)), np.float32)
    lines = np.empty((5, width + cell_px + 2), pixels.dtype)
    _reduce(pixels, cell_px, _EXTREMES[pixels.dtype], lines, cells)
    return Grid(cell_px, cells[0], cells[1], cells[2])


@kernel
def _larger(known: Any, value: Any) -> Any:
    """Unlike max(), this passes over NaN, and compiles to one vector instruction."""
    return value if value > known else known


@kernel
def _smaller(known: Any, value: Any) -> Any:
    return value if value < known else known


@kernel
def _reduce(pixels: Pixels, cell_px: int, extremes: Pixels, lines: Pixels, cells: Cells) -> None:
    """Fold each band of rows into lines, then each line into cells, all in the pixels' own type."""
    height, width = pixels.shape
    least, most = extremes[0], extremes[1]
    top, high, low, blank, folded = lines[0], lines[1], lines[2], lines[3], lines[4]
    for x in range(len(blank)):
        blank[x] = least
    for band in range(cells.shape[1]):
        for x in range(len(top)):
            top[x], high[x], low[x] = least, least, most
        for y in range(band * cell_px, min((band + 1) * cell_px, height)):
            row = pixels[y]
            above = pixels[y - 1] if y > 0 else blank
            below = pixels[y + 1] if y < height - 1 else blank
            for x in range(width):
                top[x] = _larger(top[x], row[x])
                low[x] = _smaller(low[x], row[x])
            for x in range(width - 2):
                upright = _larger(_larger(least, above[x + 1]), below[x + 1])
                neighbour = _larger(_larger(upright, row[x]), row[x + 2])
                high[x + 1] = _larger(high[x + 1], _smaller(neighbour, row[x + 1]))
            for x, inner in ((0, 1), (width - 1, width - 2)):
                neighbour = _larger(_larger(least, above[x]), below[x])
                neighbour = _larger(neighbour, row[inner]) if width > 1 else neighbour
                high[x] = _larger(high[x], _smaller(neighbour, row[x]))

        for plane in range(3):
            line = lines[plane]
            for x in range(width):
                folded[x] = line[x]
            for offset in range(1, cell_px):
                shifted = line[offset:]
                if plane == 2:
                    for x in range(width):
                        folded[x] = _smaller(folded[x], shifted[x])
                else:
                    for x in range(width):
                        folded[x] = _larger(folded[x], shifted[x])
            for column in range(cells.shape[2]):
                cells[plane, band, column] = folded[column * cell_px]
