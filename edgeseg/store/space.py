"""Keeping a store within its space: recordings go first, then evidence, and alerts never."""

import contextlib
import os
import shutil
from pathlib import Path

from edgeseg.settings.store import StoreSettings
from edgeseg.store.store import Store

MB = 1_000_000


class Space:
    """Keeps count of the recordings of earlier flights, and looks at this flight's afresh each time."""

    def __init__(self, directory: Path, flight: str, settings: StoreSettings) -> None:
        self._directory, self._settings = directory, settings
        self._recording = directory / "recordings" / flight
        self._sizes: dict[Path, dict[str, int]] = {}

    def free_mb(self) -> int:
        return shutil.disk_usage(self._directory).free // MB

    def tidy(self, store: Store) -> None:
        self._survey(store)
        limit = self._settings.max_mb * MB
        while store.size_bytes() + self._recorded_bytes() > limit and self._drop_oldest_segment():
            pass
        # Evidence gives way neither to the segment being written nor to other programs' files.
        while store.size_bytes() > limit and store.drop_oldest_view():
            pass
        while self.free_mb() < self._settings.min_free_mb and self._drop_oldest_segment():
            pass

    def make_room(self, store: Store) -> bool:
        """For alerts, on a disk that is full. False if nothing more can go."""
        self._survey(store)
        return self._drop_oldest_segment() or store.drop_oldest_view()

    def _recorded_bytes(self) -> int:
        return sum(sum(files.values()) for files in self._sizes.values())

    def _survey(self, store: Store) -> None:
        folders = [
            path for path in self._recording.parent.glob("*") if path.is_dir() and not path.is_symlink()
        ]
        if set(folders) != set(self._sizes):
            # In the store's order, since a board without a clock battery dates its files 1970.
            ages = {entry.flight: age for age, entry in enumerate(store.catalogue())}
            folders.sort(key=lambda folder: (ages.get(folder.name, len(ages)), folder.name))
            self._sizes = {folder: _file_sizes(folder) for folder in folders}
        elif self._recording in self._sizes:
            self._sizes[self._recording] = _file_sizes(self._recording)

    def _drop_oldest_segment(self) -> bool:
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
            return True
        return False


def _file_sizes(folder: Path) -> dict[str, int]:
    with os.scandir(folder) as entries:
        return {entry.name: entry.stat().st_size for entry in entries if entry.is_file()}
