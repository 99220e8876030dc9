"""A recording, or one segment of it, as a source."""

import zlib
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path

import msgspec

from edgeseg.errors import SourceError
from edgeseg.records.frame import Frame
from edgeseg.settings.source import SourceSettings
from edgeseg.sources.ffmpeg import Video
from edgeseg.sources.files.listing import list_files
from edgeseg.sources.files.reading import Frames
from edgeseg.sources.interpreter import Interpreter
from edgeseg.sources.recording.segment import (
    INDEX,
    MAX_FRAMES,
    SIGNATURE,
    VERSION,
    VIDEO,
    Entry,
    Header,
    Versioned,
    from_picture,
)
from edgeseg.sources.source import Source

MAX_INDEX_BYTES = MAX_FRAMES * 8192


def is_recording(path: str | Path) -> bool:
    """Whether this is either file of a segment, or a folder whose only pictures and videos are segments."""
    path = Path(path)
    if not any(map(_is_index, _indexes(path))):
        return False
    return not path.is_dir() or all(map(_is_segment, list_files(path)))


def open_recording(path: str | Path, settings: SourceSettings | None = None) -> Source:
    """A scale in `settings` serves the frames that were recorded without one."""
    indexes = _indexes(Path(path))
    counts = {index: len(_read_index(index)[1]) for index in indexes}
    fps = _frame_rate(max(counts, key=counts.__getitem__)) if counts else None
    frames = _frames(Path(path), indexes, lambda line: source.lose(line))
    source: Source = Source(str(path), "video", frames, fps, sum(counts.values()))
    if settings and settings.scale:
        source.frames = _scaled(source.frames, Interpreter(settings, source.warn), source)
    return source


def _frame_rate(index: Path) -> float | None:
    lines = _read_index(index)[1][:-1]  # A power cut may have torn the last.
    with suppress(msgspec.DecodeError, ValueError, IndexError):
        first, last = (msgspec.json.decode(lines[end], type=Entry) for end in (0, -1))
        if last.time_s > first.time_s and not first.still:
            return (len(lines) - 1) / (last.time_s - first.time_s)
    return None


def _scaled(frames: Frames, interpreter: Interpreter, source: Source) -> Frames:
    with closing(frames):
        for frame in frames:
            if frame.calibration is None:
                scaled = interpreter.frame(frame.pixels)
                frame.pixels, frame.calibration = scaled.pixels, scaled.calibration
            else:
                source.warn("the recording's own scale is used, not the one in the settings")
            yield frame


def _indexes(path: Path) -> list[Path]:
    """Also of segments that have lost one of their two files, so that the loss is reported."""
    files = path.glob("[!.]*") if path.is_dir() else [path]
    return sorted({file.with_suffix(INDEX) for file in files if file.suffix in (VIDEO, INDEX)})


def _is_segment(path: Path) -> bool:
    return path.suffix == VIDEO and (path.stem.isdecimal() or _is_index(path.with_suffix(INDEX)))


def _is_index(path: Path) -> bool:
    try:
        with path.open("rb") as file:
            return file.read(len(SIGNATURE)) == SIGNATURE
    except OSError:
        return False


def _read_index(path: Path) -> tuple[Header | None, list[bytes]]:
    """No header means that a power cut came before it reached the disk."""
    try:
        with path.open("rb") as file:
            first, *lines = file.read(MAX_INDEX_BYTES).splitlines() or [b""]
        version = msgspec.json.decode(first, type=Versioned).version
        if version > VERSION:
            raise SourceError(f"{path}: recorded in format {version} by a newer edgeseg; upgrade to read it")
        return msgspec.json.decode(first, type=Header), lines
    except (FileNotFoundError, msgspec.DecodeError, UnicodeDecodeError):
        return None, []
    except OSError as error:
        raise SourceError(f"{path}: {error.strerror}") from None


def _frames(path: Path, indexes: list[Path], lose: Callable[[str], None]) -> Frames:
    total = 0
    for index in indexes:
        header, lines = _read_index(index)
        whole = 0
        for frame in _whole_frames(index.with_suffix(VIDEO), header, lines) if header else ():
            whole += 1
            yield frame
        total += whole
        if not total and index == indexes[-1]:
            raise SourceError(f"{path}: the recording holds no whole frame")
        if whole < max(len(lines), 1):
            lose(f"{index.with_suffix(VIDEO)}: cut short or damaged after {whole} frames")


def _whole_frames(video_path: Path, header: Header, lines: list[bytes]) -> Frames:
    with (
        suppress(msgspec.DecodeError, ValueError, SourceError),
        closing(Video(str(video_path.absolute()))) as video,
    ):
        for line in lines:
            entry = msgspec.json.decode(line, type=Entry)
            if (picture := video.read()) is None:
                return
            pixels = from_picture(picture, header)
            if zlib.crc32(pixels.data) != entry.crc32:
                return
            yield Frame(
                pixels,
                time_s=entry.time_s,
                time_ns=entry.time_ns,
                calibration=entry.calibration,
                pose=entry.pose,
                origin=entry.origin,
                still=entry.still,
                new_scene=entry.new_scene,
            )
