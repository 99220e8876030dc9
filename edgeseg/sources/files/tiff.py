"""TIFF of any depth, a page at a time. Pillow reads the tags; OpenCV, which knows more depths, the pixels."""

import mmap
import re
from collections.abc import Iterator
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image
from PIL.ExifTags import IFD, Base
from PIL.TiffImagePlugin import ImageFileDirectory_v2 as Tags

from edgeseg.errors import SourceError
from edgeseg.records.calibration import Linear
from edgeseg.records.frame import Frame
from edgeseg.records.pixels import check_size
from edgeseg.sources.files.damage import damage_reported
from edgeseg.sources.files.geotags import add_geotags, number, xmp_fields
from edgeseg.sources.files.photo import split_alpha
from edgeseg.sources.files.reading import Frames, Reading
from edgeseg.sources.files.units import unit_of

MAX_FILE_BYTES = 2**31 - 1
MAX_PAGES = 1_000_000
MAX_PAGE_BYTES = 512 << 20
GDAL_METADATA, GDAL_NO_DATA = 42112, 42113
THUMBNAIL_OR_MASK = 0b101
SEPARATE_PLANES = 2


def read(reading: Reading) -> Frames:
    if reading.size > MAX_FILE_BYTES:
        raise SourceError("a TIFF file may have at most 2 GB: split it, or save its pages in a folder")
    whole = 0
    try:
        for offset, tags in _pages(reading):
            reading.count = None if tags.next else whole + 1
            with damage_reported():
                frame = _frame(reading, offset, tags)
            whole += 1
            yield frame
    except SourceError:
        if not whole:
            raise
        reading.cut_short(whole)


def _pages(reading: Reading) -> Iterator[tuple[int, Tags]]:
    head = reading.file.read(16)
    head = head if b"+" in head[2:4] else head[:8]
    with damage_reported():
        offset = Tags(head).next
    seen: set[int] = set()
    while offset and offset not in seen:
        if len(seen) == MAX_PAGES:
            raise SourceError(f"more than {MAX_PAGES:,} pages")
        seen.add(offset)
        with damage_reported():
            tags = Tags(head)
            reading.file.seek(offset)
            tags.load(reading.file)
            is_frame = not tags.get(Base.NewSubfileType, 0) & THUMBNAIL_OR_MASK
        if is_frame:
            yield offset, tags
        offset = tags.next


def _frame(reading: Reading, offset: int, tags: Tags) -> Frame:
    image, missing = split_alpha(_pixels(reading, offset, tags))
    if (no_data := number(tags.get(GDAL_NO_DATA), -np.inf, np.inf)) is not None:
        marked = (image == no_data).reshape(*image.shape[:2], -1).all(axis=2)
        missing = marked if missing is None else missing | marked
    xmp = tags.get(Base.XMLPacket, b"")
    xmp = b"".join(xmp) if isinstance(xmp, tuple) else xmp.encode() if isinstance(xmp, str) else xmp

    stated = None
    if image.dtype == np.uint16 and (gain := number(xmp_fields(xmp).get("TlinearGain"), 0.001, 0.5)):
        stated = Linear(gain)
    elif image.dtype.kind == "f":
        notes = f"{tags.get(Base.ImageDescription, '')}\n{tags.get(GDAL_METADATA, '')}"
        stated = unit_of(image, re.split(r"[\n<]", notes), reading.settings)
    frame = reading.interpreter.frame(image, stated, missing)
    frame.still = True

    if xmp or any(tag in tags for tag in (IFD.Exif, IFD.GPSInfo, Base.DateTime)):
        exif = Image.Exif()
        exif.endian, exif.bigtiff = "<" if tags.prefix == b"II" else ">", _is_big(reading)
        exif.load_from_fp(reading.file, offset)
        add_geotags(frame, exif, xmp)
    return frame


def _is_big(reading: Reading) -> bool:
    reading.file.seek(2)
    return b"+" in reading.file.read(2)


def _pixels(reading: Reading, offset: int, tags: Tags) -> NDArray[Any]:
    if Base.ImageWidth not in tags or Base.ImageLength not in tags:
        raise SourceError("damaged or cut short: a page has no size")
    width, height = tags[Base.ImageWidth], tags[Base.ImageLength]
    tile = tags.get(Base.TileWidth, 1), tags.get(Base.TileLength, 1)
    bands, bits = tags.get(Base.SamplesPerPixel, 1), tags.get(Base.BitsPerSample, (1,))[0]
    check_size(width, height)
    check_size(*tile)
    if max(width * height, tile[0] * tile[1]) * bands * bits > 8 * MAX_PAGE_BYTES:
        raise SourceError(f"a page unpacks to more than the limit of {MAX_PAGE_BYTES >> 20} MB")

    # OpenCV reaches page n by walking all before it. A private view whose header names this page avoids that.
    with mmap.mmap(reading.file.fileno(), 0, access=mmap.ACCESS_COPY) as view:
        size = 8 if _is_big(reading) else 4
        view[size : 2 * size] = offset.to_bytes(size, "little" if tags.prefix == b"II" else "big")
        image = cv2.imdecode(np.frombuffer(view, np.uint8), cv2.IMREAD_UNCHANGED)

    planar = bands > 1 and tags.get(Base.PlanarConfiguration) == SEPARATE_PLANES
    if bits > 8 and bands > 1 and (image is None or planar or image.shape[2:] != (bands,)):
        raise SourceError(f"it has {bands} bands of {bits} bits: save the thermal band alone")
    if image is None or 8 * image.itemsize < bits:
        raise SourceError("damaged, cut short, or of a depth or compression that OpenCV cannot read")
    # OpenCV shifts 10-, 12- and 14-bit samples up to fill the word.
    return image >> (16 - bits) if 8 < bits < 16 else image
