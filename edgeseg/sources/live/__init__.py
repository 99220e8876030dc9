"""Cameras and network streams."""

from edgeseg.sources.live.addresses import is_live, redact
from edgeseg.sources.live.source import open_live

__all__ = ["is_live", "open_live", "redact"]
