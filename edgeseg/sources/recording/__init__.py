"""Lossless recordings of a flight, which open again as a source."""

from edgeseg.sources.recording.reader import is_recording, open_recording
from edgeseg.sources.recording.recorder import Recorder

__all__ = ["Recorder", "is_recording", "open_recording"]
