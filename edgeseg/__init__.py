"""Thermal segmentation and hot-spot alerts for inspection drones.

Public names load on first use, so that a client never imports numba or OpenCV.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from edgeseg.clustering import Segmenter as Segmenter
    from edgeseg.clustering import segment as segment
    from edgeseg.daemon.loop import Daemon as Daemon
    from edgeseg.errors import EdgesegError as EdgesegError
    from edgeseg.link import Client as Client
    from edgeseg.pipeline import Pipeline as Pipeline
    from edgeseg.records.calibration import CELSIUS as CELSIUS
    from edgeseg.records.calibration import Linear as Linear
    from edgeseg.records.frame import Frame as Frame
    from edgeseg.settings import Settings as Settings
    from edgeseg.settings import load_settings as load_settings
    from edgeseg.sources import open_source as open_source

_HOMES = {
    "CELSIUS": "records.calibration",
    "Client": "link",
    "Daemon": "daemon.loop",
    "EdgesegError": "errors",
    "Frame": "records.frame",
    "Linear": "records.calibration",
    "Pipeline": "pipeline",
    "Segmenter": "clustering",
    "Settings": "settings",
    "load_settings": "settings",
    "open_source": "sources",
    "segment": "clustering",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'edgeseg' has no attribute {name!r}")
    globals()[name] = getattr(import_module(f"edgeseg.{_HOMES[name]}"), name)
    return globals()[name]
