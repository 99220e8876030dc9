"""Frames that arrive as if all were well, yet show nothing of the scene as it is now."""

from collections import deque

import numpy as np

from edgeseg.records.calibration import Calibration
from edgeseg.records.pixels import Pixels
from edgeseg.sources.live.camera import UnusableError
from edgeseg.sources.live.formats import HALF_FILLED, TAIL_BYTES

JUMP_K, JUMP_COUNTS = 3.0, 150.0
JUMP_SHARE = 0.95
NEUTRAL_CHROMA = 128
# Too many for noise to repeat, and fewer than a USB packet holds.
END_VALUES = 128


def sample(pixels: Pixels) -> Pixels:
    """About a thousand pixels from all over the frame."""
    step = max(1, round((pixels.size / 1000) ** 0.5))
    return pixels[::step, ::step]


def reject_half_filled(counts: Pixels) -> None:
    """A new buffer holds zeros. No sensor reads zero, unless gain control squeezes its range into 8 bits."""
    if not counts[-1, -TAIL_BYTES // 2 :].any() and not 0 < counts.max() < 256:
        raise UnusableError(HALF_FILLED)


def reject_grey_picture(counts: Pixels) -> None:
    """Real YUYV, where counts should be, would read as a scene at about 240 °C."""
    if (sample(counts) >> 8 == NEUTRAL_CHROMA).all():
        raise UnusableError("frames that hold a picture in place of temperatures")


class Leftovers:
    """OpenCV passes on a half-filled buffer as a success. It ends as it did when the driver last used it."""

    def __init__(self, buffers: int) -> None:
        self._ends = deque([b""] * buffers, maxlen=buffers)

    def check(self, image: Pixels) -> None:
        end = image.reshape(-1)[-END_VALUES:].tobytes()
        # Buffers are filled in turn. An end that several share is a label, a border or a frozen picture.
        left_over = end == self._ends[0] and self._ends.count(end) == 1
        self._ends.append(end)
        if left_over:
            raise UnusableError(HALF_FILLED)


class Repeats:
    """A sensor's noise rules out an exact repeat: it is padding up to the video's rate, or a freeze."""

    def __init__(self, previous: Pixels | None = None) -> None:
        self.previous = previous

    def check(self, image: Pixels) -> None:
        previous, self.previous = self.previous, image
        if (
            previous is not None
            and np.array_equal(sample(previous), sample(image))
            and np.array_equal(previous, image)
        ):
            raise UnusableError("repeats of one frozen frame")


class Jumps:
    """For 16-bit frames, in which no gain control moves every pixel at once."""

    def __init__(self, settle_s: float) -> None:
        self._settle_s = settle_s
        self._accepted: Pixels | None = None
        self._jumped_at_s: float | None = None

    def check(self, counts: Pixels, calibration: Calibration | None, time_s: float) -> None:
        values = calibration.to_celsius(sample(counts)) if calibration else sample(counts).astype(np.float32)
        if not self._has_jumped(values, JUMP_K if calibration else JUMP_COUNTS):
            self._jumped_at_s = None
        elif self._jumped_at_s is None:
            self._jumped_at_s = time_s
        # A jump that lasts is the scene itself. No more is dropped until the frames have calmed down.
        if self._jumped_at_s is not None and time_s - self._jumped_at_s < self._settle_s:
            raise UnusableError("frames in which every pixel jumped, as around shutter calibration")
        self._accepted = values

    def _has_jumped(self, values: Pixels, limit: float) -> bool:
        if self._accepted is None or self._accepted.shape != values.shape:
            return False
        return bool(np.count_nonzero(np.abs(values - self._accepted) > limit) >= JUMP_SHARE * values.size)
