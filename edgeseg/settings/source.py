"""Where frames come from, and how to read them."""

from typing import Annotated, Literal

from msgspec import Meta

from edgeseg.settings.section import Section

PaletteName = Literal[
    "auto", "white-hot", "black-hot", "iron", "rainbow", "rainbow-hc", "spectrum", "lava", "arctic",
    "jet", "turbo", "inferno", "magma", "plasma", "viridis", "cividis", "parula", "hot", "bone", "pink",
    "ocean", "deepgreen", "autumn", "winter", "spring", "summer", "cool", "hsv", "twilight",
    "twilight-shifted", "opencv-rainbow",
]  # fmt: skip


class SourceSettings(Section, frozen=True, kw_only=True):
    address: Annotated[
        str, Meta(description="A video, picture, folder, camera or stream URL, or the simulator.")
    ] = "simulator"
    fps: Annotated[
        Annotated[float, Meta(gt=0, le=1000)] | None,
        Meta(description="Play at this frame rate. Makes a folder of stills one sequence."),
    ] = None
    scale: Annotated[
        str | None,
        Meta(
            description="How counts become degrees, where the source does not say: a name such as "
            "centikelvin, kelvin/64, celsius or fahrenheit; GAIN,OFFSET; or none."
        ),
    ] = None
    no_data: Annotated[
        float | None, Meta(description="A pixel value that marks missing data, where the file does not say.")
    ] = None
    palette: Annotated[
        PaletteName, Meta(description="The colours of display video and pictures. Black-hot must be named.")
    ] = "auto"
    erase_overlays: Annotated[
        bool, Meta(description="Paint out labels, cross-hairs and colour bars in false-colour pictures.")
    ] = True
    emissivity: Annotated[
        Annotated[float, Meta(ge=0.01, le=1)] | None,
        Meta(description="Replaces the emissivity stored in a FLIR file."),
    ] = None
    distance_m: Annotated[
        Annotated[float, Meta(ge=0, le=5000)] | None,
        Meta(description="Replaces the distance to the object stored in a FLIR file."),
    ] = None
    reflected_c: Annotated[
        Annotated[float, Meta(ge=-273, le=2000)] | None,
        Meta(description="Replaces the reflected temperature stored in a FLIR file."),
    ] = None
