"""A raw frame and its mask, packed without loss. Findings that are seen best in one frame share one view."""

import hashlib
from typing import Literal

import msgspec
import numpy as np

from edgeseg.records.calibration import Calibration
from edgeseg.records.frame import Frame
from edgeseg.records.packing import MalformedError, deflate, inflate, pack, pack_mask, unpack_mask
from edgeseg.records.pixels import MAX_PIXELS, Mask, check_size
from edgeseg.records.pose import Pose

MAX_VIEW_BYTES = 5 * MAX_PIXELS

_Meaning = tuple[Calibration | None, Pose | None]


class _View(msgspec.Struct, kw_only=True):
    width: int
    height: int
    dtype: Literal["uint8", "uint16", "float32"]
    pixels: bytes
    bits: bytes
    time_s: float
    time_ns: int
    calibration: Calibration | None
    pose: Pose | None
    origin: str
    still: bool


def view_id(frame: Frame, mask: Mask) -> str:
    """A digest of the content, so that every copy of a view has the same name."""
    digest = hashlib.sha256(frame.pixels.data)
    digest.update(np.packbits(mask).data)
    # By way of their types, so that a gain of 1 is the 1.0 that a copy reads.
    meaning = msgspec.msgpack.decode(pack((frame.calibration, frame.pose)), type=_Meaning)
    digest.update(pack((mask.shape, int(frame.time_ns), float(frame.time_s), frame.origin, meaning)))
    return digest.hexdigest()[:16]


def pack_view(frame: Frame, mask: Mask) -> bytes:
    # Steps between neighbours are small, and their bytes pack best plane by plane.
    size = frame.pixels.itemsize
    values = frame.pixels.reshape(-1).view(f"<u{size}")
    steps = values.copy()
    steps[1:] -= values[:-1]
    planes = steps.view(np.uint8).reshape(-1, size).T
    pixels = deflate(*(plane.tobytes() for plane in planes))
    height, width = frame.pixels.shape
    return pack(
        _View(
            width=width,
            height=height,
            dtype=frame.pixels.dtype.name,  # type: ignore[arg-type]
            pixels=pixels,
            bits=pack_mask(mask),
            time_s=frame.time_s,
            time_ns=frame.time_ns,
            calibration=frame.calibration,
            pose=frame.pose,
            origin=frame.origin,
            still=frame.still,
        )
    )


def unpack_view(data: bytes) -> tuple[Frame, Mask]:
    try:
        view = msgspec.msgpack.decode(data, type=_View)
        check_size(view.width, view.height)
    except (ValueError, RecursionError) as error:
        raise MalformedError(f"damaged evidence: {error}") from None
    size = np.dtype(view.dtype).itemsize
    planes = np.frombuffer(inflate(view.pixels, view.width * view.height * size), np.uint8)
    steps = np.stack(list(planes.reshape(size, -1)), axis=1).view(f"<u{size}")
    pixels = np.cumsum(steps, dtype=steps.dtype).view(view.dtype).reshape(view.height, view.width)
    frame = Frame(pixels, view.time_s, view.time_ns, view.calibration, view.pose, view.origin, view.still)
    return frame, unpack_mask(view.bits, view.width, view.height)
