"""What every source of frames looks like."""

import logging
from collections.abc import Generator, Iterator
from dataclasses import dataclass, field
from typing import Literal

from edgeseg.records.frame import Frame

log = logging.getLogger(__name__)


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
    skipped: list[str] = field(default_factory=list)
    """One line for each file that could not be read, or not in full, so far."""
    _warned: set[str] = field(default_factory=set, repr=False)

    def warn(self, text: str, origin: str = "") -> None:
        """Set `notice`, and log it unless the same was said before, of this file or of another."""
        self.notice = text
        if text not in self._warned:
            self._warned.add(text)
            log.warning("%s: %s", origin or self.name, text)

    def lose(self, problem: str) -> None:
        """Report frames that are lost. `problem` starts with their file's name."""
        self.notice = problem
        self.skipped.append(problem)
        log.warning("%s", problem)

    def __iter__(self) -> Iterator[Frame]:
        return self.frames

    def close(self) -> None:
        self.frames.close()

    def __enter__(self) -> "Source":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
