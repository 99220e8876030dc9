"""Camera models, as rows of data."""

import re

from msgspec import Struct
from msgspec.structs import replace

from edgeseg.errors import SettingsError
from edgeseg.records.calibration import Linear
from edgeseg.settings.camera import CameraSettings, PixelFormat

CENTIKELVIN = Linear(0.01)
SIXTY_FOURTHS = Linear(1 / 64)


class Mode(Struct, frozen=True):
    """A frame size, and the rows of it that are not the image."""

    width: int
    height: int
    top: int = 0
    bottom: int = 0

    def has_size(self, other: "Mode") -> bool:
        return (self.width, self.height) == (other.width, other.height)

    def __str__(self) -> str:
        return f"{self.width}x{self.height}"


class Model(Struct, frozen=True, kw_only=True):
    names: tuple[str, ...]
    title: str
    usb_ids: tuple[str, ...] = ()
    format: PixelFormat | None = None
    modes: tuple[Mode, ...] = ()
    """Best first. With none, any size will do."""
    packed_counts: bool = False
    lepton_footer: bool = False
    scale: Linear | None = None
    """Holds for 16-bit frames in the listed format and modes, and for nothing else."""

    def mode_for(self, size: Mode) -> Mode:
        return next((mode for mode in self.modes if mode.has_size(size)), size)

    def scale_in(self, mode: Mode) -> Linear | None:
        return self.scale if mode in self.modes or not self.modes else None


GENERIC = Model(names=("generic",), title="unknown camera")
MODELS = (
    Model(
        names=("lepton", "purethermal"),
        title="FLIR Lepton",
        usb_ids=("1e4e:0100",),
        format="Y16",
        modes=(Mode(160, 122, bottom=2), Mode(160, 120), Mode(80, 63, bottom=3), Mode(80, 60)),
        lepton_footer=True,
        scale=CENTIKELVIN,
    ),
    # Nothing in the video says whether a Boson is radiometric, in which gain, or at which end telemetry is.
    Model(
        names=("boson",),
        title="FLIR Boson",
        usb_ids=("09cb:4007",),
        format="Y16",
        modes=(Mode(640, 512), Mode(640, 514, 2, 2), Mode(320, 256), Mode(320, 258, 2, 2)),
    ),
    Model(
        names=("p2pro", "tc001", "tiny1c", "infiray"),
        title="InfiRay P2 Pro family",
        usb_ids=("0bda:5830", "0bda:5840"),
        format="YUYV",
        modes=(Mode(256, 384, top=192),),
        packed_counts=True,
        scale=SIXTY_FOURTHS,
    ),
    Model(names=("ardupilot",), title="ArduPilot raw thermal", scale=SIXTY_FOURTHS),
    GENERIC,
)


def model_named(name: str) -> Model:
    key = re.sub(r"[\W_]", "", name.lower())
    for model in MODELS:
        if key in model.names:
            return model
    names = ", ".join(name for model in MODELS for name in model.names)
    raise SettingsError(f"camera.model: {name!r} is not one of {names}")


def choose_model(settings: CameraSettings, usb_id: str | None = None) -> Model:
    """The row that the user names, or else that of the USB id, with the user's own description on top."""
    known = next((model for model in MODELS if usb_id in model.usb_ids), GENERIC)
    if settings.model is not None:
        known = model_named(settings.model)

    modes = known.modes
    if settings.width and settings.height:
        modes = (known.mode_for(Mode(settings.width, settings.height)),)
    format_ = settings.format or known.format
    packed = known.packed_counts if settings.packed_counts is None else settings.packed_counts
    model = replace(known, format=format_, modes=modes, packed_counts=packed)
    # The same sensor in another mode may count in other units.
    if format_ != known.format or (known.modes and modes[0] not in known.modes):
        return replace(model, scale=None, lepton_footer=False)
    return model


def cropped(mode: Mode, settings: CameraSettings) -> Mode:
    top = mode.top if settings.skip_top_rows is None else settings.skip_top_rows
    bottom = mode.bottom if settings.skip_bottom_rows is None else settings.skip_bottom_rows
    if top + bottom >= mode.height:
        raise SettingsError(f"camera: skipping {top} and {bottom} rows leaves nothing of a frame of {mode}")
    return replace(mode, top=top, bottom=bottom)
