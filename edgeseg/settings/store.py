"""What is kept on disk."""

from typing import Annotated

from msgspec import Meta

from edgeseg.settings.section import Section


class StoreSettings(Section, frozen=True, kw_only=True):
    directory: Annotated[
        str | None, Meta(description="Where findings are kept. By default, the state folder of the user.")
    ] = None
    record: Annotated[bool, Meta(description="Also keep every frame, as lossless video.")] = False
