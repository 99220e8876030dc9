"""Hot spots on equipment that is cooler than the ground, such as a solar panel or a pylon seen from above.

They may be cooler than most of the frame, so `peaks` passes them over. What marks them is their shore: one
even temperature all round them, or on both sides along a member. Stones and gaps in a lattice seldom have it.
"""

from functools import lru_cache

import cv2
import numpy as np
from numpy.typing import NDArray

from edgeseg.findings.blobs import Blobs, Indices, Spot, Table, measure
from edgeseg.findings.grid import Cells, Grid
from edgeseg.findings.scene import Scene
from edgeseg.jit import kernel
from edgeseg.records.pixels import Pixels

# As shares of the spot's rise: how far a ring's warmest point may top its mean, and a line's its coolest.
EVEN_RING, EVEN_LINE = 0.12, 0.1
# A spot that is hardly hotter than something near it may be a window onto the ground: it is allowed less.
WINDOW = 0.8
# An island this much short of suspect still keeps its track alive.
FAINT = 0.75
# In every direction the level must fall by this share of the least rise, which few summits pass.
FALL = 0.8
# The search runs on a picture with about so many dots to a cell's side, along rays from each summit.
DOTS = 4
RAYS = 16
REACH = 18
_RADII = np.array([1, 1.5, 2.2, 3.2, 4.5, 6.5, 9, 13, REACH])
_ANGLES = np.arange(RAYS) * 2 * np.pi / RAYS
_ACROSS, _DOWN = np.rint(np.multiply.outer([np.cos(_ANGLES), np.sin(_ANGLES)], _RADII)).astype(np.int64)
MOST_ISLANDS = 256


