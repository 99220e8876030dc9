"""Masks and overlays as files."""

from pathlib import Path

import cv2
import numpy as np

from edgeseg import pictures
from edgeseg.errors import EdgesegError
from edgeseg.records.frame import Frame
from edgeseg.records.pixels import Mask
from edgeseg.records.result import Result

SLIDE_SHOW_FPS = 1.0
# Following each frame's own range at once would make the video flicker.
RANGE_INERTIA = 0.9


def write_mask(path: Path, mask: Mask) -> None:
    """A 1-bit PNG, which opens as 0 and 255."""
    _write(path, cv2.imencode(".png", mask.view(np.uint8), (cv2.IMWRITE_PNG_BILEVEL, 1))[1].tobytes())


class Overlay:
    """False colour with the mask tinted and hot spots boxed: a JPEG of a single picture, or else an MP4."""

    def __init__(self, stem: Path, fps: float | None) -> None:
        self._stem, self._fps = stem, fps or SLIDE_SHOW_FPS
        self._video: cv2.VideoWriter | None = None
        self._size = (0, 0)
        self._range: np.ndarray | None = None

    def add(self, frame: Frame, result: Result, alone: bool) -> None:
        levels = np.array(pictures.display_range(frame.pixels))
        if self._range is not None and not (frame.new_scene or frame.still):
            levels += RANGE_INERTIA * (self._range - levels)
        self._range = levels
        picture = pictures.to_colour(pictures.to_grey(frame.pixels, *levels))
        pictures.tint(picture, result.mask)
        pictures.mark(picture, result.hotspots)
        if alone:
            _write(Path(f"{self._stem}.jpg"), pictures.to_jpeg(picture))
        else:
            self._open_video(picture).write(cv2.resize(picture, self._size))

    def close(self) -> None:
        if self._video is not None:
            self._video.release()

    def _open_video(self, first: pictures.Picture) -> cv2.VideoWriter:
        if self._video is None:
            path = Path(f"{self._stem}.mp4")
            path.parent.mkdir(parents=True, exist_ok=True)
            height, width = first.shape[:2]
            self._size = width + width % 2, height + height % 2
            self._video = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*"mp4v"), self._fps, self._size)
            if not self._video.isOpened():
                raise EdgesegError(f"cannot write the overlay {path}")
        return self._video


def _write(path: Path, data: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data)
