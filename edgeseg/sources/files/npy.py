"""NumPy's .npy: one frame, or a stack of them along the first axis."""

import math
import tokenize

import numpy as np

from edgeseg.errors import SourceError
from edgeseg.records.pixels import check_size
from edgeseg.sources.files.reading import Frames, Reading

HEADER_READERS = {(1, 0): np.lib.format.read_array_header_1_0, (2, 0): np.lib.format.read_array_header_2_0}


def read(reading: Reading) -> Frames:
    try:
        shape, column_major, dtype = HEADER_READERS[np.lib.format.read_magic(reading.file)](reading.file)
    except (ValueError, KeyError, TypeError, SyntaxError, tokenize.TokenError):
        raise SourceError("its .npy header is damaged") from None
    if dtype.kind not in "uif" or dtype.itemsize > 8:
        raise SourceError(f"it holds {dtype}, not real numbers")
    picture = shape[-3:] if len(shape) > 2 and shape[-1] in (1, 3) else shape[-2:]
    if len(picture) < 2 or len(shape) > len(picture) + 1:
        raise SourceError(f"an array of shape {shape} is neither a frame nor a stack of frames")
    check_size(picture[1], picture[0])
    count = reading.count = shape[0] if len(shape) > len(picture) else 1

    start, frame_bytes = reading.file.tell(), math.prod(picture) * dtype.itemsize
    whole = min(count, (reading.size - start) // frame_bytes)
    if whole < 1 or (column_major and whole < count):
        raise SourceError("cut short, or an empty stack")
    for index in range(whole):
        if column_major:
            stack = np.memmap(reading.file, dtype, "r", start, (count, *picture), order="F")
            image = np.array(stack[index], order="C")
        else:
            image = np.empty(picture, dtype)
            reading.file.readinto(image.view(np.uint8).data)
        image = image.astype(dtype.newbyteorder("="), copy=False)
        # Arrays of colours are in red-green-blue order by NumPy's custom.
        frame = reading.interpreter.frame(
            np.ascontiguousarray(image[..., ::-1]) if picture[2:] == (3,) else image.reshape(picture[:2])
        )
        frame.still = True
        yield frame
    if whole < count:
        reading.cut_short(whole)
