"""What every source of frames looks like."""

from collections.abc import Generator, Iterator
from dataclasses import dataclass
from typing import Literal

from edgeseg.records.frame import Frame


@dataclass
class Source:
    """An open source. Iterating yields each frame as soon as it can be had: pacing is the daemon's job.

    Opening and reading raise `SourceError`, or `SourceDownError` where trying again may help.
    """

    name: str
    """Free of passwords."""
    kind: Literal["live", "video", "stills"]
    """A live source sets its own pace. A video is played like a camera. Stills are never dropped."""
    frames: Generator[Frame, None, None]
    """Releases the file or device when it is closed."""
    fps: float | None = None
    count: int | None = None
    """The number of frames, if known: an estimate for progress bars."""
    notice: str = ""
    """Something doubtful about the frames, for `status`. A source may change it while it runs."""

    def __iter__(self) -> Iterator[Frame]:
        return self.frames

    def close(self) -> None:
        self.frames.close()

    def __enter__(self) -> "Source":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
