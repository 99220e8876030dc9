"""What each format's reader is given."""

from collections.abc import Callable, Generator
from dataclasses import dataclass
from io import BufferedReader

from edgeseg.records.frame import Frame
from edgeseg.settings.source import SourceSettings
from edgeseg.sources.interpreter import Interpreter

Frames = Generator[Frame, None, None]


@dataclass
class Reading:
    """One open file. Its reader raises `SourceError` without the file's name, which the caller adds.

    A reader gives each frame of a film its `time_s` within the file, and marks any other frame `still`.
    """

    file: BufferedReader
    size: int
    settings: SourceSettings
    interpreter: Interpreter
    warn: Callable[[str], None]
    lose: Callable[[str], None]
    """In place of `warn`, where some of the file's frames are lost."""
    fps: float | None = None
    count: int | None = 1
    """A reader sets `fps` and `count` before its first frame, where it knows better."""

    def cut_short(self, whole_frames: int) -> None:
        if whole_frames:
            self.lose(f"cut short or damaged; whole frames read: {whole_frames}")
