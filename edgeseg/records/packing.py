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
    except UnicodeEncodeError:
        # A file name in another encoding must not cost the alert that mentions it.
        plain = msgspec.to_builtins(record, builtin_types=(bytes,), enc_hook=_from_numpy)
        return _ENCODER.encode(_as_utf8(plain))


def _as_utf8(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _as_utf8(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_as_utf8(item) for item in value]
    return value.encode(errors="replace").decode() if isinstance(value, str) else value


def pack_mask(mask: Mask) -> bytes:
    """zlib of the row-major bits, the first pixel in the top bit."""
    return zlib.compress(np.packbits(mask).data, 1)


def unpack_mask(bits: bytes, width: int, height: int) -> Mask:
    check_size(width, height)
    packed = np.frombuffer(inflate(bits, (width * height + 7) // 8), np.uint8)
    return np.unpackbits(packed, count=width * height).reshape(height, width).view(np.bool_)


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
