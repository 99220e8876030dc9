"""The thermal data that DJI and InfiRay put in a JPEG's APP3 segments."""

import math
import struct

import numpy as np

from edgeseg.errors import SourceError
from edgeseg.records.frame import Frame
from edgeseg.records.pixels import Pixels, check_size
from edgeseg.sources.files.reading import Reading
from edgeseg.sources.scales import SCALES

DJI_ADVICE = (
    "DJI R-JPEG: read as uncalibrated counts. For degrees, convert it to a float TIFF with DJI's Thermal SDK "
    "or dji-thermal-cli, and open that"
)
P2_PRO_SHAPE = (192, 256)


def read_dji(data: bytes, picture_width: int, picture_height: int, reading: Reading) -> Frame:
    """The counts have the picture's shape, but the camera may have enlarged the picture."""
    width = round(math.sqrt(len(data) / 2 * picture_width / picture_height))
    height = round(width * picture_height / picture_width)
    if 2 * width * height != len(data):
        raise SourceError("a DJI photo whose thermal data is absent, damaged or of an unknown layout")
    reading.warn(DJI_ADVICE)
    return reading.interpreter.counts(_plane(data, width), None)


def read_infiray(header: bytes, data: bytes, reading: Reading) -> Frame:
    """A picture plane, then one of temperatures. The header has their sizes right, but not their heights."""
    start, length, width = struct.unpack_from("<Q8xQ2xH", header, 0x20)
    if not width or not length or length % (2 * width) or start + length > len(data):
        raise SourceError("an InfiRay photo whose thermal data is absent, damaged or of an unknown layout")
    counts = _plane(data[start : start + length], width)
    if reading.settings.scale is not None:
        return reading.interpreter.frame(counts)
    if counts.shape == P2_PRO_SHAPE:
        return reading.interpreter.frame(counts, SCALES["kelvin/64"])
    reading.warn("an InfiRay photo of an unknown model is read as counts; for degrees, set --scale")
    return reading.interpreter.frame(counts)


def _plane(data: bytes, width: int) -> Pixels:
    check_size(width, len(data) // (2 * width))
    return np.frombuffer(data, "<u2").reshape(-1, width).astype(np.uint16)
