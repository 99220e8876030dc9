"""The SQLite file: its format, how it is opened, and what its failures mean."""

import contextlib
import errno
import shutil
import sqlite3
from collections.abc import Iterator
from pathlib import Path

from edgeseg.errors import EdgesegError
from edgeseg.records.messages import DiskState

FILE_NAME = "store.sqlite"
FORMAT_VERSION = 1
APPLICATION_ID = int.from_bytes(b"edsg", "big")

# Every BLOB is MessagePack. A `position` gives the order, since clocks jump.
SCHEMA = f"""
BEGIN;
CREATE TABLE flights (
    position INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, version TEXT NOT NULL, log BLOB NOT NULL
);
CREATE TABLE waypoints (
    flight TEXT, position INTEGER, time_ns INTEGER, latitude REAL, longitude REAL, height_m REAL,
    PRIMARY KEY (flight, position)
) WITHOUT ROWID;
CREATE TABLE alerts (
    id INTEGER PRIMARY KEY, run TEXT NOT NULL, number INTEGER NOT NULL, aircraft TEXT NOT NULL,
    flight TEXT NOT NULL, finding INTEGER NOT NULL, event TEXT NOT NULL, time_ns INTEGER NOT NULL,
    alert BLOB NOT NULL, calibration BLOB NOT NULL, UNIQUE (run, number)
);
CREATE INDEX alerts_by_finding ON alerts (flight, finding);
CREATE TABLE evidence (
    flight TEXT, finding INTEGER, view TEXT NOT NULL, hotspot BLOB NOT NULL, PRIMARY KEY (flight, finding)
);
CREATE INDEX evidence_by_view ON evidence (view);
CREATE TABLE views (position INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, data BLOB NOT NULL);
CREATE TABLE reviews (
    flight TEXT, finding INTEGER, verdict TEXT NOT NULL, note TEXT NOT NULL, PRIMARY KEY (flight, finding)
);
PRAGMA application_id = {APPLICATION_ID};
PRAGMA user_version = {FORMAT_VERSION};
COMMIT;
"""


class StoreError(EdgesegError):
    """A store cannot be used."""


class NewerFormatError(StoreError):
    """A later release wrote the store."""


class DiskError(StoreError):
    """The disk, or the file on it, has failed."""

    def __init__(self, message: str, state: DiskState = "failed") -> None:
        super().__init__(message)
        self.state = state


@contextlib.contextmanager
def disk_errors(directory: Path) -> Iterator[None]:
    """Turn what SQLite and the system raise into a DiskError."""
    try:
        yield
    except (FileExistsError, NotADirectoryError):
        raise StoreError(f"{directory}: a store is a folder, and this is a file") from None
    except (OSError, sqlite3.Error, UnicodeDecodeError) as error:
        cause = error.strerror if isinstance(error, OSError) else error
        state = _state_after(error, directory)
        raise DiskError(f"{directory}: {'damaged store: ' * (state == 'damaged')}{cause}", state) from None


def _state_after(error: Exception, directory: Path) -> DiskState:
    # Python 3.10 does not give SQLite's error codes.
    if type(error) in (sqlite3.DatabaseError, UnicodeDecodeError):
        return "damaged"
    code, text = getattr(error, "errno", None), str(error)
    if code in (errno.ENOSPC, errno.EDQUOT) or "disk is full" in text:
        return "full"
    with contextlib.suppress(OSError):
        if "I/O error" in text and shutil.disk_usage(directory).free < 100_000:
            return "full"
    if code in (errno.EROFS, errno.EACCES, errno.EPERM) or "readonly" in text or "unable to open" in text:
        return "read-only"
    return "failed"


def lock(directory: Path) -> sqlite3.Connection:
    """Be the only writer until the connection closes, or the process dies."""
    holder = sqlite3.connect(directory / "lock", timeout=0, isolation_level=None, check_same_thread=False)
    try:
        holder.executescript("PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE")
    except sqlite3.Error as error:
        holder.close()
        if "locked" in str(error):
            raise StoreError(
                f"{directory}: another edgeseg is writing to this store; stop it, or choose another --store"
            ) from None
        raise
    return holder


def open_to_read(directory: Path) -> sqlite3.Connection:
    if not (directory / FILE_NAME).is_file():
        raise StoreError(f"{directory}: not a store: it has no {FILE_NAME}")
    try:
        database, empty = _open(directory, "mode=ro")
    except sqlite3.OperationalError:
        # Even a reader needs an index file beside the journal, which a full or read-only disk cannot take.
        if has_journal(directory):
            raise
        database, empty = _open(directory, "immutable=1")
    if not empty:
        return database
    # The first start was cut short before it had written anything.
    database.close()
    database = sqlite3.connect(":memory:", isolation_level=None, check_same_thread=False)
    database.executescript(SCHEMA + "PRAGMA query_only = ON")
    return database


def open_to_write(directory: Path) -> sqlite3.Connection:
    database, empty = _open(directory, "mode=rwc")
    with _closed_on_error(database):
        # By way of MEMORY, so that no crash leaves a rollback journal, which a reader could not play back.
        if database.execute("PRAGMA journal_mode").fetchone()[0] != "wal":
            database.execute("PRAGMA journal_mode = MEMORY")
        if empty:
            database.execute("PRAGMA auto_vacuum = INCREMENTAL")
        database.executescript(
            "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA secure_delete = OFF;"
            "PRAGMA journal_size_limit = 8000000"
        )
        if empty:
            database.executescript(SCHEMA)
        database.executescript("BEGIN IMMEDIATE; COMMIT")  # Fail now, if the disk has no room for a journal.
        return database


def close_after_writing(database: sqlite3.Connection) -> None:
    """Leave one plain file, which opens even from read-only media, unless someone is still reading it."""
    with contextlib.suppress(sqlite3.Error):
        database.executescript("PRAGMA busy_timeout = 0; PRAGMA journal_mode = MEMORY")
    database.close()


def has_journal(directory: Path) -> bool:
    journal = directory / f"{FILE_NAME}-wal"
    return journal.exists() and journal.stat().st_size > 0


def _open(directory: Path, how: str) -> tuple[sqlite3.Connection, bool]:
    """The file, and whether it is still empty."""
    address = f"{(directory / FILE_NAME).resolve().as_uri()}?{how}"
    database = sqlite3.connect(address, uri=True, isolation_level=None, check_same_thread=False)
    with _closed_on_error(database):
        return database, _is_empty(database, directory)


def _is_empty(database: sqlite3.Connection, directory: Path) -> bool:
    """Also refuses what is not a store that this release knows."""
    application, version, tables = database.execute(
        "SELECT *, (SELECT count(*) FROM sqlite_master) FROM pragma_application_id, pragma_user_version"
    ).fetchone()
    if version > FORMAT_VERSION and application == APPLICATION_ID:
        raise NewerFormatError(
            f"{directory}: the store has format {version}, newer than the format {FORMAT_VERSION} "
            "that this edgeseg knows; upgrade edgeseg"
        )
    if tables and application != APPLICATION_ID:
        raise sqlite3.DatabaseError("not a database of edgeseg")
    return not tables


@contextlib.contextmanager
def _closed_on_error(database: sqlite3.Connection) -> Iterator[None]:
    try:
        yield
    except BaseException:
        database.close()
        raise
