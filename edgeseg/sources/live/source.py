"""A camera or a stream as a source."""

import time
from collections.abc import Generator
from contextlib import closing
from pathlib import Path

from edgeseg.errors import SourceDownError, SourceError
from edgeseg.records.frame import Frame
from edgeseg.settings import Settings
from edgeseg.sources.live.addresses import FIND_CAMERA, is_device_number, is_gstreamer, is_url
from edgeseg.sources.live.camera import Camera, UnusableError
from edgeseg.sources.live.readout import Readout
from edgeseg.sources.live.stream import StreamCamera
from edgeseg.sources.live.usb import find_camera
from edgeseg.sources.live.v4l2 import V4l2Camera
from edgeseg.sources.source import Source

EXPLAIN_SILENCE_AFTER_S = 1.0
NOTICE_SHOWN_S = 5.0


def open_live(address: str, settings: Settings) -> Source:
    """The source raises SourceDownError when the camera fails: opening it again is the caller's job.

    It states no frame rate, because cameras claim 30 or 60 while they deliver 9.
    """
    camera = _connect(address.strip(), settings)
    warned_s = 0.0

    def warn(text: str) -> None:
        nonlocal warned_s
        warned_s = time.monotonic()
        source.warn(text)

    def frames() -> Generator[Frame, None, None]:
        with closing(camera):
            while True:
                frame = _next_usable(camera, readout, source, settings.camera.timeout_s)
                if time.monotonic() - warned_s > NOTICE_SHOWN_S:
                    source.notice = ""
                frame.origin = camera.name
                yield frame

    readout = Readout(camera.model, settings, warn)
    source = Source(camera.name, "live", frames())
    return source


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


def _next_usable(camera: Camera, readout: Readout, source: Source, timeout_s: int) -> Frame:
    asked_s = time.monotonic()
    while True:
        try:
            return readout.frame(*camera.read())
        except UnusableError as kind:
            silent_s = time.monotonic() - asked_s
            if silent_s > timeout_s:
                raise SourceDownError(f"{camera.name}: for {timeout_s} s, nothing but {kind}") from None
            if silent_s > EXPLAIN_SILENCE_AFTER_S:
                source.notice = f"dropping {kind}"
