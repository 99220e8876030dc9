"""The methods by name, and the two ways to call them."""

from collections.abc import Callable
from functools import partial
from typing import Any, Protocol

from numpy.typing import ArrayLike

from edgeseg.clustering.adaptive import Adaptive
from edgeseg.clustering.denoise import denoised
from edgeseg.clustering.driver import Driver, class_count, settings_at
from edgeseg.clustering.fcm import Fcm, IfsFcm, Sfcm
from edgeseg.clustering.grey import Grey
from edgeseg.clustering.intuitionistic import Ifcm, Kifcm, Pifcm
from edgeseg.clustering.neutrosophic import Ifncm, Ncm, Nfc
from edgeseg.clustering.spatial import Difcm, Flicm
from edgeseg.errors import SettingsError
from edgeseg.records.pixels import Pixels, as_pixels
from edgeseg.records.segmentation import Effort, Segmentation
from edgeseg.settings.clustering import ClusteringSettings


class Method(Protocol):
    def segment(self, pixels: Pixels, effort: Effort) -> Segmentation: ...

    def reset(self) -> None: ...


class _Adaptive:
    """`adaptive` has a driver of its own, so the denoiser is put in front of it here."""

    def __init__(self, settings: ClusteringSettings) -> None:
        class_count(settings, 2)
        self._settings, self._adaptive = settings, Adaptive(settings)

    def segment(self, pixels: Pixels, effort: Effort) -> Segmentation:
        if self._settings.denoise and effort < Effort.COARSE:
            grey = Grey.of(pixels)
            if grey.top:
                pixels = denoised(grey, settings_at(effort, self._settings)).pixels * grey.span + grey.low
        return self._adaptive.segment(pixels, effort)

    def reset(self) -> None:
        self._adaptive.reset()


METHODS: dict[str, Callable[[ClusteringSettings], Method]] = {
    "adaptive": _Adaptive,
    "fcm": partial(Driver, Fcm),
    "sfcm": partial(Driver, Sfcm),
    "ifs-fcm": partial(Driver, IfsFcm),
    "ncm": partial(Driver, Ncm),
    "ifncm": partial(Driver, Ifncm),
    "nfc": partial(Driver, Nfc),
    "difcm": partial(Driver, Difcm),
    "flicm": partial(Driver, Flicm),
    "ifcm": partial(Driver, Ifcm),
    "kifcm": partial(Driver, Kifcm),
    "pifcm": partial(Driver, Pifcm),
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
