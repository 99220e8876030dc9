"""Records and masks as bytes, the same on the wire and on disk."""

import zlib
from typing import Any

import msgspec
import numpy as np

from edgeseg.errors import EdgesegError
from edgeseg.records.pixels import Mask, check_size


class MalformedError(EdgesegError, ValueError):
    """Bytes from the network or the disk are not what they claim to be."""


def _from_numpy(number: Any) -> Any:
    return number.tolist()


_ENCODER = msgspec.msgpack.Encoder(enc_hook=_from_numpy)


def pack(record: object) -> bytes:
    """MessagePack."""
    try:
        return _ENCODER.encode(record)
    except (UnicodeEncodeError, OverflowError):
        # A file name in another encoding, or a photo dated 9999, must not cost the alert that mentions it.
        plain = msgspec.to_builtins(record, builtin_types=(bytes,), enc_hook=_from_numpy)
        return _ENCODER.encode(_encodable(plain))


def fits_64_bits(number: int) -> bool:
    return -(2**63) <= number < 2**63


def _encodable(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _encodable(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_encodable(item) for item in value]
    if isinstance(value, int) and not fits_64_bits(value):
        return 0
    return value.encode(errors="replace").decode() if isinstance(value, str) else value


def pack_mask(mask: Mask) -> bytes:
    """zlib of the row-major bits, the first pixel in the top bit."""
    return deflate(np.packbits(mask).tobytes())


def unpack_mask(bits: bytes, width: int, height: int) -> Mask:
    check_size(width, height)
    packed = np.frombuffer(inflate(bits, (width * height + 7) // 8), np.uint8)
    return np.unpackbits(packed, count=width * height).reshape(height, width).view(np.bool_)


def deflate(*parts: bytes) -> bytes:
    """zlib, looking only for runs: in masks and noisy pixels, looking further takes time and gains little."""
    packer = zlib.compressobj(1, strategy=zlib.Z_RLE)
    return b"".join(map(packer.compress, parts)) + packer.flush()


def inflate(data: bytes, size: int) -> bytes:
    """Decompress to exactly `size` bytes, and never allocate more, whatever `data` holds."""
    stream = zlib.decompressobj()
    try:
        plain = stream.decompress(data, size + 1)
    except zlib.error as error:
        raise MalformedError(f"damaged zlib data: {error}") from None
    if len(plain) != size or not stream.eof:
        raise MalformedError(f"zlib data does not hold the {size} bytes that it should")
    return plain
