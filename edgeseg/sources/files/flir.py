"""FLIR's FFF blocks: alone (.fff), end to end (.seq, .csq), or inside a radiometric JPEG.

A block is a header, a directory and records. The layout follows the tag tables that ExifTool documents.
"""

import contextlib
import io
import itertools
import struct
from collections.abc import Iterator
from typing import BinaryIO, NamedTuple

import cv2
import numpy as np
from PIL import Image

from edgeseg.errors import FrameError, SourceError
from edgeseg.records.frame import Frame
from edgeseg.records.geometry import is_place
from edgeseg.records.pixels import MAX_PIXELS, Pixels, check_size
from edgeseg.records.pose import Pose
from edgeseg.sources.ffmpeg import Video
from edgeseg.sources.files.damage import damage_reported
from edgeseg.sources.files.flir_camera import CameraRecord, read_camera_record
from edgeseg.sources.files.reading import Frames, Reading

MAGIC = b"FFF\0"
HEADER_BYTES = 64
ENTRY_BYTES = 32
IMAGE_HEADER_BYTES = 32
IMAGE, CAMERA, GPS = 0x01, 0x20, 0x2B
BIG_ENDIAN_IMAGE = 1
MAX_ENTRIES = 1024
MAX_RECORD_BYTES = {IMAGE: 2 * MAX_PIXELS + IMAGE_HEADER_BYTES, CAMERA: 1 << 16, GPS: 1 << 16}
SEARCH_BYTES = 1 << 20
# FFmpeg decodes the first picture of a stream twice, so JPEG-LS frames go to it several at a time.
BATCH_PIXELS = 8 << 20
BATCH_FRAMES = 16
UNSTATED_FPS = 30.0


class Block(NamedTuple):
    width: int
    height: int
    image: bytes
    byte_order: str
    camera: CameraRecord
    gps: bytes
    end: int

    @property
    def is_jpeg_ls(self) -> bool:
        return self.image.startswith(b"\xff\xd8\xff\xf7")


def read(reading: Reading) -> Frames:
    problems: list[str] = []
    blocks = _blocks(reading, problems)
    opening = list(itertools.islice(blocks, 2))
    if len(opening) == 2:
        # The stated frame rate is the sensor's, even in a time-lapse.
        gap_s = (opening[1].camera.time_ns - opening[0].camera.time_ns) / 1e9
        stated = opening[0].camera.fps or UNSTATED_FPS
        reading.fps = 1 / gap_s if 1.5 / stated < gap_s < 86400 else stated
        reading.count = max(2, round(2 * reading.size / opening[1].end))
    whole, time_s, last_ns = 0, 0.0, 0
    for block, counts in _decoded(itertools.chain(opening, blocks), problems):
        frame = _frame(block, counts, reading)
        if whole and reading.fps:
            gap_s = (frame.time_ns - last_ns) / 1e9
            time_s += gap_s if 0 < gap_s < 86400 else 1 / reading.fps
        frame.time_s, frame.still, last_ns = time_s, reading.fps is None, frame.time_ns
        whole += 1
        yield frame
    if problems and not whole:
        raise SourceError(problems[0])
    if problems:
        reading.cut_short(whole)


def read_embedded(segments: list[bytes], reading: Reading) -> tuple[Frame, float | None]:
    """The frame in a JPEG's FLIR segments, and its field of view. Each segment has an 8-byte header."""
    in_order = sorted(segments, key=lambda data: data[6:7]) if len(segments) <= 256 else segments
    if any(segment[6:7] != bytes([index % 256]) for index, segment in enumerate(in_order)):
        raise SourceError("part of its FLIR data is missing")
    data = b"".join(segment[8:] for segment in in_order)
    block = _block(io.BytesIO(data), 0, len(data))
    if block is None:
        raise SourceError("a FLIR photo saved without its thermal data")
    return _frame(block, _counts(block), reading), block.camera.fov_deg


def _frame(block: Block, counts: Pixels, reading: Reading) -> Frame:
    calibration = block.camera.calibration(reading.settings)
    if calibration is None:
        reading.warn("the camera stored no usable calibration, so the frames are read as counts")
    frame = reading.interpreter.counts(counts, calibration)
    frame.time_ns = block.camera.time_ns
    if len(block.gps) >= 32:
        valid, north, east, latitude, longitude = struct.unpack_from("<I4xcxc5xdd", block.gps)
        latitude = -abs(latitude) if north == b"S" else latitude
        longitude = -abs(longitude) if east == b"W" else longitude
        if valid and is_place(latitude, longitude):
            frame.pose = Pose(latitude=latitude, longitude=longitude, fov_deg=block.camera.fov_deg)
    return frame


def _blocks(reading: Reading, problems: list[str]) -> Iterator[Block]:
    """Every whole block. After a damaged one, or padding, reading goes on at the next signature."""
    start: int | None = 0
    while start is not None:
        try:
            block = _block(reading.file, start, reading.size)
        except (SourceError, FrameError) as error:
            problems[:] = problems or [str(error)]
            block = None
        if block is not None:
            yield block
        start = _next_signature(reading.file, block.end if block else start + 1)


