"""One picture from a source."""

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from edgeseg.records.calibration import Calibration
from edgeseg.records.pixels import Pixels, as_pixels
from edgeseg.records.pose import Pose


class Frame(Struct, eq=False):
    """A source never writes to `pixels` again, so any stage may keep them without a copy."""

    pixels: Pixels
    time_s: float = 0.0
    """Capture time on a clock that never jumps: `time.monotonic()` when live, the timeline of a file."""
    time_ns: int = 0
    """Capture time in UTC, for people only: no timer or ordering depends on it. 0 if unknown."""
    calibration: Calibration | None = None
    pose: Pose | None = None
    origin: str = ""
    """The file or camera, free of passwords."""
    still: bool = False
    """A scene of its own, to be judged at once."""
    new_scene: bool = False
    """Nothing carries over from the frame before: another file has begun, or the same one again."""

    def __post_init__(self) -> None:
        self.pixels = as_pixels(self.pixels)

    @property
    def celsius(self) -> NDArray[np.float32] | None:
        return None if self.calibration is None else self.calibration.to_celsius(self.pixels)
