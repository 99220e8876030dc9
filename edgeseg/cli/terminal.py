"""What the commands write to standard error."""

import logging
import queue
import re
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from edgeseg.records.words import printable

QUIET_S = 60.0
MOST_WAITING_LINES, LAST_LINES_S = 10_000, 0.3


def start_logging() -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_OneLine())
    handler.addFilter(_NoRepeats())
    logging.basicConfig(handlers=[handler])
    logging.getLogger("edgeseg").setLevel(logging.INFO)


@contextmanager
def logging_that_never_waits() -> Iterator[None]:
    """A terminal can stop taking lines, as ssh does when the radio drops. The flight must go on."""
    root, backlog = logging.getLogger(), _Backlog()
    handlers, root.handlers = root.handlers, [backlog]

    def write() -> None:
        while record := backlog.records.get():
            for handler in handlers:
                handler.handle(record)

    writer = threading.Thread(target=write, name="log", daemon=True)
    writer.start()
    try:
        yield
    finally:
        backlog.records.put(None)
        writer.join(LAST_LINES_S)


def error_line(message: str) -> str:
    """An error may quote a stream's URL that was typed in the wrong place."""

    def without_secrets(url: re.Match[str]) -> str:
        from edgeseg.sources.live import redact

        return redact(url[0])

    return "edgeseg: " + printable(re.sub(r"\w+:/\S*[@=]\S*", without_secrets, message))


class _Backlog(logging.Handler):
    def __init__(self) -> None:
        super().__init__()
        self.records: queue.SimpleQueue[logging.LogRecord | None] = queue.SimpleQueue()

    def emit(self, record: logging.LogRecord) -> None:
        if self.records.qsize() < MOST_WAITING_LINES:
            self.records.put(record)


class _OneLine(logging.Formatter):
    def formatMessage(self, record: logging.LogRecord) -> str:  # noqa: N802
        return printable(record.message)


class _NoRepeats(logging.Filter):
    """A looped file or a reopened camera gives the same warning again and again."""

    def __init__(self) -> None:
        self._said: set[str] = set()
        self._since_s = time.monotonic()

    def filter(self, record: logging.LogRecord) -> bool:
        if record.levelno != logging.WARNING:
            return True
        if time.monotonic() - self._since_s > QUIET_S:
            self._said, self._since_s = set(), time.monotonic()
        is_new = record.getMessage() not in self._said
        self._said.add(record.getMessage())
        return is_new
