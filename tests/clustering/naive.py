"""Each published method in plain NumPy, pixel by pixel, as docs/methods.md states it. Nothing from edgeseg.

Images are on the scale of 0 to 1. A method returns its centres, memberships and number of iterations.
"""

import numpy as np
import pywt
from skimage.measure import label

NEIGHBOURS = [(dy, dx) for dy in (-1, 0, 1) for dx in (-1, 0, 1) if dy or dx]


def member(d, m):
    closeness = np.maximum(d, 1e-12) ** (-1 / (m - 1))
    return closeness / closeness.sum(axis=0)


def mean(weights, values):
    return (weights * values).sum(axis=(-2, -1)) / weights.sum(axis=(-2, -1))


def each(centres):
    return centres[..., None, None]


def even(x, c):
    return x.min() + (np.arange(c) + 0.5) / c * np.ptp(x)


def windows(x, size, mode="edge"):
    return np.lib.stride_tricks.sliding_window_view(np.pad(x, size // 2, mode), (size, size))


def nsum(a):
    if a.ndim == 3:
        return np.array([nsum(plane) for plane in a])
    around = windows(a, 3, "constant")
    return sum(around[..., 1 + dy, 1 + dx] / (1 + np.hypot(dy, dx)) for dy, dx in NEIGHBOURS)


def iterate(v, memberships, centres, tol):
    u = memberships(v)
    for iteration in range(1, 301):  # noqa: B007
        v = centres(u, v)
        u, before = memberships(v), u
        if np.abs(u - before).max() < tol:
            break
    return v, u, iteration


def fcm(x, c=3, m=2, tol=1e-5, adjust=lambda u: u):
    return iterate(
        even(x, c), lambda v: adjust(member((x - each(v)) ** 2, m)), lambda u, _: mean(u**m, x), tol
    )


def is_winner(u):
    return each(np.arange(len(u))) == u.argmax(axis=0)


def sfcm(x, c=3, m=2, a=0.5):
    return fcm(x, c, m, adjust=lambda u: np.where(is_winner(u), 1 - a + a * u, a * u))


def complement(u, m0):
    return np.where(u <= 1 - m0, 1 - u * m0 / (1 - m0), (1 - u) * (1 - m0) / m0)


def ifs_fcm(x, c=3, m=2, m0=0.7):
    def reward(u):
        best = u.max(axis=0)
        hesitation = 1 - best - complement(best, m0)
        return np.where(is_winner(u), u + hesitation, u * complement(best, m0) / np.maximum(1 - best, 1e-300))

    return fcm(x, c, m, adjust=reward)


def yager(x, a=0.9):
    return (1 - x**a) ** (1 / a)


def triples(x, generator):
    return np.array([x, generator(x), 1 - x - generator(x)])


def plain_distance(f, v):
    return 0.5 * ((f - v) ** 2).sum(axis=0)


def probabilistic_distance(f, v):
    p = (np.maximum(f[0], v[0]) + np.minimum(1 - f[1], 1 - v[1])) / 2
    rho = (f * v).sum(axis=0) / np.linalg.norm(f, axis=0) / np.linalg.norm(v, axis=0)
    return 0.5 * (p * (f[0] - v[0]) ** 2 + (1 - p) * (f[1] - v[1]) ** 2 + rho * (f[2] - v[2]) ** 2)


def ifcm(x, c=3, m=2, distance=plain_distance):
    f = triples(x, yager)
    v, u, iterations = iterate(
        triples(even(x, c), yager).T,
        lambda v: member(np.array([distance(f, each(centre)) for centre in v]), m),
        lambda u, _: mean(u[:, None] ** m, f),
        1e-5,
    )
    return v[:, 0], u, iterations


def pifcm(x, c=3, m=2):
    return ifcm(x, c, m, probabilistic_distance)


def kifcm(x, c=3, m=2):
    def kernel(v):
        return np.exp(-((x - each(v)) ** 2) / (2 * x.var()))

    return iterate(
        even(x, c),
        lambda v: member(1 - kernel(v), m),
        lambda u, v: mean((1 - yager(u)) ** m * kernel(v), x),
        1e-5,
    )


def two_nearest(x, v):
    return v[np.abs(x - each(v)).argsort(axis=0)[:2]]


def tif(x, v, ambiguous_centre, w, m, delta=50 / 255):
    e = -1 / (m - 1)
    t = np.maximum((x - each(v)) ** 2, 1e-12) ** e / w[0]
    i = np.maximum((x - ambiguous_centre) ** 2, 1e-12) ** e / w[1]
    f = np.full_like(x, delta**2) ** e / w[2]
    return np.array([*t, i, f]) / (t.sum(axis=0) + i + f)


def ncm_maps(x, v, m=2):
    return tif(x, v, two_nearest(x, v).mean(axis=0), (0.7, 0.15, 0.15), m)


def ncm(x, c=3, m=2):
    return iterate(
        fcm(x, c, m)[0],
        lambda v: member((x - each(v)) ** 2, m),
        lambda _, v: mean(ncm_maps(x, v, m)[:c] ** m, x),
        1e-4,
    )


def nfc(x, c=3, m=2):
    """Without its denoiser."""
    v, w = fcm(x, c, m)[0], (0.7, 0.15, 0.15)
    u = member((x - each(v)) ** 2, m)
    ambiguous = np.sort(u, axis=0)[-2] > 0.2
    for iteration in range(1, 301):
        nearest, second = two_nearest(x, v)
        noise = np.abs(x - nearest) > 50 / 255
        v = mean(tif(x, v, np.where(ambiguous, (nearest + second) / 2, nearest), w, m)[:c] ** m, x)
        u, before = member((x - each(v)) ** 2, m), u
        if iteration <= 20:
            w = np.maximum([(~noise & ~ambiguous).mean(), (~noise & ambiguous).mean(), noise.mean()], 0.01)
            w, ambiguous = w / w.sum(), np.sort(u, axis=0)[-2] > 0.2
        if np.abs(u - before).max() < 1e-4:
            break
    return v, u, iteration


def kapur(counts):
    def entropy(part):
        p = part[part > 0] / part.sum()
        return -(p * np.log(p)).sum()

    splits = [t for t in range(len(counts) - 1) if counts[: t + 1].any() and counts[t + 1 :].any()]
    return max(splits, key=lambda t: entropy(counts[: t + 1]) + entropy(counts[t + 1 :]))


def denoise(x, cap=1.5):
    mu, s2 = windows(x, 3).mean(axis=(2, 3)), windows(x, 3).var(axis=(2, 3))
    y = mu + np.maximum(s2 - s2.mean(), 0) / np.maximum(s2, s2.mean()) * (x - mu)
    s = np.median(np.abs(pywt.dwt2(x, "haar")[1][2])) / 0.6745
    approximation, *levels = pywt.wavedec2(y, "sym4", "symmetric", 3)
    for band in (band for level in levels for band in level):
        counts, edges = np.histogram(np.abs(band), 256, (0, np.abs(band).max()))
        band[np.abs(band) < min(edges[kapur(counts) + 1], cap * s)] = 0
    return pywt.waverec2([approximation, *levels], "sym4", "symmetric")[: len(x), : x.shape[1]].clip(0, 1)


def blur(a, indeterminacy):
    dy, dx = np.mgrid[-2:3, -2:3]
    return mean(np.exp(-(dy**2 + dx**2) / (2 * each(1 + indeterminacy) ** 2)), windows(a, 5))


def ifncm(x, c=3, m=2):
    sobel = np.outer([1, 2, 1], [-1, 0, 1])
    edges = np.hypot(*((windows(x, 3) * taps).sum(axis=(2, 3)) for taps in (sobel, sobel.T)))
    x = np.rint(4096 * blur(x, (edges - edges.min()) / np.ptp(edges))) / 4096
    v, u, iterations = ncm(x, c, m)
    return v, np.array([blur(plane, ncm_maps(x, v, m)[-2]) for plane in u]), iterations


def flicm(x, c=3, m=2):
    v, u, _ = fcm(x, c, m, 1e-5)
    for iteration in range(1, 101):
        d = (x - each(v)) ** 2
        u, before = member(d + nsum((1 - u) ** m * d), m), u
        v = mean(u**m, x)
        if iteration > 1 and np.abs(u - before).max() < 1e-3:
            break
    return v, u, iteration


def rough_region(x, m):
    s = windows(x, 5).mean(axis=(2, 3))
    dy, dx = np.indices(x.shape) - each((np.array(x.shape) - 1) / 2)
    g = np.exp(-((dx / x.shape[1]) ** 2 + (dy / x.shape[0]) ** 2) / (2 * 0.2**2))
    q = np.rint(255 * s) / 255
    v, u, _ = iterate(
        even(q, 3), lambda v: member((q - each(v)) ** 2, m), lambda u, _: mean(g * u**m, q), 1e-5
    )
    pieces = label(u.argmax(axis=0) == v.argmax(), connectivity=2)

    def score(piece):
        region = pieces == piece
        return (s * g)[region].sum() * (1 if region[1:-1, 1:-1].sum() == region.sum() else 0.25)

    return pieces == max(range(1, pieces.max() + 1), key=score)


class DifcmProblem:
    def __init__(self, x, m=2, sigma=3):
        self.m, self.region = m, rough_region(x, m)
        self.f = triples(x, lambda x: (1 - x) / (1 + 2.5 * x))
        offsets = np.indices(x.shape) - each(np.argwhere(self.region).mean(axis=0))
        r2 = (offsets**2).sum(axis=0) * 400**2 / (x.shape[0] ** 2 + x.shape[1] ** 2)
        self.w = np.array([np.ones_like(x), 0.2 / np.exp(-np.minimum(0.75e-3 * r2 / (2 * sigma), 20))])
        variance = windows(x, 3).var(axis=(2, 3))
        self.e = 1 / (1 + variance / variance.mean())

    def distances(self, v):
        return np.array([plain_distance(self.f, each(centre)) for centre in v])

    def objective(self, u, v):
        d = self.distances(v)
        return (self.w * u**self.m * (d + nsum(self.e * (1 - u) ** self.m * d))).sum()


def difcm(x, m=2, sigma=3):
    problem = DifcmProblem(x, m, sigma)
    f, w, e = problem.f, problem.w, problem.e
    v = np.array([mean(part, f) for part in (~problem.region, problem.region)])
    u = member(w * problem.distances(v), m)
    for iteration in range(1, 101):
        before, d = u.copy(), problem.distances(v)
        for row, column in np.ndindex(2, 2):
            a = w * (d + nsum(e * (1 - u) ** m * d))
            b = e * d * nsum(w * u**m)
            u[:, row::2, column::2] = member(a + b[::-1], m)[:, row::2, column::2]
        v = mean((w * u**m + e * (1 - u) ** m * nsum(w * u**m))[:, None], f)
        if iteration > 1 and np.abs(u - before).max() < 1e-3:
            break
    return v[:, 0], u, iteration


TWINS = {
    twin.__name__.replace("_", "-"): twin
    for twin in (fcm, sfcm, ifs_fcm, ncm, ifncm, nfc, difcm, flicm, ifcm, kifcm, pifcm)
}