def _next_signature(file: BinaryIO, start: int) -> int | None:
    size = HEADER_BYTES
    while True:
        file.seek(start)
        chunk = file.read(size)
        if (found := chunk.find(MAGIC)) >= 0:
            return start + found
        if len(chunk) < size:
            return None
        start, size = start + size - len(MAGIC), min(2 * size, SEARCH_BYTES)


def _block(file: BinaryIO, start: int, file_size: int) -> Block | None:
    """None for a sound block with no image."""

    def take(offset: int, length: int) -> bytes:
        if start + offset + length > file_size:
            raise SourceError("its FLIR data is cut short")
        file.seek(start + offset)
        return file.read(length)

    header = take(0, HEADER_BYTES)
    if not header.startswith(MAGIC):
        raise SourceError("its FLIR data is damaged, or in the old AFF format, which is not read")
    order = ">" if header[20] == 0 else "<"
    version, directory, entries = struct.unpack_from(order + "III", header, 20)
    if not 100 <= version < 200:
        raise SourceError(f"FLIR format version {version} is not known")
    if entries > MAX_ENTRIES:
        raise SourceError(f"a FLIR frame with {entries:,} records is over the limit of {MAX_ENTRIES:,}")

    end = max(HEADER_BYTES, directory + entries * ENTRY_BYTES)
    places: dict[int, tuple[int, int, int]] = {}
    table = take(directory, entries * ENTRY_BYTES)
    for kind, subtype, offset, length in struct.iter_unpack(order + "HH8xII12x", table):
        if length > MAX_RECORD_BYTES.get(kind, length):
            raise SourceError(f"a FLIR record of {length:,} bytes is over the limit")
        if kind and length:
            places.setdefault(kind, (subtype, offset, length))
            end = max(end, offset + length) if start + offset + length <= file_size else end
    if IMAGE not in places:
        return None

    subtype, offset, length = places[IMAGE]
    image_header = take(offset, IMAGE_HEADER_BYTES)
    # Each record opens with the number 2 in its own byte order, which need not be the header's.
    order = "<" if image_header[0] else ">"
    width, height = struct.unpack_from(order + "HH", image_header, 2)
    check_size(width, height)
    image = take(offset + IMAGE_HEADER_BYTES, max(0, length - IMAGE_HEADER_BYTES))
    camera, gps = (take(*places[kind][1:]) if kind in places else b"" for kind in (CAMERA, GPS))
    pixel_order = ">" if subtype == BIG_ENDIAN_IMAGE else order
    return Block(width, height, image, pixel_order, read_camera_record(camera), gps, start + end)


def _decoded(blocks: Iterator[Block], problems: list[str]) -> Iterator[tuple[Block, Pixels]]:
    for first in blocks:
        batch = [first]
        if first.is_jpeg_ls:
            batch += itertools.islice(
                blocks, min(BATCH_FRAMES - 1, BATCH_PIXELS // (first.width * first.height))
            )
            with contextlib.suppress(SourceError):
                yield from zip(batch, _from_jpeg_ls(batch), strict=True)
                continue
        for block in batch:
            try:
                yield block, _counts(block)
            except SourceError as error:
                problems[:] = problems or [str(error)]


def _counts(block: Block) -> Pixels:
    if block.is_jpeg_ls:
        return _from_jpeg_ls([block])[0]
    if block.image.startswith(b"\x89PNG"):
        return _from_png(block)
    if not 0 <= len(block.image) - 2 * block.width * block.height < 2 * block.width:
        raise SourceError("its FLIR image is damaged or in an unknown encoding")
    counts = np.frombuffer(block.image, block.byte_order + "u2", block.width * block.height)
    counts = counts.reshape(block.height, block.width).astype(np.uint16)
    return _in_smoother_order(counts) if block.byte_order == ">" else counts


def _from_png(block: Block) -> Pixels:
    with damage_reported():
        png = Image.open(io.BytesIO(block.image), formats=["PNG"])
        if png.size != (block.width, block.height) or png.mode != "I;16":
            raise SourceError("its FLIR image is not 16-bit, or not of the size stated")
        return _in_smoother_order(np.array(png).byteswap())


def _in_smoother_order(counts: Pixels) -> Pixels:
    """Most cameras write PNG with the bytes swapped, and nothing says which. The wrong order is noise."""
    rows = counts[:: len(counts) // 32 + 1]
    as_is, swapped = (np.abs(np.diff(way.astype(np.int32))).sum() for way in (rows, rows.byteswap()))
    return counts if as_is <= swapped else counts.byteswap()


def _from_jpeg_ls(blocks: list[Block]) -> list[Pixels]:
    for block in blocks:
        # The decoder allocates by the size in the picture's own header.
        if not block.is_jpeg_ls or block.image[7:11] != struct.pack(">HH", block.height, block.width):
            raise SourceError("its FLIR image is not of the size stated")
    stream = io.BytesIO(b"".join(block.image for block in blocks))
    with contextlib.closing(Video(stream, (cv2.CAP_PROP_N_THREADS, 1))) as video:
        images = [video.read() for _ in blocks]
    whole = [image for image in images if image is not None and image.dtype == np.uint16]
    if [image.shape for image in whole] != [(block.height, block.width) for block in blocks]:
        raise SourceError("its JPEG-LS image is damaged")
    # FFmpeg shifts samples of fewer than 16 bits up to fill the word.
    return [image >> max(0, 16 - block.image[6]) for image, block in zip(whole, blocks, strict=True)]
