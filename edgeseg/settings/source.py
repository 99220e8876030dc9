"""Where frames come from, and how to read them."""

from typing import Annotated

from msgspec import Meta

from edgeseg.settings.section import Section


class SourceSettings(Section, frozen=True, kw_only=True):
    address: Annotated[
        str, Meta(description="A video, picture, folder, camera or stream URL, or the simulator.")
    ] = "simulator"
    fps: Annotated[
        Annotated[float, Meta(gt=0, le=1000)] | None,
        Meta(description="Play at this frame rate. Makes a folder of stills one sequence."),
    ] = None
    scale: Annotated[
        str | None, Meta(description="How counts become degrees, where the source does not say.")
    ] = None
