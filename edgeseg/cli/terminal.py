"""What the commands write to standard error."""

import logging
import re
import time

from edgeseg.records.words import printable

QUIET_S = 60.0


def start_logging() -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_OneLine())
    handler.addFilter(_NoRepeats())
    logging.basicConfig(handlers=[handler])
    logging.getLogger("edgeseg").setLevel(logging.INFO)


def error_line(message: str) -> str:
    """An error may quote a stream's URL that was typed in the wrong place."""

    def without_secrets(url: re.Match[str]) -> str:
        from edgeseg.sources.live import redact

        return redact(url[0])

    return "edgeseg: " + printable(re.sub(r"\w+:/\S*[@=]\S*", without_secrets, message))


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
