"""How hot spots are found and graded."""

from typing import Annotated

from msgspec import Meta

from edgeseg.settings.section import Section


class FindingsSettings(Section, frozen=True, kw_only=True):
    profile: Annotated[
        str, Meta(description="The grading profile: neta, dlt664, or a TOML file of your own.")
    ] = "neta"
    sensitivity: Annotated[
        float, Meta(ge=0, le=1, description="Higher finds fainter faults, and more false ones.")
    ] = 0.5
    air_c: Annotated[
        Annotated[float, Meta(ge=-60, le=70)] | None,
        Meta(description="The air temperature in Celsius, as a reference for grading."),
    ] = None
