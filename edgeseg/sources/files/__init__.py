"""Recorded files, and folders of them, as one source."""

import contextlib
import functools
import os
from collections.abc import Callable
from importlib import import_module
from pathlib import Path

from msgspec.structs import replace

from edgeseg.errors import FrameError, SourceError
from edgeseg.records.frame import Frame
from edgeseg.records.words import as_utf8
from edgeseg.settings.source import SourceSettings
from edgeseg.sources.files.listing import HEAD_BYTES, Format, identify, list_files
from edgeseg.sources.files.reading import Frames, Reading
from edgeseg.sources.interpreter import Interpreter
from edgeseg.sources.source import Source

# Each module has a `read(reading) -> Frames`. FFmpeg knows more containers than `identify` does.
READERS: dict[Format, str] = {
    "flir": "flir",
    "jpeg": "photo",
    "picture": "photo",
    "tiff": "tiff",
    "npy": "npy",
    "text": "grid",
    "video": "video",
    "unknown": "video",
}
STILL_INTERVAL_S = 1.0


def open_path(address: str | Path, settings: SourceSettings) -> Source:
    """The first frame is read at once, so that a source with nothing to give fails here."""
    from edgeseg.sources.recording import is_recording, open_recording

    if not str(address):
        raise SourceError("the source's address is empty")
    path = Path(os.path.expanduser(address))  # noqa: PTH111 - Path.expanduser raises on "~nobody".
    try:
        if is_recording(path):
            return open_recording(path, settings)
        is_folder = path.is_dir()
    except OSError as error:
        raise SourceError(f"{path}: {error.strerror}") from None

    def frames() -> Frames:
        parts = _folder(path, settings, source) if is_folder else _file(path, settings, source, alone=True)
        yield from _on_one_timeline(parts, settings.fps)

    source = Source(as_utf8(path), "stills", frames(), settings.fps)
    source.frames = _read_ahead(source.frames)
    next(source.frames)
    return source


def _read_ahead(frames: Frames) -> Frames:
    """Yields the first frame twice. Once the caller has taken it, closing this closes the file."""
    with contextlib.closing(frames):
        yield from [next(frames)] * 2
        yield from frames


def _folder(folder: Path, settings: SourceSettings, source: Source) -> Frames:
    from edgeseg.sources.recording import is_recording

    paths = list_files(folder)
    if not paths:
        raise SourceError(
            f"{source.name}: no pictures or videos in this folder (folders inside it are not read)"
        )
    source.count = len(paths)
    # Held back until a frame comes, so that a folder with no good file gives one line and not one a file.
    unreported: list[str] = []
    any_frame = False

    def report() -> None:
        for problem in unreported:
            source.lose(problem)
        unreported.clear()

    for path in paths:
        try:
            frames = _segment(path, settings, source) if is_recording(path) else _file(path, settings, source)
            for frame in frames:
                report()
                any_frame = True
                yield frame
        except SourceError as error:
            unreported.append(str(error))
    if not any_frame:
        raise SourceError(f"{source.name}: none of its {len(paths)} files can be read; {unreported[0]}")
    report()


def _segment(path: Path, settings: SourceSettings, source: Source) -> Frames:
    """Part of a recording among other files. As plain video it would lose its scale, times and poses."""
    from edgeseg.sources.recording import open_recording

    with open_recording(path, settings) as recording:
        start_s = None
        for frame in recording:
            if start_s is None:
                start_s, frame.new_scene = frame.time_s, True
            frame.origin, frame.time_s = as_utf8(path), frame.time_s - start_s
            yield frame
    source.skipped += recording.skipped


def _file(path: Path, settings: SourceSettings, source: Source, alone: bool = False) -> Frames:
    origin = as_utf8(path)
    warn: Callable[[str], None] = functools.partial(source.warn, origin=origin)
    interpreter = Interpreter(settings, warn)

    def lose(text: str) -> None:
        source.lose(f"{origin}: {text}")

    try:
        if path.exists() and not path.is_file():
            raise SourceError("not a file, a folder or a camera")
        with path.open("rb") as file:
            head = file.read(HEAD_BYTES)
            if not head:
                raise SourceError("the file is empty")
            file.seek(0)
            reading = Reading(file, os.fstat(file.fileno()).st_size, settings, interpreter, warn, lose)
            frames: Frames = import_module(f"{__name__}.{READERS[identify(head)]}").read(reading)
            with contextlib.closing(frames):
                index = -1
                for index, frame in enumerate(frames):
                    frame.origin = origin
                    frame.new_scene |= index == 0
                    if alone and index == 0:
                        source.kind = "stills" if frame.still else "video"
                        source.fps, source.count = settings.fps or reading.fps, reading.count
                    yield frame
            if index < 0:
                raise SourceError("it holds no whole frame")
    except (SourceError, FrameError) as error:
        raise SourceError(f"{origin}: {error}") from None
    except OSError as error:
        raise SourceError(f"{origin}: {error.strerror or error}") from None


def _on_one_timeline(frames: Frames, fps: float | None) -> Frames:
    """Give frames a `time_s` that runs on from file to file. With `fps`, stills become a sequence."""
    last: Frame | None = None
    start_s = 0.0
    with contextlib.closing(frames):
        for index, frame in enumerate(frames):
            is_still = frame.still
            if fps is None:
                if last is not None and (is_still or frame.origin != last.origin):
                    start_s = last.time_s + STILL_INTERVAL_S
                frame.time_s += start_s
                frame.new_scene |= is_still
            else:
                frame.time_s, frame.still = index / fps, False
                if last is not None and is_still and last.still:
                    frame.new_scene = frame.pixels.shape != last.pixels.shape
            last = replace(frame, still=is_still)  # A copy, since the consumer may change its frame.
            yield frame
