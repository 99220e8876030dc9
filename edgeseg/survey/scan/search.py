"""Finds the inputs below the paths that a scan was given."""

import os
from collections.abc import Sequence
from pathlib import Path

from edgeseg.errors import SourceError
from edgeseg.sources import list_files
from edgeseg.sources.recording import is_recording

MANIFEST = "scan.json"
# What drones and desktops keep beside pictures. Naming these would bury a file that matters.
SIDECARS = {".srt", ".tlog", ".thm", ".lrf", ".lrv", ".scr", ".xmp", ".db", ".ini"}


class Search:
    """Looks at every depth, and takes each file once, however many links lead to it."""

    def __init__(self, paths: Sequence[Path], folders_are_sequences: bool) -> None:
        self.inputs: list[Path] = []
        self.left_out: list[Path] = []
        """Files in no format that edgeseg knows."""
        self._folders_are_sequences = folders_are_sequences
        self._visited: set[str] = set()
        self._links: list[Path] = []
        for path in paths:
            self._visit(path)
        # Links come last, so that a file goes by its own name where it can.
        while self._links:
            self._visit(self._links.pop(0))

    def _visit(self, path: Path) -> None:
        if (real := os.path.realpath(path)) in self._visited:
            return
        self._visited.add(real)
        try:
            if not path.is_dir() or is_recording(path):
                self.inputs.append(path)
            elif not _is_scan_output(path):
                self._enter(path, real)
        except (SourceError, OSError):
            self.inputs.append(path)  # Its job fails, and names it.

    def _enter(self, folder: Path, real: str) -> None:
        files = list_files(folder)
        others = [
            item for item in sorted(set(folder.iterdir()) - set(files)) if not item.name.startswith(".")
        ]
        if files and self._folders_are_sequences:
            self.inputs.append(folder)
            files = []
        for item in others:
            if item.is_dir() or not item.exists():
                files.append(item)
            elif item.suffix.lower() not in SIDECARS:
                self.left_out.append(item)
        for item in files:
            if not item.is_symlink():
                self._visit(item)
            elif not Path(real).is_relative_to(os.path.realpath(item)):  # A link back up leads everywhere.
                self._links.append(item)


def _is_scan_output(folder: Path) -> bool:
    """Masks are not thermal pictures."""
    return (folder / MANIFEST).exists() and (folder / "store").is_dir()
