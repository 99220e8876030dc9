"""Live cameras and streams."""

from typing import Annotated

from msgspec import Meta

from edgeseg.settings.section import Section


class CameraSettings(Section, frozen=True, kw_only=True):
    model: Annotated[str | None, Meta(description="The camera model, if its USB id does not tell.")] = None
