"""USB and other V4L2 cameras."""

import os
import time
from pathlib import Path

import cv2

from edgeseg.errors import EdgesegError, SourceDownError, SourceError
from edgeseg.records.pixels import Pixels
from edgeseg.settings.camera import CameraSettings
from edgeseg.sources.ffmpeg import silence
from edgeseg.sources.live.camera import STALE_S, UnusableError
from edgeseg.sources.live.formats import decode
from edgeseg.sources.live.models import Mode, choose_model, cropped
from edgeseg.sources.live.screening import Leftovers
from edgeseg.sources.live.usb import usb_id


class V4l2Camera:
    def __init__(self, device: Path, settings: CameraSettings) -> None:
        self.model = choose_model(settings, usb_id(device))
        self._device, self._timeout_s = device, settings.timeout_s
        self._opened_s = time.monotonic()
        if not device.exists():
            raise SourceDownError(f"{device}: no such camera; is it plugged in?")
        if not os.access(device, os.R_OK | os.W_OK):
            raise SourceDownError(f"{device}: permission denied; add this user to the group video")
        silence()
        # OpenCV takes this time-out in no other way, and only once in the life of a process.
        os.environ["OPENCV_VIDEOIO_V4L_SELECT_TIMEOUT"] = str(settings.timeout_s)
        self._capture = cv2.VideoCapture(str(device), cv2.CAP_V4L2)
        try:
            if not self._capture.isOpened():
                raise SourceDownError(f"{device}: gives no video; is another program using it?")
            self._format, self._mode = self._negotiate()
            self._footer_rows = cropped(self.model.mode_for(self._mode), settings).bottom
        except EdgesegError:
            self.close()
            raise
        self._leftovers = Leftovers(max(int(self._capture.get(cv2.CAP_PROP_BUFFERSIZE)), 2))
        self.name = f"{device} ({self.model.title}, {self._format} {self._mode})"

    def read(self) -> tuple[Pixels, float]:
        asked_s = time.monotonic()
        delivered, buffer = self._capture.read()
        now_s = time.monotonic()
        if not delivered:
            waited = now_s - asked_s > 0.9
            cause = f"no frame for {now_s - asked_s:.0f} s" if waited else "unplugged, or no longer answering"
            raise SourceDownError(f"{self._device}: {cause}")
        # The driver stamps each buffer, as a rule from the same clock as ours.
        stamp_s = self._capture.get(cv2.CAP_PROP_POS_MSEC) / 1e3
        taken_s = stamp_s if self._opened_s <= stamp_s <= now_s else now_s
        if self._format != "MJPG":
            data = buffer.reshape(-1)
            self._leftovers.check(
                data[: data.size * (self._mode.height - self._footer_rows) // self._mode.height]
            )
        if now_s - taken_s > STALE_S:
            raise UnusableError("frames that waited too long in the driver")
        return decode(buffer, self._format, self._mode, self.model.packed_counts), taken_s

    def close(self) -> None:
        self._capture.release()

    def _negotiate(self) -> tuple[str, Mode]:
        """Ask, then read back: `set` reports success for formats and sizes that the camera lacks."""
        wanted, modes = self.model.format, self.model.modes
        self._capture.set(cv2.CAP_PROP_FOURCC, cv2.VideoWriter.fourcc(*(wanted or "Y16").ljust(4)))
        self._capture.set(cv2.CAP_PROP_CONVERT_RGB, 0)
        for mode in modes:
            self._capture.set(cv2.CAP_PROP_FRAME_WIDTH, mode.width)
            self._capture.set(cv2.CAP_PROP_FRAME_HEIGHT, mode.height)
            if mode.has_size(self._negotiated()[1]):
                break
        format_, size = self._negotiated()
        if wanted not in (None, format_) or (modes and not any(map(size.has_size, modes))):
            asked = f"{wanted or ''} {' or '.join(map(str, modes))}".strip()
            raise SourceError(
                f"{self._device}: asked for {asked} ({self.model.title}), "
                f"but the camera gives {format_} {size}; "
                "name its model, or describe it in the camera settings"
            )
        return format_, size

    def _negotiated(self) -> tuple[str, Mode]:
        code, width, height = (
            int(self._capture.get(key))
            for key in (cv2.CAP_PROP_FOURCC, cv2.CAP_PROP_FRAME_WIDTH, cv2.CAP_PROP_FRAME_HEIGHT)
        )
        if width <= 0 or not self._capture.isOpened():
            raise SourceDownError(f"{self._device}: went away while it was being set up")
        return (code % 2**32).to_bytes(4, "little").decode("latin-1").strip(), Mode(width, height)
