"""Finding a store damaged, and setting it aside so that a new one can begin."""

import contextlib
import itertools
import logging
import sqlite3
from pathlib import Path

from edgeseg.store.database import FILE_NAME, has_journal, open_to_read

log = logging.getLogger(__name__)

DAMAGE_NOTE = "damage-seen"
# Not views: reading gigabytes from an SD card would hold up take-off, and their pixels carry a checksum.
CHECKED_AT_START = ("flights", "waypoints", "alerts", "evidence", "reviews")


def note_damage(directory: Path) -> None:
    """Have the next writer set the store aside, even if its quick check would pass."""
    with contextlib.suppress(OSError):
        (directory / DAMAGE_NOTE).touch()


def set_aside_if_damaged(directory: Path) -> Path | None:
    """The folder that a damaged store was moved to, untouched."""
    damage = _damage(directory)
    aside = None
    if damage:
        aside = next(path for n in itertools.count(1) if not (path := directory / f"damaged-{n}").exists())
        aside.mkdir()
        for path in sorted(directory.glob(f"{FILE_NAME}*"), reverse=True):
            path.rename(aside / path.name)
        log.warning("The store is damaged (%s). It is kept in %s, and a new one begins.", damage, aside)
    (directory / DAMAGE_NOTE).unlink(missing_ok=True)
    return aside


def _damage(directory: Path) -> str | None:
    path = directory / FILE_NAME
    if not path.exists() or not path.stat().st_size:
        return "only its journal is left" if has_journal(directory) else None
    if (directory / DAMAGE_NOTE).exists():
        return "a part of it could not be read"
    try:
        # Read-only, because a writer folds the journal into the file as it closes.
        with contextlib.closing(open_to_read(directory)) as database:
            for table in CHECKED_AT_START:
                if (verdict := database.execute(f"PRAGMA quick_check({table})").fetchone()[0]) != "ok":
                    return str(verdict).splitlines()[-1]
    except (sqlite3.DatabaseError, UnicodeDecodeError) as error:
        if isinstance(error, sqlite3.OperationalError) and not str(error).startswith(("no such", "unsupp")):
            raise
        return str(error) or "it cannot be read"
    return None
