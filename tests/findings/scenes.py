"""Scenes in Celsius, and a camera to point at them."""

import cv2
import numpy as np

from edgeseg.findings import Inspector
from edgeseg.records.calibration import Linear
from edgeseg.records.frame import Frame
from edgeseg.settings.findings import FindingsSettings

CENTIKELVIN = Linear(0.01)
WIDTH, HEIGHT = 320, 256
SKY_C, STEEL_C = -15.0, 20.0
ARM_Y = 100
PHASES = ((60, 150), (160, 150), (260, 150))


def gantry(width=WIDTH):
    """A steel beam on unevenly spaced posts, against a cold sky."""
    scene = np.full((HEIGHT, width), SKY_C, np.float32)
    scene[ARM_Y - 7 : ARM_Y + 8] = STEEL_C
    random, x = np.random.default_rng(1), 100
    while x < width:
        scene[random.integers(20, 80) :, x : x + random.integers(10, 24)] = STEEL_C
        x += random.integers(90, 130)
    return scene


def three_phases(*clamps_c):
    """A clamp under the beam on each phase."""
    scene = gantry()
    for (x, y), celsius in zip(PHASES, clamps_c, strict=True):
        scene[ARM_Y:, x] = STEEL_C
        scene[y - 7 : y + 8, x - 4 : x + 5] = celsius
    return blurred(scene)


def ground(mean_c):
    texture = cv2.GaussianBlur(np.random.default_rng(3).standard_normal((256, 320), np.float32), (0, 0), 3)
    return mean_c + 2 * texture / texture.std()


def blurred(scene):
    return cv2.GaussianBlur(scene, (5, 5), 0.7)


def heated(scene, x, y, rise_k, radius_px=3.0):
    rows, columns = np.ogrid[: scene.shape[0], : scene.shape[1]]
    return scene + np.float32(rise_k * np.exp(-((columns - x) ** 2 + (rows - y) ** 2) / (2 * radius_px**2)))


def shot(celsius, time_s=0.0, calibration=CENTIKELVIN, still=False):
    """Frames with the same time have the same noise."""
    noise = np.random.default_rng(round(time_s * 1000)).standard_normal(celsius.shape, np.float32) * 0.05
    counts = np.clip(np.rint((celsius + noise + 273.15) * 100), 0, 65535).astype(np.uint16)
    return Frame(counts, time_s, calibration=calibration, still=still)


def pan(scene, lefts, fps=30, **options):
    return [shot(scene[:, round(x) : round(x) + WIDTH], i / fps, **options) for i, x in enumerate(lefts)]


def inspector(**settings):
    return Inspector(FindingsSettings().updated(**settings))


def spots(celsius, calibration=CENTIKELVIN, **settings):
    """The hot spots of a still."""
    return inspector(**settings).inspect(shot(celsius, calibration=calibration, still=True))[0]


def watch(frames, **settings):
    """Each alert with its frame's time. The findings left open at the end are not closed."""
    watcher = inspector(**settings)
    return [(frame.time_s, alert) for frame in frames for alert in watcher.inspect(frame)[1]]


def events(frames, **settings):
    return [alert.event for _, alert in watch(frames, **settings)]


def places(hotspots):
    return sorted((spot.x, spot.y) for spot in hotspots)


def near(hotspots, *wanted, slack_px=2):
    found = places(hotspots)
    return len(found) == len(wanted) and np.allclose(found, sorted(wanted), atol=slack_px)
