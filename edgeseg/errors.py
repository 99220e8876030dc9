"""Errors whose message is meant for the user: one line that names the cause."""


class EdgesegError(Exception):
    """Something that the user can put right. The command line prints it without a traceback."""


class SettingsError(EdgesegError, ValueError):
    """A setting is unknown, out of range, or at odds with another."""


class FrameError(EdgesegError, ValueError):
    """An array cannot be a thermal frame."""


class SourceError(EdgesegError):
    """A source cannot be read, and trying again will not help."""


class SourceDownError(SourceError):
    """A camera or stream is absent, stalled or unplugged. It may come back."""
