"""Cameras, files and the simulator, as frames."""

from pathlib import Path
from typing import Any

from edgeseg.settings import Settings
from edgeseg.sources.files import open_path
from edgeseg.sources.files.listing import list_files
from edgeseg.sources.source import Source

__all__ = ["Source", "list_files", "open_source"]


def open_source(
    address: str | Path | None = None, settings: Settings | None = None, **changes: Any
) -> Source:
    """Open a file, folder, camera, stream or "simulator". Keywords change source settings: `fps=10`."""
    settings = (settings or Settings()).updated(source=changes)
    address = settings.source.address if address is None else address
    if address == "simulator":
        from edgeseg.sources.simulator import open_simulator

        return open_simulator(settings.simulator.updated(fps=settings.source.fps or settings.simulator.fps))

    from edgeseg.sources.live import is_live, open_live

    if is_live(str(address)):
        return open_live(str(address), settings)
    return open_path(address, settings.source)
