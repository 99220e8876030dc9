"""What the readers and the locator doubt about a file."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager

MOST_NOTICES = 20


@contextmanager
def collect_notices() -> Iterator[list[str]]:
    """The warnings that this thread logs meanwhile. Another thread's are about another file."""
    notices: list[str] = []
    thread = threading.get_ident()

    class Collector(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            if record.thread == thread and len(notices) < MOST_NOTICES:
                notices.append(record.getMessage())

    log, collector = logging.getLogger("edgeseg"), Collector(logging.WARNING)
    log.addHandler(collector)
    try:
        yield notices
    finally:
        log.removeHandler(collector)
