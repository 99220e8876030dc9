"""The live loop."""

from typing import Annotated

from msgspec import Meta

from edgeseg.settings.section import Section


class DaemonSettings(Section, frozen=True, kw_only=True):
    budget_ms: Annotated[
        Annotated[float, Meta(gt=0, le=60_000)] | None,
        Meta(description="Time allowed for each frame. By default, the frame period."),
    ] = None
    seconds: Annotated[
        Annotated[float, Meta(gt=0, le=1e8)] | None, Meta(description="Stop after this long.")
    ] = None
    loop: Annotated[bool, Meta(description="Start a recorded source again at its end.")] = False
    wait_for_camera: Annotated[
        bool, Meta(description="Wait for a camera that is absent at the start, rather than exit.")
    ] = False
