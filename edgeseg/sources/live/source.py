"""A camera or a stream as a source."""

import time
from collections.abc import Generator
from contextlib import closing
from pathlib import Path

from edgeseg.errors import SourceDownError, SourceError
from edgeseg.records.frame import Frame
from edgeseg.records.pixels import Pixels
from edgeseg.settings import Settings
from edgeseg.sources.live.addresses import FIND_CAMERA, is_device_number, is_gstreamer, is_url
from edgeseg.sources.live.camera import Camera, UnusableError
from edgeseg.sources.live.readout import Readout
from edgeseg.sources.live.screening import Repeats
from edgeseg.sources.live.stream import StreamCamera
from edgeseg.sources.live.usb import find_camera
from edgeseg.sources.live.v4l2 import V4l2Camera
from edgeseg.sources.source import Source

EXPLAIN_SILENCE_AFTER_S = 1.0
NOTICE_SHOWN_S = 5.0

# The last picture of each camera that was given up on: reopening a frozen one must not make its picture new.
_last_pictures: dict[str, Pixels | None] = {}


def open_live(address: str, settings: Settings) -> Source:
    """The source raises SourceDownError when the camera fails: opening it again is the caller's job."""
    camera = _connect(address.strip(), settings)
    try:
        return LiveSource(camera, settings)
    except BaseException:
        camera.close()
        raise


def _connect(address: str, settings: Settings) -> Camera:
    if is_url(address):
        return StreamCamera(address, settings)
    if is_gstreamer(address):
        raise SourceError(
            "this is a GStreamer pipeline, and OpenCV's wheels are built without GStreamer: "
            "give the device or the stream's URL"
        )
    if address.lower() == FIND_CAMERA:
        return V4l2Camera(find_camera(settings.camera), settings.camera)
    return V4l2Camera(Path(f"/dev/video{address}" if is_device_number(address) else address), settings.camera)


class LiveSource(Source):
    """It states no frame rate, because cameras claim 30 or 60 while they deliver 9."""

    def __init__(self, camera: Camera, settings: Settings) -> None:
        super().__init__(camera.name, "live", self._frames())
        self._camera, self._timeout_s = camera, settings.camera.timeout_s
        self._repeats = Repeats(_last_pictures.get(camera.name))
        self._readout = Readout(camera.model, settings, self._repeats, self._warn_for_a_while)
        self._warned_s = 0.0

    def close(self) -> None:
        super().close()
        self._camera.close()  # A generator that never started has released nothing.

    def _frames(self) -> Generator[Frame, None, None]:
        with closing(self._camera):
            while True:
                frame = self._next_usable()
                if time.monotonic() - self._warned_s > NOTICE_SHOWN_S:
                    self.notice = ""
                frame.origin = self.name
                yield frame

    def _next_usable(self) -> Frame:
        asked_s = time.monotonic()
        while True:
            try:
                return self._readout.frame(*self._camera.read())
            except UnusableError as kind:
                silent_s = time.monotonic() - asked_s
                if silent_s > self._timeout_s:
                    _last_pictures[self.name] = self._repeats.previous
                    raise SourceDownError(
                        f"{self.name}: for {self._timeout_s} s, nothing but {kind}"
                    ) from None
                if silent_s > EXPLAIN_SILENCE_AFTER_S:
                    self.notice = f"dropping {kind}"

    def _warn_for_a_while(self, text: str) -> None:
        self._warned_s = time.monotonic()
        self.warn(text)
