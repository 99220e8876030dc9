"""docs/adaptive.md in plain NumPy, for the cold start of a frame with no missing pixels."""

import numpy as np

BACKGROUND_RIDGE = np.array([0, 0.002, 0.002, 0.01, 0.01, 0.01])
CONTRAST_RIDGE = np.array([0, 0.02, 0.02])


def filtered(image, weights):
    padded, (height, width) = np.pad(image, 1, mode="edge"), image.shape
    return sum(w * padded[i : i + height, j : j + width] for (i, j), w in np.ndenumerate(weights))


def ridge(terms, weights, wanted, penalty, count):
    used = terms[:, :count]
    gram = used.T @ (weights[:, None] * used) + weights.sum() * np.diag(penalty[:count])
    return np.pad(np.linalg.solve(gram, used.T @ (weights * wanted)), (0, 6 - count))


def contrast_at(terms, c, least=1):
    return np.maximum(terms @ c, max(0.4 * c[0], least))


def iterate(terms, values, b, c, count, m):
    contrast = contrast_at(terms, c)
    z = np.clip((values - terms @ b) / contrast, -0.5, 1.5)
    pull, push = np.abs([z, 1 - z]) ** (2 / (m - 1))
    u = pull / (pull + push)
    u = np.where(u > 0.5, 1 - 3 / 7 * (1 - u), 3 / 7 * u)
    b = ridge(terms, (1 - u) ** m, terms @ b + z * contrast, BACKGROUND_RIDGE, count)
    heights = np.clip(values - terms @ b, -0.5 * contrast, 1.5 * contrast)
    return b, ridge(terms, u**m, heights, CONTRAST_RIDGE, 3)


def trial(terms, values, tilted, m):
    b = np.pad([np.sort(values)[values.size // 10]], (0, 5))
    for _ in range(5 if tilted else 0):
        heights = values - terms @ b
        wanted = terms @ b + np.minimum(heights, np.abs(heights).mean())
        b = ridge(terms, np.where(heights > 0, 0.05, 1), wanted, BACKGROUND_RIDGE, 3)
    c = np.pad([np.sort(values - terms @ b)[values.size * 97 // 100]], (0, 5))
    for _ in range(4):
        b, c = iterate(terms, values, b, c, 3, m)
    heights = values - terms @ b
    misfit = np.minimum(np.abs(heights), np.abs(heights - contrast_at(terms, c))).sum()
    return misfit * (1.2 if tilted else 1), b, c


def lift(terms, values, b, c, noise):
    heights = values - terms @ b
    z = heights / contrast_at(terms, c)
    low, middle, high = (np.maximum(0.5 - np.abs(z - at), 0).sum() for at in (0, 0.5, 1))
    far = heights[heights > 2.5 * c[0]] / c[0]
    coldest, median, warmest = np.percentile(values, [2, 50, 98])
    openness = np.clip(((warmest - median) / (median - coldest) - 0.4) / 0.3, 0, 1)
    reason = max(min(100 * far.size / values.size, 1) ** 0.5 * openness, 2 - c[0] / noise)
    evidence = min(middle / max(low, high), 0.9) + 0.4 * min(reason, 1)
    return max((far.sum() + 20) / (far.size + 4), 5, 7 * noise / c[0]) ** np.clip(10 * (evidence - 1), 0, 1)


def adaptive(image, m=2):
    """The mask, the centres and the iterations."""
    image, (height, width) = image.astype(float), image.shape
    y, x = np.meshgrid(*((2 * np.arange(n) + 1) / n - 1 for n in image.shape), indexing="ij")
    everywhere = np.stack([x**0, x, y, x * x - 1 / 3, x * y, y * y - 1 / 3], axis=-1)
    k, plastic = np.arange(4096), 1.324717957244746
    at = ((0.5 + k / plastic**2) % 1 * height).astype(int), ((0.5 + k / plastic) % 1 * width).astype(int)

    noise = np.sort(np.abs(filtered(image, np.outer([1, -2, 1], [1, -2, 1])))[at])[4096 // 3] / (6 * 0.4307)
    pull = filtered(image, np.outer([1, 2, 1], [1, 2, 1]) / 16) - image
    denoised = image + np.clip(pull, -2 * noise, 2 * noise)
    terms, values = everywhere[at], denoised[at]

    trials = [trial(terms[:1024], values[:1024], tilted, m) for tilted in (False, True)]
    _, b, c = min(trials, key=lambda result: result[0])
    iterations, moved = 8, np.inf
    while moved > 0.004 and iterations < 38:
        before = np.array([b, b + c])
        spread = c[0]
        b, c = iterate(terms, values, b, c, 6, m)
        moved = np.sqrt(np.mean((everywhere @ (np.array([b, b + c]) - before).T) ** 2)) / spread
        iterations += 1

    c[0] *= lift(terms, values, b, c, noise)
    seen = denoised if 2 * noise >= 0.05 * c[0] else image
    mask = seen > everywhere @ b + contrast_at(everywhere, c, max(2 * noise, 1)) / 2
    return mask, (b[0], b[0] + c[0]), iterations
