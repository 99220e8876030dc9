"""A process that takes its settings from the one that started it, and never outlives it."""

import os
import sys
import threading

import msgspec

from edgeseg.settings import Settings


def attach_to_parent() -> Settings:
    """Read a line of settings from standard input, and end this process when that closes."""
    settings = msgspec.json.decode(sys.stdin.buffer.readline(), type=Settings)
    threading.Thread(target=_leave_with_parent, daemon=True).start()
    return settings


def _leave_with_parent() -> None:
    # However the parent ends, even by kill -9, the system closes its end of the pipe.
    os.read(sys.stdin.fileno(), 1)
    os._exit(1)
