"""A program's own frames as a source."""

import time
from collections.abc import Callable, Generator, Iterable, Sequence

from msgspec.structs import replace
from numpy.typing import ArrayLike

from edgeseg.errors import EdgesegError, SourceDownError
from edgeseg.pipeline import BARE_ARRAY_FPS
from edgeseg.records.frame import Frame
from edgeseg.records.pixels import as_pixels
from edgeseg.sources.live import redact
from edgeseg.sources.source import Source

Frames = Iterable[Frame | ArrayLike]
Feed = Frames | Callable[[], Frames]

NAME = "own frames"


def open_feed(feed: Feed) -> Source:
    """An iterator is a live camera, and a list a recording that loses no frame.

    A function that returns an iterator is a camera that can be rebuilt: after an error it is called again.
    """
    if isinstance(feed, Source):
        return feed
    if isinstance(feed, Sequence):
        return Source(NAME, "stills", _listed(feed), count=len(feed))
    return Source(NAME, "live", _rebuildable(feed) if callable(feed) else _stamped(feed))


def _as_frame(item: Frame | ArrayLike) -> Frame:
    return item if isinstance(item, Frame) else Frame(as_pixels(item))


def _listed(frames: Frames) -> Generator[Frame, None, None]:
    for index, frame in enumerate(map(_as_frame, frames)):
        yield replace(frame, time_s=frame.time_s or index / BARE_ARRAY_FPS)


def _stamped(frames: Frames) -> Generator[Frame, None, None]:
    for frame in map(_as_frame, frames):
        # Drivers fill one buffer again and again.
        yield replace(frame, pixels=frame.pixels.copy(), time_s=frame.time_s or time.monotonic())


def _rebuildable(start: Callable[[], Frames]) -> Generator[Frame, None, None]:
    try:
        yield from _stamped(start())
    except EdgesegError:
        raise
    except Exception as error:  # A maker's SDK may raise anything.
        raise SourceDownError(f"{NAME}: {redact(repr(error))}") from error
