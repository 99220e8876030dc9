"""What the simulated cameras see, and a reader for them."""

import itertools
from types import SimpleNamespace

import numpy as np

import edgeseg
from edgeseg.errors import EdgesegError
from edgeseg.settings import Settings

LEPTON, BOSON, INFIRAY, UNKNOWN = "1e4e:0100", "09cb:4007", "0bda:5830", "abcd:1234"
LEPTON_MODES = ["UYVY 160x120", "Y16 160x120", "Y16 160x122"]
COLD_C, BODY_C, HOT_C = -10, 37, 120


def take(address, count=10_000, **settings):
    """Up to `count` frames, and how the source fared."""
    seen = SimpleNamespace(frames=[], error=None, name="", notice="")
    try:
        with edgeseg.open_source(address, Settings().updated(**settings)) as source:
            seen.name = source.name
            for frame in itertools.islice(source, count):
                seen.frames.append(frame)
                seen.notice = source.notice
    except EdgesegError as error:
        seen.error = error
    return seen


def celsius(index=0, height=120, width=160):
    """A cold and a warm patch, and a hot spot at (100, 30), with the noise of frame `index`."""
    scene = np.random.default_rng(index).normal(15, 0.05, (height, width))
    scene[5:9, 5:9], scene[50:58, 20:70], scene[30, min(100, width - 1)] = COLD_C, BODY_C, HOT_C
    return scene


def counts(scene, gain=0.01):
    return np.rint((scene + 273.15) / gain).astype("<u2")


def with_footer(image, status=0x830, tlinear=1, fine=1):
    footer = np.zeros((2 if image.shape[1] == 160 else 3, image.shape[1]), "<u2")
    footer.reshape(-1)[[3, 24, 208, 209]] = status, 30_000, tlinear, fine
    return np.vstack([image, footer])


def lepton_frame(index):
    return with_footer(counts(celsius(index)))


def infiray_frame(image):
    return np.vstack([np.full_like(image, 0x8040), image])


def playing(*steps):
    return lambda *_: steps


def endless(frame):
    return lambda *_: map(frame, itertools.count())


def assert_temperatures(frame, tolerance=0.02):
    measured = frame.celsius[6, 6], frame.celsius[52, 30], frame.celsius.max()
    assert np.allclose(measured, (COLD_C, BODY_C, HOT_C), atol=tolerance), measured