def find_islands(
    pixels: Pixels, grid: Grid, scene: Scene, least_rise: float, limit: float, faint: bool
) -> list[Spot]:
    """Those under `limit`, best first. Against the sky, every healthy clamp is an island too."""
    dot_px = max(1, min(grid.cell_px // DOTS, *pixels.shape))
    rows, columns = (side // dot_px for side in pixels.shape)
    dots = cv2.resize(
        pixels[: rows * dot_px, : columns * dot_px], (columns, rows), interpolation=cv2.INTER_AREA
    )
    dots = cv2.copyMakeBorder(dots, REACH, REACH, REACH, REACH, cv2.BORDER_REPLICATE)
    stride, found = dots.shape[1], np.empty((MOST_ISLANDS, 5))
    dots, least_merit = dots.astype(np.float32).ravel(), FAINT if faint else 1.0
    fall = FALL * least_merit * least_rise
    summits = np.zeros(len(dots), np.bool_)
    _mark_summits(dots, stride, fall, summits)
    count = _search(
        dots,
        np.flatnonzero(summits),
        _DOWN * stride + _ACROSS,
        (least_rise, fall, limit, least_merit, EVEN_RING, EVEN_LINE, WINDOW),
        np.empty(_ACROSS.shape, np.float32),
        found,
    )
    if not count:
        return []

    # Each is measured in a square of dots that reaches nearly to its shore.
    islands = sorted(found[:count].tolist(), reverse=True)
    table = []
    for _, summit, ring, _, _ in islands:
        y, x = (place - REACH for place in divmod(int(summit), stride))
        reach = round(0.7 * _RADII[int(ring)])
        square = max(x - reach, 0), max(y - reach, 0), min(x + reach, columns - 1), min(y + reach, rows - 1)
        table.append((x, y, *square, 0, 0))
    levels = np.array([(shore + peak) / 2 for *_, shore, peak in islands], np.float32)
    labels, unproven = _blank(rows + 1, columns + 1)
    spots = measure(
        pixels, Grid(dot_px, unproven, unproven, unproven), scene, Blobs(np.array(table), levels, labels)
    )
    for spot, (merit, _, _, shore, _) in zip(spots, islands, strict=True):
        spot.shore, spot.rise = shore, spot.peak - shore
        spot.score, spot.suspect = round(merit / (merit + 1), 3), merit >= 1
    # In an ignored cell, the scene's heat is not the grid's.
    watched = scene.heat == grid.high
    return [
        spot for spot in spots if not spot.spike and watched[spot.y // grid.cell_px, spot.x // grid.cell_px]
    ]


@lru_cache(maxsize=1)
def _blank(rows: int, columns: int) -> tuple[Indices, Cells]:
    """For `measure`: every dot belongs to the island, and no pixel is yet borne out by its neighbours."""
    return np.zeros((rows, columns), np.int64), np.full((rows, columns), -np.inf, np.float32)


@kernel
def _mark_summits(dots: Cells, stride: int, fall: float, summits: NDArray[np.bool_]) -> None:
    """Dots that top their neighbours, with a fall on all four sides. Unsigned places let it vectorise."""
    across, down = np.uint64(1), np.uint64(stride)
    near, middle, far = np.uint64(2), np.uint64(4), np.uint64(9)
    for row in range(REACH, len(dots) // stride - REACH):
        for at in range(np.uint64(row * stride + REACH), np.uint64((row + 1) * stride - REACH)):
            beside = max(dots[at - across], dots[at + across], dots[at - down], dots[at + down])
            shore = max(
                min(dots[at - near], dots[at - middle], dots[at - far]),
                min(dots[at + near], dots[at + middle], dots[at + far]),
                min(dots[at - near * down], dots[at - middle * down], dots[at - far * down]),
                min(dots[at + near * down], dots[at + middle * down], dots[at + far * down]),
            )
            summits[at] = (dots[at] >= beside) & (dots[at] > shore + np.float32(fall))


@kernel
def _search(
    dots: Cells, summits: Indices, steps: Indices, bounds: tuple[float, ...], rays: Cells, found: Table
) -> int:
    """Fill `found` with each island's merit, from 1 if it is suspect; its summit; the ring on which its shore
    starts; and the levels of its shore and summit. Returns their number."""
    least_rise, fall, limit, least_merit, even_ring, even_line, window = bounds
    rings, count, zero = steps.shape[1] - 2, 0, np.float32(0)
    for summit in summits:
        peak = dots[summit]
        fallen = np.float32(peak - fall)
        if peak > limit or count == len(found):
            continue
        ground = -np.float32(np.inf)
        for ray in range(RAYS):
            for ring in range(rings + 2):
                rays[ray, ring] = dots[np.uint64(summit + steps[ray, ring])]
            ground = max(ground, rays[ray, rings - 1], rays[ray, rings], rays[ray, rings + 1])
        best, allowed = least_merit, window if peak < ground + least_rise / 2 else 1.0
        for ring in range(1, rings):
            # The first column keeps the lowest level so far on each ray; the highest of these is the moat.
            moat, warmest, total = -np.float32(np.inf), -np.float32(np.inf), zero
            for ray in range(RAYS):
                rays[ray, 0] = min(rays[ray, 0], rays[ray, ring])
                moat = max(moat, rays[ray, 0])
                warmest, total = max(warmest, rays[ray, ring]), total + rays[ray, ring]
            if ring < 2 or moat >= fallen:
                continue
            evenness, shore = (
                even_ring * (peak - warmest) / max(warmest - total / RAYS, zero),
                np.float32(np.inf),
            )
            for ray in range(RAYS // 2):
                high = low = rays[ray, ring]
                for outer in range(ring, ring + 3):
                    near, far = rays[ray, outer], rays[ray + RAYS // 2, outer]
                    high, low = max(high, near, far), min(low, near, far)
                evenness = max(evenness, even_line * (peak - high) / (high - low + max(moat - high, zero)))
                # One ring further out, the spot's own glow has faded.
                shore = min(shore, max(rays[ray, ring + 1], rays[ray + RAYS // 2, ring + 1]))
            merit = min(allowed * evenness, (peak - max(shore, moat)) / least_rise)
            if merit > best:
                best = merit
                found[count, 0], found[count, 1], found[count, 2] = merit, summit, ring
                found[count, 3], found[count, 4] = shore, peak
        count += best > least_merit
    return count
