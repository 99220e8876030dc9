"""Keeping a store within its space: recordings go first, then evidence, and alerts never."""

import contextlib
import logging
import os
import shutil
from pathlib import Path

from edgeseg.settings.store import StoreSettings
from edgeseg.store.store import Store

log = logging.getLogger(__name__)

MB = 1_000_000
RESERVE_MB = 32
"""The last of the disk is for alerts: tens of thousands of them."""


class Space:
    """`flights` is oldest first and ends with this one. File dates will not do: clocks can jump."""

    def __init__(self, directory: Path, flights: list[str], settings: StoreSettings) -> None:
        self._directory, self._settings = directory, settings
        self._ages = {flight: age for age, flight in enumerate(flights)}
        self._recording = directory / "recordings" / flights[-1]
        self._sizes: dict[Path, dict[str, int]] = {}
        self._told: set[str] = set()

    def free_mb(self) -> int:
        return shutil.disk_usage(self._directory).free // MB

    def tidy(self, store: Store) -> None:
        self.keep_free()
        limit = self._settings.max_mb * MB
        while store.size_bytes() + self._recorded_bytes() > limit and self._drop_oldest_segment():
            pass
        # Evidence gives way neither to the segment being written nor to other programs' files.
        while store.size_bytes() > limit and self._drop_oldest_view(store):
            store.shrink()

    def keep_free(self) -> None:
        self._survey()
        while self._sizes and self.free_mb() < self._settings.min_free_mb and self._drop_oldest_segment():
            pass

    def make_room_for_view(self, store: Store) -> None:
        """On a disk that is all but full, a new view takes the place of the oldest."""
        if self.free_mb() < RESERVE_MB and not self._drop_oldest_segment():
            self._drop_oldest_view(store)

    def _recorded_bytes(self) -> int:
        return sum(sum(files.values()) for files in self._sizes.values())

    def _survey(self) -> None:
        """Earlier flights' recordings do not grow, and are listed again only if one comes or goes."""
        folders = {
            path for path in self._recording.parent.glob("*") if path.is_dir() and not path.is_symlink()
        }
        if folders != set(self._sizes):
            oldest_first = sorted(folders, key=lambda folder: (self._ages.get(folder.name, -1), folder.name))
            self._sizes = {folder: _file_sizes(folder) for folder in oldest_first}
        elif self._recording in self._sizes:
            self._sizes[self._recording] = _file_sizes(self._recording)

    def _drop_oldest_segment(self) -> bool:
        """A segment is the files that share a stem. This flight's newest is still being written."""
        for folder, files in self._sizes.items():
            stems = sorted({name.partition(".")[0] for name in files})
            if len(stems) <= (folder == self._recording):
                continue
            for name in [name for name in files if name.partition(".")[0] == stems[0]]:
                (folder / name).unlink(missing_ok=True)
                del files[name]
            if not files:
                with contextlib.suppress(OSError):
                    folder.rmdir()
            self._tell("recordings")
            return True
        return False

    def _drop_oldest_view(self, store: Store) -> bool:
        if dropped := store.drop_oldest_view():
            self._tell("evidence")
        return dropped

    def _tell(self, what: str) -> None:
        if what not in self._told:
            self._told.add(what)
            log.warning("Short of space: deleting the oldest %s in %s", what, self._directory)


def _file_sizes(folder: Path) -> dict[str, int]:
    with os.scandir(folder) as entries:
        return {entry.name: entry.stat().st_size for entry in entries if entry.is_file()}
