"""Small files of every format, built from scratch."""

import base64
import io
import struct

import cv2
import numpy as np
from PIL import Image, TiffImagePlugin

from edgeseg import open_source
from edgeseg.sources.ffmpeg import silence

# OpenCV reads FFmpeg's log level once, at its first video, which in a test run is one being written.
silence()

# 17000 + 3x + 5y on 16x12 pixels, encoded by FFmpeg.
JPEG_LS = base64.b64decode(
    "/9j/9wALEAAMABABAREA/9oACAEBAAAAAAAAAAAmfAWAcAwDAYDAYDAwMDAwMDAwKgNASAoCgEAgEAgICAgICAgNCQECBAgQ"
    "IECBAgQIECAkSBAgggggggggggggKSGGGGGGGGGGGGGGAooYYYYxjGMYxjGASjGMYxjGMYxjGASjGMYxjGMzMzAKmZmZmZmZ"
    "mYBUzMzMzMzMzAVNttttttgNbbbbbbbAAP/Z"
)
JPEG_LS_COUNTS = (17000 + 3 * np.arange(16) + 5 * np.arange(12)[:, None]).astype(np.uint16)

R1, R2, B, F, OFFSET = 16000.0, 0.0125, 1420.0, 1.0, -6000
START_S = 1_700_000_000


