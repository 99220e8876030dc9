"""The stored form of a segment: FFV1 video in Matroska, and beside it an index with a JSON line per frame."""

from typing import Annotated, Literal

import numpy as np
from msgspec import Meta, Struct

from edgeseg.records.calibration import Calibration
from edgeseg.records.pixels import Pixels
from edgeseg.records.pose import Pose

VERSION = 1
VIDEO, INDEX = ".mkv", ".jsonl"
SIGNATURE = b'{"format":"edgeseg-recording"'
MAX_FRAMES = 1000


class Versioned(Struct, frozen=True, tag_field="format", tag="edgeseg-recording"):
    """The part of the header that no release may change."""

    version: int


class Header(Versioned, frozen=True):
    """The first line of the index."""

    width: Annotated[int, Meta(ge=1)]
    height: Annotated[int, Meta(ge=1)]
    pixel_type: Literal["uint8", "uint16", "float32"]


class Entry(Struct, frozen=True, omit_defaults=True):
    """All of a frame but its pixels."""

    time_s: float
    time_ns: int
    crc32: int
    """Of the pixels, because a decoder hides damage by showing the frame before."""
    calibration: Calibration | None = None
    pose: Pose | None = None
    origin: str = ""
    still: bool = False
    new_scene: bool = False


def to_picture(pixels: Pixels) -> Pixels:
    """Pixels as video can hold them: floats as two 16-bit planes, upper half first, and both sides even."""
    if pixels.dtype == np.float32:
        halves = pixels.view(np.uint16)
        pixels = np.vstack([halves[:, 1::2], halves[:, ::2]])
    height, width = pixels.shape
    return np.pad(pixels, ((0, height % 2), (0, width % 2)), "edge") if height % 2 or width % 2 else pixels


def from_picture(picture: Pixels, header: Header) -> Pixels:
    height, width = header.height, header.width
    if header.pixel_type != "float32":
        return np.ascontiguousarray(picture[:height, :width])
    upper, lower = np.split(picture[: 2 * height, :width].astype(np.uint32), 2)
    return np.asarray(upper << 16 | lower).view(np.float32)
