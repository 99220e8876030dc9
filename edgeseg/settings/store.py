"""What is kept on disk."""

from typing import Annotated

from msgspec import Meta

from edgeseg.settings.section import Section


class StoreSettings(Section, frozen=True, kw_only=True):
    directory: Annotated[
        str | None, Meta(description="Where findings are kept. By default, the state folder of the user.")
    ] = None
    record: Annotated[bool, Meta(description="Also keep every frame, as lossless video.")] = False
    max_mb: Annotated[
        float,
        Meta(
            ge=1,
            le=1e9,
            description="The most that the store may hold. The oldest recordings go first, then the oldest "
            "evidence; alerts never.",
        ),
    ] = 32_000
    min_free_mb: Annotated[
        float, Meta(ge=0, le=1e9, description="Delete the oldest recordings to keep this much disk free.")
    ] = 500
    evidence_interval_s: Annotated[
        float,
        Meta(ge=0, le=600, description="While a finding is open, save a better view at most this often."),
    ] = 5
