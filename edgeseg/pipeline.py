"""One frame in, one result out. Owns no socket, thread, file or clock."""

from typing import Any

from numpy.typing import ArrayLike

from edgeseg.clustering import Segmenter
from edgeseg.findings import Inspector
from edgeseg.records.finding import Alert
from edgeseg.records.frame import Frame
from edgeseg.records.pixels import as_pixels
from edgeseg.records.result import Result
from edgeseg.records.segmentation import Effort
from edgeseg.settings import Settings
from edgeseg.telemetry import Locator

BARE_ARRAY_FPS = 30


class Pipeline:
    """Segments each frame, and finds, follows, grades and places its faults.

    Keywords change clustering settings: `Pipeline(method="fcm", clusters=3)`.
    """

    def __init__(self, settings: Settings | None = None, **clustering: Any) -> None:
        settings = settings or Settings()
        self._segmenter = Segmenter(settings.clustering, **clustering)
        self._inspector = Inspector(settings.findings)
        self._locator = Locator(settings.telemetry)
        self._time_s = 0.0

    def process(self, frame: Frame | ArrayLike, effort: Effort = Effort.FULL) -> Result:
        """A bare array counts as an uncalibrated frame of a video at 30 frames a second."""
        if not isinstance(frame, Frame):
            frame = Frame(as_pixels(frame), self._time_s + 1 / BARE_ARRAY_FPS)
        self._time_s = frame.time_s
        closed = self.finish() if frame.new_scene or frame.still else []

        hotspots, alerts = self._inspector.inspect(frame)
        alerts = self._locator.place(frame, hotspots, alerts)
        segmentation = self._segmenter.segment(frame.pixels, effort)

        return Result(segmentation, hotspots, closed + alerts)

    def check(self, frame: Frame) -> None:
        """Refuse settings that such a frame cannot honour. Unlike `process`, this needs no kernel."""
        self._inspector.check(frame)

    def finish(self) -> list[Alert]:
        """End the scene: close its open findings, and start the next frame cold."""
        self._segmenter.reset()
        return self._locator.place(None, [], self._inspector.finish())
