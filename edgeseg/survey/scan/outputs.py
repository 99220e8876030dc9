"""Masks and overlays as files."""

from pathlib import Path

import cv2
import numpy as np

from edgeseg import pictures
from edgeseg.errors import EdgesegError
from edgeseg.records.finding import Hotspot
from edgeseg.records.frame import Frame
from edgeseg.records.pixels import Mask
from edgeseg.records.result import Result
from edgeseg.sources.ffmpeg import silence

SLIDE_SHOW_FPS = 1.0
# Following each frame's own range at once would make the video flicker.
RANGE_INERTIA = 0.9


def write_mask(path: Path, mask: Mask) -> None:
    """A 1-bit PNG, which opens as 0 and 255."""
    _write(path, cv2.imencode(".png", mask.view(np.uint8), (cv2.IMWRITE_PNG_BILEVEL, 1))[1].tobytes())


class Overlay:
    """False colour with the mask tinted and hot spots boxed: a JPEG of a single picture, or else an MP4."""

    def __init__(self, stem: Path, fps: float | None, spool: Path) -> None:
        self._stem, self._fps = stem, round(fps or SLIDE_SHOW_FPS, 2)
        # Half an MP4 does not play, and OpenCV crashes on a name that is not UTF-8.
        self._draft = spool / "overlay.mp4"
        self._frames = 0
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
        _caption(picture, result.hotspots)
        if alone:
            _write(Path(f"{self._stem}.jpg"), pictures.to_jpeg(picture))
        else:
            self._open_video(picture).write(cv2.resize(picture, self._size))
            self._frames += 1

    def close(self) -> None:
        if self._video is None:
            return
        self._video.release()
        # OpenCV reports no failed write, even on a full disk.
        if cv2.VideoCapture(str(self._draft)).get(cv2.CAP_PROP_FRAME_COUNT) != self._frames:
            raise EdgesegError("its overlay video could not be written")
        self._stem.parent.mkdir(parents=True, exist_ok=True)
        self._draft.replace(f"{self._stem}.mp4")

    def _open_video(self, first: pictures.Picture) -> cv2.VideoWriter:
        if self._video is None:
            silence()
            height, width = first.shape[:2]
            self._size = width + width % 2, height + height % 2
            self._video = cv2.VideoWriter(
                str(self._draft), cv2.VideoWriter.fourcc(*"mp4v"), self._fps, self._size
            )
        return self._video


def _caption(picture: pictures.Picture, hotspots: list[Hotspot]) -> None:
    """Each finding's number, as in the report, and its temperature. The hottest lies on top."""
    font = cv2.FONT_HERSHEY_SIMPLEX
    for spot in sorted(hotspots, key=lambda spot: spot.grade.peak_c if spot.grade else spot.score):
        if spot.finding is None:
            continue
        text = f"#{spot.finding}"
        if grade := spot.grade:
            text += f" {'>' * grade.at_least}{grade.peak_c:.1f} C"
        width = cv2.getTextSize(text, font, 0.4, 1)[0][0]
        left, top, _, bottom = spot.box
        x, y = max(min(left - 7, picture.shape[1] - width - 2), 2), top - 13 if top > 24 else bottom + 20
        cv2.rectangle(picture, (x - 2, y - 11), (x + width + 1, y + 3), (0, 0, 0), cv2.FILLED)
        cv2.putText(picture, text, (x, y), font, 0.4, pictures.SPOT_COLOUR, 1, cv2.LINE_AA)


def _write(path: Path, data: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data)