def scene(height=48, width=64, seed=0):
    """Celsius: a gradient with one hot spot, which is off centre so that a flip or a transposition shows."""
    y, x = np.mgrid[:height, :width]
    spot = 60 * np.exp(-((x - width * 3 // 4) ** 2 + (y - height // 4) ** 2) / 12)
    noise = np.random.default_rng(seed).normal(0, 0.1, x.shape)
    return (5 + 20 * y / height + spot + noise).astype(np.float32)


def centikelvin(celsius):
    return np.rint((celsius + 273.15) * 100).astype(np.uint16)


def frames_of(path, **settings):
    with open_source(path, **settings) as source:
        return list(source)


def only_frame(path, **settings):
    [frame] = frames_of(path, **settings)
    return frame


def written(path, content):
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def encoded(image, suffix, *options):
    return cv2.imencode(suffix, image, options)[1].tobytes()


def npy(array):
    np.save(buffer := io.BytesIO(), array)
    return buffer.getvalue()


def tiff(*pages, tags=None, **options):
    info = TiffImagePlugin.ImageFileDirectory_v2()
    info.update(tags or {})
    first, *others = map(Image.fromarray, pages)
    first.save(buffer := io.BytesIO(), "TIFF", save_all=True, append_images=others, tiffinfo=info, **options)
    return buffer.getvalue()


def plain_tiff(data, width, height, bits, bands=1, sample_format=1, order="<", extra=()):
    """One uncompressed page, in layouts that Pillow does not write."""
    tags = {256: width, 257: height, 258: bits, 259: 1, 262: 1, 273: 8, 277: bands, 278: height}
    tags |= {279: len(data), 339: sample_format, **dict(extra)}
    entries = b"".join(struct.pack(order + "HHII", tag, 4, 1, value) for tag, value in sorted(tags.items()))
    header = (b"II" if order == "<" else b"MM") + struct.pack(order + "HI", 42, 8 + len(data))
    return header + data + struct.pack(order + "H", len(tags)) + entries + bytes(4)


def grid_text(values, separator=",", decimal="."):
    rows = (separator.join(f"{value:.2f}".replace(".", decimal) for value in row) for row in values)
    return "\n".join(rows) + "\n"


def write_video(path, images, codec="FFV1", fps=10):
    height, width = images[0].shape[:2]
    options = [cv2.VIDEOWRITER_PROP_IS_COLOR, int(images[0].ndim == 3)]
    options += [cv2.VIDEOWRITER_PROP_DEPTH, cv2.CV_16U] if images[0].dtype == np.uint16 else []
    writer = cv2.VideoWriter(
        str(path), cv2.CAP_FFMPEG, cv2.VideoWriter.fourcc(*codec), fps, (width, height), options
    )
    for image in images:
        writer.write(image)
    writer.release()
    return path


def flir_counts(celsius, emissivity=1.0, reflected_c=20.0, air=1.0, air_c=20.0, window=1.0, window_c=20.0):
    """What the camera would count, following the radiation from the object to the sensor."""

    def radiation(degrees):
        return R1 / (R2 * (np.exp(B / (np.float64(degrees) + 273.15)) - F)) - OFFSET

    leaving = emissivity * radiation(celsius) + (1 - emissivity) * radiation(reflected_c)
    arriving = air * leaving + (1 - air) * radiation(air_c)
    return np.rint(window * arriving + (1 - window) * radiation(window_c)).astype(np.uint16)


def fff(counts, order="<", record_order="<", payload="raw", seconds=0.0, gps=None, **changes):
    """One FLIR block. `payload` is "raw", "png", "swapped png", or the encoded bytes."""
    values = {"emissivity": 1.0, "distance_m": 0.0, "reflected_c": 20.0, "air_c": 20.0, "humidity": 0.5}
    values |= {"window": 1.0, "window_c": 20.0, "r1": R1, "name": b"Camera"} | changes
    camera = bytearray(2476)
    kelvins = [values[name] + 273.15 for name in ("reflected_c", "air_c", "window_c")]
    for offset, layout, *fields in (
        (0, "H", 2),
        (0x20, "6f", values["emissivity"], values["distance_m"], *kelvins, values["window"]),
        (0x3C, "f", values["humidity"]),
        (0x58, "3f", values["r1"], B, F),
        (0x70, "5f", 0.006569, 0.01262, -0.002276, -0.00667, 1.9),
        (0x98, "f", 423.15),
        (0xD4, "32s", values["name"]),
        (0x1B4, "f", 25.0),
        (0x308, "if", OFFSET, R2),
        (0x384, "IIh", START_S + int(seconds), round(seconds % 1 * 1000), -60),
        (0x464, "H", 30),
    ):
        struct.pack_into(record_order + layout, camera, offset, *fields)

    if payload == "raw":
        payload = counts.astype(record_order + "u2").tobytes()
    elif isinstance(payload, str):
        payload = encoded(counts if payload == "png" else counts.byteswap(), ".png")
    image = struct.pack(record_order + "3H26x", 2, *counts.shape[::-1]) + payload
    records = [(0x20, 1, bytes(camera)), (0, 0, b""), (1, 1 if record_order == ">" else 2, image)]
    if gps:
        records.insert(0, (0x2B, 1, struct.pack("<I4x2s2s4xdd152x", 1, b"N", b"E", *gps)))

    block = struct.pack(order + "4s16xIII32x", b"FFF\0", 100, 64, len(records))
    offset = 64 + 32 * len(records)
    for kind, subtype, record in records:
        block += struct.pack(order + "HH8xII12x", kind, subtype, offset, len(record))
        offset += len(record)
    return block + b"".join(record for _, _, record in records)


def jpeg(segments=(), size=(320, 240), exif=None, xmp=None):
    """A flat grey preview, with (marker, data) segments ahead of it."""
    options = {name: value for name, value in (("exif", exif), ("xmp", xmp)) if value is not None}
    Image.new("RGB", size, (90, 90, 90)).save(buffer := io.BytesIO(), "JPEG", **options)
    extra = b"".join(struct.pack(">BBH", 0xFF, marker, len(data) + 2) + data for marker, data in segments)
    return buffer.getvalue()[:2] + extra + buffer.getvalue()[2:]


def pieces(data, size):
    return [data[start : start + size] for start in range(0, len(data), size)]


def flir_segments(block, size=3000):
    parts = pieces(block, size)
    return [(0xE1, b"FLIR\0\1" + bytes([index, len(parts) - 1]) + part) for index, part in enumerate(parts)]


def infiray_jpeg(counts, lost_bytes=0):
    """Like the P2 Pro's app, this states twice the height and half the depth."""
    height, width = counts.shape
    plane = struct.pack("<QHHHBx", counts.nbytes, 0, width, 2 * height, 8)
    data = bytes(counts.nbytes - lost_bytes) + counts.astype("<u2").tobytes()
    header = b"\0\2\0\1IJPEG".ljust(32, b"\0") + 2 * plane + bytes(16)
    return jpeg([(0xE2, header), *((0xE3, part) for part in pieces(data, 65532))], (height, width))


def dji_jpeg(counts, size):
    exif = Image.Exif()
    exif[271] = "DJI"
    return jpeg([(0xE3, part) for part in pieces(counts.astype("<u2").tobytes(), 65532)], size, exif)
