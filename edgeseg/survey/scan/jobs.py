"""A scan's jobs, and what their outputs are called."""

import hashlib
import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from edgeseg.errors import SourceError
from edgeseg.records.words import as_utf8
from edgeseg.sources import list_files
from edgeseg.survey.scan.search import Search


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

    def name_of(self, origin: str) -> str:
        """A frame's file within the scan: for a folder, the very picture."""
        file = Path(origin)
        return f"{self.name}/{file.name}" if file.parent == Path(as_utf8(self.path)) else self.name

    def without_path(self, message: str) -> str:
        """A report is handed to others, and the job's name is printed beside the message."""
        path = as_utf8(self.path)
        return as_utf8(message).replace(f"{path}: ", "").replace(f"{path}{os.sep}", "")


def list_jobs(paths: Sequence[Path], folders_are_sequences: bool) -> tuple[list[Job], list[str]]:
    """The jobs, and the names of the files that are left out. `paths` are absolute."""
    search = Search(paths, folders_are_sequences)
    if not (found := search.inputs):
        raise SourceError(f"no pictures or videos in {', '.join(map(str, paths))}")
    root = Path(os.path.commonpath([path if path.is_dir() else path.parent for path in paths]))
    if root in found:
        root = root.parent
    names = [path.relative_to(root) for path in found]
    # Outputs drop the input's suffix unless that would give two inputs, or a file and a folder, one name.
    uses = Counter(str(name.with_suffix("")).casefold() for name in names)
    uses.update({str(parent).casefold() for name in names for parent in name.parents})
    uses.update(str(name).casefold() for name in names if name.suffix)
    jobs = []
    for path, name in zip(found, names, strict=True):
        stem = name.with_suffix("") if uses[str(name.with_suffix("")).casefold()] == 1 else name
        jobs.append(Job(path, as_utf8(name), str(stem), *_measure(path)))
    return jobs, [as_utf8(path.relative_to(root)) for path in search.left_out]


def _measure(path: Path) -> tuple[int, str]:
    try:
        stats = [file.stat() for file in (list_files(path) if path.is_dir() else [path])]
    except (SourceError, OSError):
        stats = []
    size = sum(stat.st_size for stat in stats)
    return size, f"{size} bytes, changed at {max((stat.st_mtime_ns for stat in stats), default=0)}"
