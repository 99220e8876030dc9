"""One clear error for a picture that cannot be decoded."""

import contextlib
import struct
import warnings
from collections.abc import Iterator

import cv2
from PIL import Image, UnidentifiedImageError

from edgeseg.errors import EdgesegError, SourceError
from edgeseg.records.pixels import MAX_PIXELS
from edgeseg.sources.ffmpeg import silence

BAD_BYTES = (
    OSError,
    ValueError,
    SyntaxError,
    EOFError,
    TypeError,
    LookupError,
    ArithmeticError,
    struct.error,
)


@contextlib.contextmanager
def damage_reported() -> Iterator[None]:
    """Pillow and OpenCV meet bad bytes with many kinds of error, and with warnings."""
    silence()
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            yield
    except EdgesegError:
        raise
    except Image.DecompressionBombError:
        raise SourceError(f"the picture is over the limit of {MAX_PIXELS:,} pixels") from None
    except UnidentifiedImageError:
        raise SourceError("damaged or cut short: its header cannot be read") from None
    except (*BAD_BYTES, cv2.error) as error:
        raise SourceError(f"damaged or cut short: {' '.join(str(error).split())}") from None
