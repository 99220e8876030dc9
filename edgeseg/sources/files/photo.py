"""JPEG, PNG and other single pictures. A radiometric JPEG gives its counts, never its preview."""

import contextlib
import io
import struct
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image
from PIL.ImageFile import ImageFile

from edgeseg.errors import SourceError
from edgeseg.records.frame import Frame
from edgeseg.records.pixels import Mask, check_size
from edgeseg.sources.files import flir, makers, video
from edgeseg.sources.files.damage import BAD_BYTES, damage_reported
from edgeseg.sources.files.geotags import add_geotags
from edgeseg.sources.files.reading import Frames, Reading

FORMATS = ("JPEG", "PNG", "BMP", "WEBP", "PPM")
MAX_FILE_BYTES = 256 << 20
PNG_END = b"\0\0\0\0IEND\xaeB`\x82"
# Makers' segments of this size or more can hold a thermal frame.
MAKER_DATA_BYTES = 2 * 160 * 120


def split_alpha(image: NDArray[Any]) -> tuple[NDArray[Any], Mask | None]:
    """The picture, and its transparent pixels, which hold no data."""
    if image.ndim == 2 or image.shape[2] not in (2, 4):
        return image, None
    return np.ascontiguousarray(image[..., :3] if image.shape[2] == 4 else image[..., 0]), image[..., -1] == 0


def read(reading: Reading) -> Frames:
    if _is_motion_jpeg(reading):
        yield from video.read(reading)
        return
    if reading.size > MAX_FILE_BYTES:
        raise SourceError(f"a picture file may have at most {MAX_FILE_BYTES >> 20} MB")
    with damage_reported():
        photo = Image.open(reading.file, formats=FORMATS)
        frame, fov_deg = _frame(photo, reading)
        add_geotags(frame, _exif(photo), photo.info.get("xmp", b""), fov_deg)
    frame.still = True
    yield frame


def _exif(photo: ImageFile) -> Image.Exif:
    """Damaged tags must not cost the frame."""
    with contextlib.suppress(*BAD_BYTES):
        return photo.getexif()
    return Image.Exif()


def _is_motion_jpeg(reading: Reading) -> bool:
    """Plain JPEGs end to end. A photo may hold further pictures too, but has EXIF and fewer of them."""
    head = reading.file.read(1 << 20)
    reading.file.seek(0)
    if not head.startswith(b"\xff\xd8") or b"Exif\0\0" in head or b"FLIR\0" in head:
        return False
    return b"\xff\xd9" + head[:6] in head


def _frame(photo: ImageFile, reading: Reading) -> tuple[Frame, float | None]:
    """With its field of view, where the thermal data states one."""
    if parts := [data for data in _segments(photo, "APP1") if data.startswith(b"FLIR\0")]:
        return flir.read_embedded(parts, reading)
    maker_data = b"".join(_segments(photo, "APP3"))
    if headers := [data for data in _segments(photo, "APP2") if data[4:10] == b"IJPEG\0"]:
        return makers.read_infiray(headers[0], maker_data, reading), None
    if len(maker_data) >= MAKER_DATA_BYTES and _maker(photo) == "DJI":
        return makers.read_dji(maker_data, *photo.size, reading), None
    return _displayed(photo, reading), None


def _segments(photo: ImageFile, marker: str) -> list[bytes]:
    return [data for name, data in getattr(photo, "applist", []) if name == marker]


def _maker(photo: ImageFile) -> str:
    return str(_exif(photo).get(ExifTags.Base.Make, "")).strip("\0 ").upper()


def _displayed(photo: ImageFile, reading: Reading) -> Frame:
    check_size(*photo.size)
    image, missing = split_alpha(_decoded(photo, reading))
    frame = reading.interpreter.frame(image, missing=missing)
    hidden = sum(
        len(data) for marker, data in getattr(photo, "applist", []) if marker not in ("APP1", "APP2")
    )
    if image.dtype == np.uint8 and (hidden >= MAKER_DATA_BYTES or _maker(photo)):
        reading.warn("no radiometric data in a known format: only the picture is read, without temperatures")
    return frame


def _decoded(photo: ImageFile, reading: Reading) -> NDArray[Any]:
    """Grey, or in OpenCV's order of colours."""
    deep_colour_png = photo.format == "PNG" and photo.mode != "I;16" and ";16" in str(photo.tile[0][3])
    if deep_colour_png or photo.format == "PPM":
        # Pillow would cut the first to 8 bits, and stretch the second's counts to the full range.
        reading.file.seek(0)
        data = reading.file.read()
        Image.open(io.BytesIO(data), formats=FORMATS).verify()  # Finds damage quietly, where libpng prints.
        data = _bare_png(data) if deep_colour_png else data
        image = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_UNCHANGED)
        if image is None:
            raise SourceError("damaged or cut short")
        return image
    if photo.mode in ("L", "LA", "I;16"):
        return np.array(photo)
    if photo.has_transparency_data:
        return cv2.cvtColor(np.asarray(photo.convert("RGBA")), cv2.COLOR_RGBA2BGRA)
    return cv2.cvtColor(np.asarray(photo if photo.mode == "RGB" else photo.convert("RGB")), cv2.COLOR_RGB2BGR)


def _bare_png(data: bytes) -> bytes:
    """Only the chunks that make the pixels: libpng prints its doubts about any other on stderr."""
    chunks, start = [data[:8]], 8
    while (kind := data[start + 4 : start + 8]) != b"IEND":
        stop = start + 12 + struct.unpack_from(">I", data, start)[0]
        if kind in (b"IHDR", b"tRNS", b"IDAT"):
            chunks.append(data[start:stop])
        start = stop
    return b"".join([*chunks, PNG_END])
