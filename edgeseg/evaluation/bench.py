"""Time the methods and the whole pipeline on simulated frames, beside the usual recipes."""

import importlib.util
import itertools
import os
import platform
import time
from collections.abc import Callable, Mapping, Sequence
from importlib.metadata import version

import cv2
from msgspec import Struct, structs

from edgeseg.clustering import Segmenter
from edgeseg.evaluation import baselines
from edgeseg.evaluation.output import with_progress
from edgeseg.pipeline import Pipeline
from edgeseg.records.frame import Frame
from edgeseg.records.packing import pack_mask
from edgeseg.settings import Settings
from edgeseg.sources.simulator import Simulator

Work = Callable[[Frame], int | None]
"""Handles one frame, and returns the iterations that it took, if it iterates."""

RECIPE = "OpenCV recipe"
CLIP_FRAMES = 16
ROUNDS = 3
# scikit-fuzzy clusters every pixel, which on a small board takes minutes beyond this size.
SCIKIT_FUZZY_MOST_PIXELS = 640 * 512


class Timing(Struct):
    """Means a frame, in the best round."""

    processor_ms: float
    """Of all threads together."""
    elapsed_ms: float
    iterations: float | None


class Row(Struct):
    name: str
    warm: Timing | None
    """None for what carries nothing from frame to frame."""
    cold: Timing
    share_of_recipe: float
    """Processor time, warm where there is a warm start."""

    def cells(self) -> tuple[str, ...]:
        timings = [timing for timing in (self.warm, self.cold) if timing]
        return (
            self.name,
            f"{self.warm.processor_ms:.2f}" if self.warm else "",
            f"{self.cold.processor_ms:.2f}",
            f"{self.share_of_recipe:.2f}",
            f"{1e3 / timings[0].elapsed_ms:,.1f}",
            " / ".join(f"{timing.iterations:.1f}" for timing in timings if timing.iterations is not None),
        )


def machine() -> dict[str, str]:
    libraries = {name: version(name) for name in ("edgeseg", "numpy", "numba")}
    system = {
        "system": platform.platform(),
        "cores": str(os.cpu_count()),
        "python": platform.python_version(),
    }
    return system | libraries | {"opencv": cv2.__version__}


def measure(
    size: tuple[int, int], segmenters: Mapping[str, Segmenter], settings: Settings, seconds: float
) -> list[Row]:
    """All rows for one frame size. Each figure gets about `seconds`, in rounds that take turns."""
    cv2.setNumThreads(1)
    width, height = size
    simulator = Simulator(settings.simulator, width=width, height=height)
    clip = [simulator.frame(index) for index in range(CLIP_FRAMES)]

    cases: dict[tuple[str, bool], Work] = {
        (RECIPE, False): lambda frame: baselines.recipe(frame.pixels),
        ("bare Otsu", False): lambda frame: baselines.bare_otsu(frame.pixels),
    }
    for warm in (True, False):
        cases["whole pipeline", warm] = _pipeline(settings, warm)
        for name, segmenter in segmenters.items():
            cases[name, warm] = _method(Segmenter(segmenter.settings, warm_start=warm))

    players = {key: _Player(work, clip, settings.simulator.fps) for key, work in cases.items()}
    for player in with_progress(list(players.values()) * ROUNDS, f"{width}x{height}"):
        player.play(seconds / ROUNDS)
    best = {key: min(player.rounds, key=lambda t: t.processor_ms) for key, player in players.items()}
    if width * height <= SCIKIT_FUZZY_MOST_PIXELS and importlib.util.find_spec("skfuzzy"):
        best["scikit-fuzzy", False] = _scikit_fuzzy(clip[0])

    rows = []
    for name in dict.fromkeys(name for name, _ in best):
        steady, cold = best.get((name, True)), best[name, False]
        rows.append(Row(name, steady, cold, (steady or cold).processor_ms / best[RECIPE, False].processor_ms))
    return rows


class _Player:
    """Plays a clip to and fro, so that it never cuts."""

    def __init__(self, work: Work, clip: Sequence[Frame], fps: float) -> None:
        self._work = work
        to_and_fro = itertools.cycle([*clip, *clip[-2:0:-1]])
        self._frames = (structs.replace(frame, time_s=index / fps) for index, frame in enumerate(to_and_fro))
        self.rounds: list[Timing] = []

    def play(self, seconds: float) -> None:
        if not self.rounds:
            # This frame pays for compiling, and for the cold start of a warm run.
            self._work(next(self._frames))
        self.rounds.append(_time(lambda: self._work(next(self._frames)), seconds))


def _time(call: Callable[[], int | None], seconds: float) -> Timing:
    start, processor_start = time.perf_counter(), time.process_time()
    results = [call()]
    while time.perf_counter() - start < seconds:
        results.append(call())
    processor_s, elapsed_s = time.process_time() - processor_start, time.perf_counter() - start
    iterations = None if results[0] is None else sum(filter(None, results)) / len(results)
    return Timing(1e3 * processor_s / len(results), 1e3 * elapsed_s / len(results), iterations)


def _method(segmenter: Segmenter) -> Work:
    return lambda frame: segmenter.segment(frame.pixels).iterations


def _pipeline(settings: Settings, warm: bool) -> Work:
    pipeline = Pipeline(settings)

    def work(frame: Frame) -> None:
        if not warm:
            pipeline.finish()
        pack_mask(pipeline.process(frame).mask)

    return work


def _scikit_fuzzy(frame: Frame) -> Timing:
    from skfuzzy import cmeans

    samples = frame.pixels.reshape(1, -1).astype(float)
    # Its test is on the norm of all memberships' change: this asks for a root mean square of 0.001.
    error = 1e-3 * (3 * samples.size) ** 0.5
    return _time(lambda: int(cmeans(samples, c=3, m=2, error=error, maxiter=100, seed=0)[5]), 0)
