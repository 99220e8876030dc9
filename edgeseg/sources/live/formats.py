"""The bytes of a V4L2 buffer as a picture."""

import cv2
import numpy as np

from edgeseg.errors import SourceError
from edgeseg.records.pixels import Pixels
from edgeseg.sources.live.camera import UnusableError
from edgeseg.sources.live.models import Mode

# Bytes per pixel, and OpenCV's conversion to blue-green-red.
LAYOUTS: dict[str, tuple[float, int | None]] = {
    "Y16": (2, None),
    "GREY": (1, None),
    "YUYV": (2, cv2.COLOR_YUV2BGR_YUYV),
    "UYVY": (2, cv2.COLOR_YUV2BGR_UYVY),
    "YU12": (1.5, cv2.COLOR_YUV2BGR_I420),
    "YV12": (1.5, cv2.COLOR_YUV2BGR_YV12),
    "NV12": (1.5, cv2.COLOR_YUV2BGR_NV12),
    "NV21": (1.5, cv2.COLOR_YUV2BGR_NV21),
    "BGR3": (3, None),
    "RGB3": (3, cv2.COLOR_RGB2BGR),
}
HALF_FILLED = "half-filled frames"
# Less than the smallest USB packet.
TAIL_BYTES = 16


def decode(buffer: Pixels, format_: str, mode: Mode, packed_counts: bool = False) -> Pixels:
    """The shape and type of `buffer` differ between OpenCV releases, so only its bytes are trusted."""
    data = buffer.reshape(-1).view(np.uint8)
    if format_ == "MJPG":
        return _decode_jpeg(data)
    if format_ not in LAYOUTS:
        raise SourceError(f"the camera sends {format_}; set camera.format to one of {', '.join(LAYOUTS)}")
    bytes_per_pixel, conversion = LAYOUTS[format_]
    size = int(mode.width * mode.height * bytes_per_pixel)
    if data.size < size:
        raise UnusableError(HALF_FILLED)
    data = data[:size]

    if bytes_per_pixel == 2 and (packed_counts or format_ == "Y16"):
        return data.view("<u2").reshape(mode.height, mode.width)
    # A new buffer holds zeros, which in these formats is no colour that a camera sends.
    if 1 < bytes_per_pixel < 3 and not data[-TAIL_BYTES:].any():
        raise UnusableError(HALF_FILLED)
    picture = data.reshape((mode.height, mode.width, -1) if bytes_per_pixel >= 2 else (-1, mode.width))
    return picture if conversion is None else cv2.cvtColor(picture, conversion)


def _decode_jpeg(data: Pixels) -> Pixels:
    # The decoder fills the rest of a cut picture with grey and calls that success.
    whole = data.tobytes().rfind(b"\xff\xd9") > data.tobytes().rfind(b"\xff\xda")
    picture = cv2.imdecode(data, cv2.IMREAD_COLOR) if whole else None
    if picture is None:
        raise UnusableError(HALF_FILLED)
    return picture
