"""A recording, or one segment of it, as a source."""

import logging
import zlib
from collections.abc import Generator
from contextlib import closing, suppress
from pathlib import Path

import msgspec

from edgeseg.errors import SourceError
from edgeseg.records.frame import Frame
from edgeseg.sources.ffmpeg import Video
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

log = logging.getLogger(__name__)

MAX_INDEX_BYTES = MAX_FRAMES * 8192


def is_recording(path: str | Path) -> bool:
    """Whether this is a folder of segments, or either file of one."""
    return any(map(_is_index, _indexes(Path(path))))


def open_recording(path: str | Path) -> Source:
    indexes = _indexes(Path(path))
    count = sum(len(_read_index(index)[1]) for index in indexes)
    return Source(str(path), "video", _frames(Path(path), indexes), count=count)


def _indexes(path: Path) -> list[Path]:
    if path.is_dir():
        return sorted(index for index in path.glob(f"*{INDEX}") if not index.name.startswith("."))
    return [path.with_suffix(INDEX)] if path.suffix in (VIDEO, INDEX) else []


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


def _frames(path: Path, indexes: list[Path]) -> Generator[Frame, None, None]:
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
            log.warning("%s: cut short or damaged after %d frames", index.with_suffix(VIDEO), whole)


def _whole_frames(video_path: Path, header: Header, lines: list[bytes]) -> Generator[Frame, None, None]:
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
