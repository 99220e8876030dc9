"""The methods by name, and the two ways to call them."""

from collections.abc import Callable
from functools import partial
from typing import Any, Protocol

from numpy.typing import ArrayLike

from edgeseg.clustering.driver import Driver
from edgeseg.clustering.fcm import Fcm, IfsFcm, Sfcm
from edgeseg.errors import SettingsError
from edgeseg.records.pixels import Pixels, as_pixels
from edgeseg.records.segmentation import Effort, Segmentation
from edgeseg.settings.clustering import ClusteringSettings


class Method(Protocol):
    def segment(self, pixels: Pixels, effort: Effort) -> Segmentation: ...

    def reset(self) -> None: ...


def _adaptive(settings: ClusteringSettings) -> Method:
    from edgeseg.clustering.adaptive import Adaptive

    return Adaptive(settings)


METHODS: dict[str, Callable[[ClusteringSettings], Method]] = {
    "adaptive": _adaptive,
    "fcm": partial(Driver, Fcm),
    "sfcm": partial(Driver, Sfcm),
    "ifs-fcm": partial(Driver, IfsFcm),
}


class Segmenter:
    """Segments the frames of one stream, each starting from the last one's centres.

    Keywords change settings: `Segmenter(method="fcm", clusters=4)`.
    """

    def __init__(self, settings: ClusteringSettings | None = None, **changes: Any) -> None:
        settings = settings or ClusteringSettings()
        self.settings = settings.updated(**changes)
        name = self.settings.method.strip().lower().replace("_", "-")
        if name not in METHODS:
            raise SettingsError(f"method: {self.settings.method!r} is not one of {', '.join(METHODS)}")
        self._method = METHODS[name](self.settings)

    def segment(self, image: ArrayLike, effort: Effort = Effort.FULL) -> Segmentation:
        if not self.settings.warm_start:
            self.reset()
        return self._method.segment(as_pixels(image), effort)

    def reset(self) -> None:
        """Start the next frame cold."""
        self._method.reset()


def segment(image: ArrayLike, **changes: Any) -> Segmentation:
    """Segment one image from a cold start. Keywords change settings: `segment(image, method="nfc")`."""
    return Segmenter(**changes).segment(image)
