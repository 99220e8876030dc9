"""What USB cameras and network streams have in common."""

from typing import Protocol

from edgeseg.records.pixels import Pixels
from edgeseg.sources.live.models import Model

STALE_S = 0.5
"""A frame that is older than this when it is read is dropped."""


class UnusableError(Exception):
    """This frame must not be measured, though the next may be good. The message completes "dropping ..."."""


class Camera(Protocol):
    name: str
    model: Model

    def read(self) -> tuple[Pixels, float]:
        """The next picture (16-bit, grey or blue-green-red, with all its rows), and when it was taken."""

    def close(self) -> None: ...
