"""False-colour pictures, back in the order of heat. Plain greying would put the hottest part elsewhere."""

import functools
from collections.abc import Callable

import cv2
import numpy as np

from edgeseg.errors import SourceError
from edgeseg.pictures import Picture
from edgeseg.settings.source import SourceSettings
from edgeseg.sources.colour import bars, detection
from edgeseg.sources.colour.labels import erase_labels
from edgeseg.sources.colour.lookup import BLEND, FOREIGN, OWN, lookup_for
from edgeseg.sources.colour.palettes import GREYS, palette

SURVEY_EVERY_FRAMES = 30
# A rise this large in the share of pixels off the palette brings the next survey forward.
SUDDEN_MISFIT = 0.15
# Another palette must fit this much better to take over, so that two alike do not take turns.
SWITCH_RATIO = 0.7


class ColourReader:
    """Follows one stream, whose operator may switch palette in flight."""

    def __init__(self, settings: SourceSettings, warn: Callable[[str], None]) -> None:
        self._settings = settings
        self._warn = warn
        self._palette: str = "" if settings.palette == "auto" else settings.palette
        self._bars: list[bars.Bar] = []
        self._shape: tuple[int, ...] = ()
        self._frames_to_survey = 0
        self._stray_share = 0.0
        rehearse()

    def read(self, picture: Picture, last_palette: str) -> tuple[Picture, str]:
        """The heat, and its palette's name. `last_palette` is that of the frame before, or empty."""
        if self._settings.palette == "auto" and last_palette != self._palette:
            self._palette, self._frames_to_survey = last_palette, 0
        surveyed = self._frames_to_survey <= 0 or picture.shape != self._shape or not self._palette
        if not surveyed:
            heat, likeness = lookup_for(self._palette).read(picture)
            surveyed = _stray_share(likeness) > self._stray_share + SUDDEN_MISFIT
        if surveyed:
            self._choose_palette(picture)
            heat, likeness = lookup_for(self._palette).read(picture)
            self._bars = bars.find_bars(heat) if self._settings.erase_overlays else []
            self._shape, self._frames_to_survey = picture.shape, SURVEY_EVERY_FRAMES
            self._stray_share = _stray_share(likeness)
        self._frames_to_survey -= 1

        if self._palette in GREYS:
            # The table is coarser than grey levels are, and is needed only where there is colour.
            grey = cv2.LUT(cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY), palette(self._palette).heat[:256])
            np.copyto(heat, grey, where=likeness == OWN)
        if self._settings.erase_overlays:
            for bar in self._bars:
                bars.erase_bar(heat, bar)
            erase_labels(picture, heat, likeness)
            for bar in self._bars:
                bars.erase_ticks(heat, likeness, bar)
        return heat, self._palette

    def _choose_palette(self, picture: Picture) -> None:
        misfits = detection.misfits(picture)
        misfits["black-hot"] = misfits["white-hot"]
        best = min(misfits, key=misfits.__getitem__)
        fits = misfits[best] <= detection.ACCEPTABLE
        if not self._palette and not fits:
            raise SourceError(
                "its colours match no thermal palette. If it is thermal, and not an ordinary photo or video, "
                "name the nearest palette with --palette"
            )
        clearly_better = fits and misfits[best] < SWITCH_RATIO * misfits.get(self._palette, np.inf)
        if clearly_better and self._settings.palette == "auto":
            self._palette = best
        elif misfits[self._palette] > detection.ACCEPTABLE:
            hint = f"they look like {best}" if clearly_better else "is this the thermal camera?"
            self._warn(f"the colours do not match the {self._palette} palette; {hint}")


@functools.cache
def rehearse() -> None:
    """Run every kernel once, so that none compiles when the first label appears in flight."""
    picture = np.full((128, 128, 3), (128, 0, 0), np.uint8)
    picture[32, 24:41] = picture[24:41, 32] = 255
    heat, likeness = lookup_for("iron").read(picture)
    bars.find_bars(heat)
    erase_labels(picture, heat, likeness)


def _stray_share(likeness: Picture) -> float:
    return float(np.isin(likeness[::16, ::16], (BLEND, FOREIGN)).mean())
