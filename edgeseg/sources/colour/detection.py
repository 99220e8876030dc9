"""Which palette a picture was painted with."""

import functools

import numpy as np
from numpy.typing import NDArray

from edgeseg.pictures import Picture
from edgeseg.sources.colour.palettes import NAMES, TO_PERCEIVED, palette

SAMPLES = 1500
# A colour further off than this is a label or a logo, and counts no more for being further.
FOREIGN = 50.0
ACCEPTABLE = 20.0
USUAL = ("iron", "rainbow", "spectrum", "rainbow-hc", "jet", "inferno")
# The colours of an ordinary photo lie near these, so they must fit closely.
DULL = ("white-hot", "bone", "pink", "cividis", "twilight", "twilight-shifted")


def misfits(picture: Picture) -> dict[str, float]:
    """How badly each palette explains the picture. Over `ACCEPTABLE`, it does not."""
    colours, weights = _flat_colours(picture)
    points, starts, handicaps = _all_palettes()
    seen = np.asarray(colours @ TO_PERCEIVED, np.float32)
    squares = np.minimum.reduceat((points**2).sum(axis=1)[:, None] - 2 * points @ seen.T, starts)
    distances = np.sqrt(np.clip(squares + (seen**2).sum(axis=1), 0, FOREIGN**2))
    # The 1 leaves the handicap to decide between palettes that both fit perfectly.
    return dict(zip(NAMES, ((distances @ weights + 1) * handicaps).tolist(), strict=True))


def _flat_colours(picture: Picture) -> tuple[Picture, NDArray[np.float64]]:
    """Distinct colours away from edges, where codecs mix them, weighted so that the sky does not rule."""
    pixels = picture.reshape(-1, 3)
    places = np.arange(0, len(pixels), len(pixels) // SAMPLES | 1)
    sample = pixels[places]
    neighbours = pixels.take([places + 2, places + 2 * picture.shape[1]], axis=0, mode="clip")
    roughness = np.abs(neighbours.astype(np.int16) - sample).sum(axis=(0, 2))
    sample = sample[roughness <= max(60, np.median(roughness))]
    _, firsts, counts = np.unique(
        (sample >> 4) @ np.array([1, 16, 256]), return_index=True, return_counts=True
    )
    return sample[firsts], np.sqrt(counts) / np.sqrt(counts).sum()


@functools.cache
def _all_palettes() -> tuple[NDArray[np.float32], NDArray[np.intp], NDArray[np.float64]]:
    paths = [palette(name).points[::3] for name in NAMES]
    starts = np.cumsum([0, *map(len, paths[:-1])])
    handicaps = [2.0 if name in DULL else 1.0 if name in USUAL else 1.3 for name in NAMES]
    return np.vstack(paths), starts, np.array(handicaps)
