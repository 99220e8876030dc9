"""Each pixel's place on a palette, through a table that fills as colours are met."""

import functools

import numpy as np
from numpy.typing import NDArray

from edgeseg.jit import kernel
from edgeseg.pictures import Picture
from edgeseg.sources.colour.palettes import TO_PERCEIVED, Palette, palette

# How much a colour looks like the ink of a label.
OWN = 0
"""A colour that only heat gives."""
BLEND = 1
"""Off the palette, as where a codec mixes two of its colours."""
WHITE = 2
"""On the palette, but pale enough to be ink."""
FOREIGN = 3
"""Off the palette and pale, or far from all of it."""

UNSEEN = 0xFFFF
OFF_PALETTE = 28.0
FAR_OFF_PALETTE = 80.0
PALE_CHROMA = 45.0
# Labels often sit on a see-through dark panel, which leaves about this share of the colour behind it.
PANEL_SHADES = (0.5, 0.62, 0.75)


class Lookup:
    def __init__(self, palette: Palette) -> None:
        self._palette = palette.points, palette.heat, palette.is_grey, TO_PERCEIVED
        self._table = np.full(1 << 18, UNSEEN, np.uint16)

    def read(self, picture: Picture) -> tuple[Picture, Picture]:
        """The heat of each pixel's nearest colour on the palette, and its likeness to ink."""
        heat, likeness = np.empty(picture.shape[:2], np.uint8), np.empty(picture.shape[:2], np.uint8)
        colours = np.require(picture, requirements=("C", "W")).ravel()
        _look_up(colours, heat.ravel(), likeness.ravel(), self._table, *self._palette)
        return heat, likeness


@functools.lru_cache(maxsize=4)
def lookup_for(name: str) -> Lookup:
    """Shared, so that a folder's pictures fill one table. Threads that race write the same entry."""
    return Lookup(palette(name))


@kernel
def _look_up(
    colours: Picture,
    heat: Picture,
    likeness: Picture,
    table: NDArray[np.uint16],
    points: NDArray[np.float32],
    point_heat: Picture,
    is_grey: bool,
    axes: NDArray[np.float32],
) -> None:
    """A table entry serves the colours that share their top six bits, and holds likeness * 256 + heat."""
    one, two = np.uint64(1), np.uint64(2)  # Unsigned indices spare numba its check for negative ones.
    for index in range(heat.size):
        at = np.uint64(3 * index)
        blue, green, red = colours[at] >> 2, colours[at + one] >> 2, colours[at + two] >> 2
        key = np.uint64(blue << 12 | green << 6 | red)
        entry = table[key]
        if entry == UNSEEN:
            y = (blue * axes[0, 0] + green * axes[1, 0] + red * axes[2, 0]) * (255 / 63)
            u = (blue * axes[0, 1] + green * axes[1, 1] + red * axes[2, 1]) * (255 / 63)
            v = (blue * axes[0, 2] + green * axes[1, 2] + red * axes[2, 2]) * (255 / 63)
            table[key] = _entry(y, u, v, points, point_heat, is_grey)
            entry = table[key]
        heat[index], likeness[index] = entry & 0xFF, entry >> 8


@kernel
def _entry(y: float, u: float, v: float, points: NDArray[np.float32], heat: Picture, is_grey: bool) -> int:
    nearest, misfit = _nearest(y, u, v, points)
    pale = u * u + v * v < PALE_CHROMA**2
    if is_grey:
        return (OWN if pale else FOREIGN) << 8 | int(heat[nearest])
    if misfit <= OFF_PALETTE:
        return (WHITE if pale else OWN) << 8 | int(heat[nearest])
    closest = misfit / 2
    for shade in PANEL_SHADES:
        behind, distance = _nearest(y / shade, u / shade, v / shade, points)
        if distance < closest:
            nearest, closest = behind, distance
    return (FOREIGN if pale or misfit > FAR_OFF_PALETTE else BLEND) << 8 | int(heat[nearest])


@kernel
def _nearest(y: float, u: float, v: float, points: NDArray[np.float32]) -> tuple[int, float]:
    nearest, least = 0, 1e12
    for index in range(len(points)):
        square = (points[index, 0] - y) ** 2 + (points[index, 1] - u) ** 2 + (points[index, 2] - v) ** 2
        if square < least:
            nearest, least = index, square
    return nearest, least**0.5
