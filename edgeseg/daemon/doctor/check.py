"""The outcome of one preflight check."""

from typing import Literal

from msgspec import Struct

WRONG_SETTING = "Correct that setting: the daemon would stop at it."


class Check(Struct, frozen=True):
    subject: str
    verdict: Literal["ok", "warning", "failed", "skipped"]
    detail: str
    remedy: str = ""
    """What to do about a warning or a failure."""
