"""NFC's denoiser (Wen et al.): a Wiener filter, then wavelet details cut at their maximum-entropy split."""

import cv2
import numpy as np

from edgeseg.clustering.filters import wiener
from edgeseg.clustering.grey import Grey
from edgeseg.clustering.levels import Floats, Plane
from edgeseg.settings.clustering import ClusteringSettings

BINS = 256
MEDIAN_OF_UNIT_NOISE = 0.6745


def denoised(grey: Grey, settings: ClusteringSettings) -> Grey:
    import pywt

    height, width = grey.pixels.shape
    levels = min(settings.wavelet_levels, pywt.dwt_max_level(min(height, width), settings.wavelet))
    x = grey.plane()
    cap = settings.threshold_cap * noise_deviation(x) if levels else 0
    x = wiener(x)
    if cap:
        x = _without_faint_details(x, levels, cap, settings.wavelet)
    return grey.filtered(np.ascontiguousarray(x))


def noise_deviation(x: Plane) -> float:
    """From the finest diagonal Haar band, which holds little but noise."""
    blocks = x[: x.shape[0] // 2 * 2, : x.shape[1] // 2 * 2]
    steps = blocks[::2] - blocks[1::2]
    diagonal = np.abs(steps[:, ::2] - steps[:, 1::2]).ravel()
    diagonal.partition(diagonal.size // 2)
    return float(diagonal[diagonal.size // 2]) / 2 / MEDIAN_OF_UNIT_NOISE


def kapur_split(counts: Floats) -> int | None:
    """The last bin below the split that gives the two sides the most entropy (Kapur, Sahoo & Wong 1985)."""
    (occupied,) = counts.nonzero()
    if len(occupied) < 2:
        return None
    counts = counts[occupied]
    totals = np.array([counts, counts * np.log(counts)]).cumsum(axis=1)
    below, above = totals[:, :-1], totals[:, -1:] - totals[:, :-1]
    entropy = np.log(below[0] * above[0]) - below[1] / below[0] - above[1] / above[0]
    return int(occupied[entropy.argmax()])


def _cut_faint(detail: Plane, cap: float) -> None:
    """The cap is ours: without it, the maximum-entropy threshold removes real edges."""
    magnitudes = np.abs(detail)
    peak = float(magnitudes.max())
    if not peak:
        return
    counts = cv2.calcHist([magnitudes], [0], None, [BINS], (0, peak * (1 + 1e-6)))
    split = kapur_split(counts.ravel().astype(np.float64))
    if split is not None:
        detail *= magnitudes >= min((split + 1) * peak / BINS, cap)


def _without_faint_details(x: Plane, levels: int, cap: float, wavelet: str) -> Plane:
    """`pywt.wavedec2` and back, but along rows only and transposing between: walking columns is slow."""
    import pywt

    height, width = x.shape
    halves = []
    for is_detail, half in enumerate(pywt.dwt(x, wavelet)):
        low, high = pywt.dwt(cv2.transpose(half), wavelet)
        _cut_faint(high, cap)
        if is_detail:
            _cut_faint(low, cap)
        elif levels > 1:
            low = _without_faint_details(low, levels - 1, cap, wavelet)
        halves.append(cv2.transpose(pywt.idwt(low, high, wavelet)[:, :height]))
    return np.asarray(pywt.idwt(*halves, wavelet)[:, :width])
