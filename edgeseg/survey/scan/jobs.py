"""Which files a scan covers, and what their outputs are called."""

import hashlib
import os
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from edgeseg.errors import SourceError
from edgeseg.sources import list_files
from edgeseg.sources.recording import is_recording

MANIFEST = "scan.json"


@dataclass(frozen=True)
class Job:
    """One file, or one folder that is a single sequence."""

    path: Path
    name: str
    """The path within the scan, as the report shows it."""
    stem: str
    """The path of its outputs within `masks/` and `overlays/`."""
    size_bytes: int
    stamp: str
    """Changes when the input does."""

    @property
    def flight(self) -> str:
        return hashlib.sha256(os.fsencode(self.path)).hexdigest()[:12]


def list_jobs(paths: Sequence[Path], folders_are_sequences: bool) -> list[Job]:
    """`paths` are absolute. Folders are searched at every depth."""
    root = Path(os.path.commonpath([path if path.is_dir() else path.parent for path in paths]))
    found = list(dict.fromkeys(item for path in paths for item in _inputs(path, folders_are_sequences)))
    if not found:
        raise SourceError(f"no pictures or videos in {', '.join(map(str, paths))}")
    names = [Path(path.name) if path == root else path.relative_to(root) for path in found]
    # Outputs drop the input's suffix unless that would give two inputs, or a file and a folder, one name.
    uses = Counter(str(name.with_suffix("")).casefold() for name in names)
    uses.update({str(parent).casefold() for name in names for parent in name.parents})
    uses.update(str(name).casefold() for name in names if name.suffix)
    jobs = []
    for path, name in zip(found, names, strict=True):
        stem = name.with_suffix("") if uses[str(name.with_suffix("")).casefold()] == 1 else name
        jobs.append(Job(path, os.fsencode(name).decode(errors="replace"), str(stem), *_measure(path)))
    return jobs


def _inputs(path: Path, folders_are_sequences: bool) -> Iterator[Path]:
    try:
        if not path.is_dir() or is_recording(path):
            yield path
            return
        if (path / MANIFEST).exists():
            return  # Masks are not thermal pictures.
        files = list_files(path)
        folders = [item for item in sorted(path.iterdir()) if item.is_dir() and not item.name.startswith(".")]
    except (SourceError, OSError):
        yield path  # Its job fails, and names it.
        return
    yield from [path] if files and folders_are_sequences else files
    for folder in folders:
        if not path.resolve().is_relative_to(folder.resolve()):  # A link back up would never end.
            yield from _inputs(folder, folders_are_sequences)


def _measure(path: Path) -> tuple[int, str]:
    try:
        stats = [file.stat() for file in (list_files(path) if path.is_dir() else [path])]
    except (SourceError, OSError):
        stats = []
    size = sum(stat.st_size for stat in stats)
    return size, f"{size} bytes, changed at {max((stat.st_mtime_ns for stat in stats), default=0)}"
