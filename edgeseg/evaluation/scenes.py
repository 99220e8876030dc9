"""Seeded pictures of one central piece of equipment, under the hard conditions of Wang, Hu & Huang."""

import cv2
import numpy as np

from edgeseg.records.pixels import Mask, Pixels

CONDITIONS = ("low contrast", "bright objects at the edge", "uneven target")
WIDTH, HEIGHT = 320, 240


def scene(condition: str, seed: int) -> tuple[Pixels, Mask]:
    """An 8-bit picture, and the outline of its equipment."""
    rng = np.random.default_rng(seed)
    truth = _transformer(rng)
    clouds = cv2.resize(rng.normal(0, 1, (5, 6)), (WIDTH, HEIGHT), interpolation=cv2.INTER_CUBIC)
    picture = 70 + 5 * clouds
    if condition == "low contrast":
        picture += 22 * truth
    elif condition == "uneven target":
        across = np.abs(np.arange(WIDTH) - rng.choice((110, 210))) / 100
        picture += np.interp(across, (0, 1), (150, 50)) * truth
    else:
        picture += 110 * truth
        top, bottom = rng.integers(20, 90), rng.integers(150, 220)
        picture[top : top + 120, :32] += 120
        picture[bottom - 130 : bottom, -28:] += 110
    picture = cv2.GaussianBlur(picture, (0, 0), 0.8) + rng.normal(0, 5, picture.shape)
    return np.clip(picture.round(), 0, 255).astype(np.uint8), truth


def _transformer(rng: np.random.Generator) -> Mask:
    """A tank under three ribbed bushings."""
    shape = np.zeros((HEIGHT, WIDTH), bool)
    x, y = rng.integers(-8, 9, 2) + np.array((WIDTH // 2, HEIGHT // 2))
    shape[y : y + 55, x - 48 : x + 48] = True
    for middle in (x - 32, x, x + 32):
        shape[y - 55 : y, middle - 4 : middle + 4] = True
        for rib in range(y - 48, y - 4, 9):
            shape[rib : rib + 4, middle - 9 : middle + 9] = True
    return shape
