"""Live cameras and streams."""

from typing import Annotated, Literal

from msgspec import Meta

from edgeseg.settings.section import Section

PixelFormat = Literal["Y16", "GREY", "YUYV", "UYVY", "YU12", "YV12", "NV12", "NV21", "BGR3", "RGB3", "MJPG"]
Side = Annotated[int, Meta(ge=1, le=8192)]
Rows = Annotated[int, Meta(ge=0, le=8192)]


class CameraSettings(Section, frozen=True, kw_only=True):
    model: Annotated[
        str | None,
        Meta(
            description="The camera model, if its USB id does not tell: "
            "lepton, boson, p2pro, tc001, tiny1c, ardupilot or generic."
        ),
    ] = None
    usb_id: Annotated[
        Annotated[str, Meta(pattern="^[0-9a-fA-F]{4}:[0-9a-fA-F]{4}$")] | None,
        Meta(description='The USB id that the address "camera" looks for, as lsusb prints it: 1e4e:0100.'),
    ] = None
    format: Annotated[PixelFormat | None, Meta(description="The V4L2 pixel format to ask for.")] = None
    width: Annotated[Side | None, Meta(description="The frame width to ask for.")] = None
    height: Annotated[Side | None, Meta(description="The frame height to ask for, with all its rows.")] = None
    skip_top_rows: Annotated[Rows | None, Meta(description="Rows above the image, such as telemetry.")] = None
    skip_bottom_rows: Annotated[Rows | None, Meta(description="Rows below the image.")] = None
    packed_counts: Annotated[
        bool | None, Meta(description="The YUYV or UYVY bytes are really little-endian 16-bit counts.")
    ] = None
    timeout_s: Annotated[
        int, Meta(ge=1, le=600, description="Reopen the camera after this long without a usable frame.")
    ] = 6
    settle_s: Annotated[
        float,
        Meta(ge=0, le=10, description="Drop frames for up to this long when all their pixels jump at once."),
    ] = 1.0

    def __post_init__(self) -> None:
        if (self.width is None) != (self.height is None):
            raise ValueError("width and height go together: set both")
        if self.settle_s > self.timeout_s:
            raise ValueError("settle_s cannot be longer than timeout_s")
