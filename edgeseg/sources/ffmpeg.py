"""Video through OpenCV's FFmpeg back end, at its full depth or not at all."""

import io
import os
from collections.abc import Sequence
from typing import Any

import cv2
from numpy.typing import NDArray

from edgeseg.errors import SourceError
from edgeseg.records.pixels import check_size

# FFmpeg's tags for pixel formats.
GREY_16 = b"Y1\x00\x10"
GREY_8 = b"Y800"
PLANAR_FAMILIES = (b"Y1", b"Y2", b"Y3", b"Y4", b"G3", b"G4")
DEEP_PACKED = (b"RGB0", b"BGR0", b"RBA@", b"BRA@", b"P010", b"P016")
# An AVI cannot label uncompressed 16-bit grey, so FFmpeg takes it for one of these colour formats.
MISLABELLED = (b"RGB\x0f", b"RGB\x10")
UNTAGGED = b"\xff\xff\xff\xff"


def silence() -> None:
    """Keep the libraries' own messages off stderr, unless the user has set their variables."""
    os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")
    if "OPENCV_LOG_LEVEL" not in os.environ:
        getattr(cv2.utils, "logging", cv2).setLogLevel(0)  # The function moved after OpenCV 4.12.


class Video:
    """A file or stream. `options` are pairs of OpenCV property and value, such as time-outs.

    OpenCV keeps the depth of 16-bit little-endian grey only. Other deep formats are refused, unless `display`
    says that the video is a picture for people, of which 8 bits are enough.
    """

    def __init__(self, target: str | io.BytesIO, options: Sequence[int] = (), display: bool = False) -> None:
        silence()
        self._capture = cv2.VideoCapture(target, cv2.CAP_FFMPEG, list(options))  # type: ignore[arg-type]
        self.opened = self._capture.isOpened()
        rate = self._capture.get(cv2.CAP_PROP_FPS)
        self.fps = rate if 0 < rate <= 1000 else None
        self.count = max(0, int(self._capture.get(cv2.CAP_PROP_FRAME_COUNT))) or None
        width, height = (
            int(self._capture.get(side)) for side in (cv2.CAP_PROP_FRAME_WIDTH, cv2.CAP_PROP_FRAME_HEIGHT)
        )
        if not self.opened or width < 1:
            self.opened = False
            return
        check_size(width, height)
        tag = (int(self._capture.get(cv2.CAP_PROP_CODEC_PIXEL_FORMAT)) & 0xFFFFFFFF).to_bytes(4, "little")
        if tag in (GREY_16, GREY_8):
            self._capture.set(cv2.CAP_PROP_CONVERT_RGB, 0)
        elif _may_be_deep(tag) and not display:
            self.close()
            raise SourceError(
                "this video's pixel format would be cut to 8 bits or misread. Convert counts with "
                f"`{_conversion(tag)}`; for display video, name its palette"
            )

    def read(self) -> NDArray[Any] | None:
        """The next picture, grey or blue-green-red, in an array of its own."""
        success, image = self._capture.read()
        return image if success else None

    @property
    def time_s(self) -> float:
        """Of the picture just read."""
        return self._capture.get(cv2.CAP_PROP_POS_MSEC) / 1000

    def close(self) -> None:
        self._capture.release()


def _may_be_deep(tag: bytes) -> bool:
    return _planar_bits(tag) > 8 or tag in (*DEEP_PACKED, *MISLABELLED, UNTAGGED) or tag[::-1] in DEEP_PACKED


def _planar_bits(tag: bytes) -> int:
    """0 for any other layout. A big-endian format has its little-endian twin's tag, backwards."""
    return next((way[3] for way in (tag, tag[::-1]) if way[:2] in PLANAR_FAMILIES and way[3] <= 32), 0)


def _conversion(tag: bytes) -> str:
    """FFmpeg stretches shallower counts over 16 bits, which would falsify their scale unless undone."""
    bits = _planar_bits(tag)
    shrink = f",lut=y=val/{1 << (16 - bits)}" if 8 < bits < 16 else ""
    return f"ffmpeg -i IN -vf setrange=full,format=gray16le{shrink} -c:v ffv1 OUT.mkv"
