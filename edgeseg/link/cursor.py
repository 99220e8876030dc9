"""A client's cursor in a file."""

import copy
from pathlib import Path

import msgspec

from edgeseg.link.sockets import LinkError
from edgeseg.records.flight import Cursor

FORMAT_VERSION = 1


class _File(msgspec.Struct):
    edgeseg_cursor: int
    received: msgspec.Raw


def load_cursor(source: Path | Cursor | None) -> Cursor:
    """A file that is not there yet is made now, so that a bad path shows before the first alert."""
    if not isinstance(source, Path):
        return copy.deepcopy(source) or Cursor()
    if not source.exists() or not source.stat().st_size:
        save_cursor(source, Cursor())
    try:
        file = msgspec.json.decode(source.read_bytes(), type=_File)
        if file.edgeseg_cursor <= FORMAT_VERSION:
            return msgspec.json.decode(file.received, type=Cursor)
    except OSError as error:
        raise LinkError(f"{source}: {error.strerror}") from None
    except ValueError:
        raise LinkError(f"{source}: not a cursor file; choose another name, or delete it") from None
    raise LinkError(f"{source}: written by a newer edgeseg; upgrade edgeseg")


def save_cursor(path: Path, cursor: Cursor) -> None:
    draft = path.with_name(f".{path.name}.part")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        draft.write_bytes(msgspec.json.encode({"edgeseg_cursor": FORMAT_VERSION, "received": cursor}))
        draft.replace(path)
    except OSError as error:
        raise LinkError(f"{path}: {error.strerror}") from None
