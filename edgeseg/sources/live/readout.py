"""From a camera's picture to a frame: cropped, screened, and with the scale that is known to hold."""

from collections.abc import Callable

import numpy as np

from edgeseg.errors import SourceError
from edgeseg.records.frame import Frame
from edgeseg.records.pixels import Pixels
from edgeseg.settings import Settings
from edgeseg.sources.interpreter import Interpreter
from edgeseg.sources.live import lepton
from edgeseg.sources.live.camera import UnusableError
from edgeseg.sources.live.models import GENERIC, MODELS, Mode, Model, cropped
from edgeseg.sources.live.screening import Jumps, Repeats, reject_grey_picture, reject_half_filled


class Readout:
    def __init__(
        self, model: Model, settings: Settings, repeats: Repeats, warn: Callable[[str], None]
    ) -> None:
        self._model, self._settings, self._warn = model, settings, warn
        self._interpreter = Interpreter(settings.source, warn)
        self._repeats, self._jumps = repeats, Jumps(settings.camera.settle_s)

    def frame(self, picture: Pixels, time_s: float) -> Frame:
        """Raises UnusableError for a picture that must not be measured."""
        mode = self._mode_of(picture)
        crop = cropped(mode, self._settings.camera)
        image = picture[crop.top : crop.height - crop.bottom]
        deep = picture.dtype == np.uint16
        frame = (
            self._measured(image, mode, picture[mode.height - mode.bottom :])
            if deep
            else self._displayed(image)
        )
        self._repeats.check(image)
        if deep:
            self._jumps.check(image, frame.calibration, time_s)
        frame.time_s = time_s
        return frame

    def _mode_of(self, picture: Pixels) -> Mode:
        size = Mode(picture.shape[1], picture.shape[0])
        if self._model == GENERIC and self._settings.camera.model is None:
            for model in MODELS:
                if model.mode_for(size) != size:  # It has rows that are not the image.
                    self._warn(
                        f"{size} is the size of a {model.title}; if it is one, --camera {model.names[0]}"
                    )
        return self._model.mode_for(size)

    def _displayed(self, picture: Pixels) -> Frame:
        try:
            return self._interpreter.frame(picture)
        except SourceError as error:
            # A gimbal's boot logo or its daylight camera, which the thermal picture may yet replace.
            raise UnusableError(f"pictures that are not thermal: {error}") from None

    def _measured(self, counts: Pixels, mode: Mode, footer: Pixels) -> Frame:
        reject_half_filled(counts)
        if self._model.packed_counts:
            reject_grey_picture(counts)
        if not (self._model.lepton_footer and footer.size):
            declared = self._settings.source.scale is not None
            return self._interpreter.frame(counts, None if declared else self._model.scale_in(mode))
        if scale := lepton.read_footer(footer):
            return self._interpreter.frame(counts, scale)
        self._warn("the Lepton sends no temperatures: it is not radiometric, or its AGC is on or TLinear off")
        return self._interpreter.counts(counts, None)
