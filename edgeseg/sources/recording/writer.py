"""Write one segment."""

import errno
import os
import time
import zlib
from pathlib import Path

import cv2
import msgspec

from edgeseg.records.frame import Frame
from edgeseg.sources.ffmpeg import silence
from edgeseg.sources.recording.segment import (
    INDEX,
    MAX_FRAMES,
    VERSION,
    VIDEO,
    Entry,
    Header,
    to_picture,
)

SEGMENT_S = 5.0
# For video players only: the true times are in the index.
NOMINAL_FPS = 25


class SegmentWriter:
    """Every method raises OSError if the disk refuses."""

    def __init__(self, stem: Path, first: Frame) -> None:
        self.deadline_s = time.monotonic() + SEGMENT_S
        self._header, self._first_s, self._count = _header_for(first), first.time_s, 0
        self._video_path, self._index_path = stem.with_suffix(VIDEO), stem.with_suffix(INDEX)
        self._index_path.write_bytes(msgspec.json.encode(self._header) + b"\n")
        picture = to_picture(first.pixels)
        depth = cv2.CV_8U if picture.itemsize == 1 else cv2.CV_16U
        silence()
        self._video = cv2.VideoWriter(
            str(self._video_path.absolute()),
            cv2.CAP_FFMPEG,
            cv2.VideoWriter.fourcc(*"FFV1"),
            NOMINAL_FPS,
            picture.shape[::-1],
            [cv2.VIDEOWRITER_PROP_DEPTH, depth, cv2.VIDEOWRITER_PROP_IS_COLOR, 0],
        )
        if not self._video.isOpened():
            self._index_path.unlink()
            raise OSError(errno.EIO, "the video file cannot be started")

    def takes(self, frame: Frame) -> bool:
        return (
            self._count < MAX_FRAMES
            and frame.time_s - self._first_s < SEGMENT_S
            and time.monotonic() < self.deadline_s
            and _header_for(frame) == self._header
        )

    def write(self, frame: Frame) -> None:
        entry = Entry(
            float(frame.time_s),
            int(frame.time_ns),
            zlib.crc32(frame.pixels.data),
            frame.calibration,
            frame.pose,
            frame.origin.encode(errors="replace").decode(),
            frame.still,
            frame.new_scene,
        )
        with self._index_path.open("ab") as index:
            index.write(msgspec.json.encode(entry, enc_hook=float) + b"\n")
        self._video.write(to_picture(frame.pixels))
        self._count += 1

    def close(self) -> None:
        """Once this returns, the segment survives a power cut."""
        self._video.release()
        for path in (self._video_path, self._index_path, self._index_path.parent):
            _sync(path)
        # OpenCV keeps write errors to itself.
        if _count_packets(self._video_path) < self._count:
            raise OSError(errno.EIO, f"{self._video_path.name} was cut short")


def _header_for(frame: Frame) -> Header:
    height, width = frame.pixels.shape
    return Header(VERSION, width, height, frame.pixels.dtype.name)  # type: ignore[arg-type]


def _sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def _count_packets(path: Path) -> int:
    undecoded = cv2.VideoCapture(str(path.absolute()), cv2.CAP_FFMPEG, [cv2.CAP_PROP_FORMAT, -1])
    return sum(1 for _ in iter(undecoded.grab, False))
