"""Get compilation over before the first frame."""

import contextlib
import logging
import os
import subprocess
import sys
from collections.abc import Sequence

import msgspec
import numpy as np
from numpy.typing import DTypeLike

from edgeseg.daemon.child import attach_to_parent
from edgeseg.jit import NotCachedError, cached_only
from edgeseg.pipeline import Pipeline
from edgeseg.records.calibration import Linear
from edgeseg.records.frame import Frame
from edgeseg.records.segmentation import Effort
from edgeseg.settings import Settings
from edgeseg.sources import colour

log = logging.getLogger(__name__)

PIXEL_TYPES = ("uint16", "uint8", "float32")


def load_kernels(settings: Settings, pixel_types: Sequence[str]) -> None:
    """The compiler never gives back the 100 MB that it takes, so it runs in a process of its own."""
    with contextlib.suppress(NotCachedError), cached_only():
        rehearse(settings, pixel_types)
        return
    log.info("Compiling for this processor, once for each method and pixel type")
    command = [sys.executable, "-m", __name__, *pixel_types]
    environment = os.environ | {"PYTHONSAFEPATH": "1"}
    # Whatever the compiler fails to leave in the cache is compiled here, and any error raised here.
    with (
        contextlib.suppress(OSError),
        subprocess.Popen(
            command, stdin=subprocess.PIPE, stderr=subprocess.DEVNULL, env=environment
        ) as compiler,
    ):
        assert compiler.stdin is not None
        compiler.stdin.write(msgspec.json.encode(settings) + b"\n")
        compiler.stdin.flush()
        compiler.wait()
    rehearse(settings, pixel_types)


def rehearse(settings: Settings, pixel_types: Sequence[DTypeLike] = PIXEL_TYPES) -> None:
    """Pan over a post with a hot joint at every effort, which calls each kernel that a flight will."""
    if any(np.dtype(pixel_type) == np.uint8 for pixel_type in pixel_types):
        colour.rehearse()  # Display video may turn from grey to colour in flight.
    rows, columns = np.mgrid[:144, :240]
    scene = np.random.default_rng(0).normal(20, 1, rows.shape) + rows / 20
    scene += 30 * (abs(columns - 110) < 8) + 180 * np.exp(-(np.hypot(columns - 110, rows - 70) ** 2) / 30)
    for pixel_type in pixel_types:
        pipeline = Pipeline(settings)
        for step, effort in enumerate([Effort.FULL, *Effort]):
            view = scene[:, 3 * step : 3 * step + 192].astype(pixel_type)
            pipeline.process(Frame(view, step / 8, calibration=Linear(0.5, 0)), effort)


if __name__ == "__main__":
    rehearse(attach_to_parent(), sys.argv[1:])
