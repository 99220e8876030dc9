"""How hot spots are found and graded."""

from typing import Annotated

from msgspec import Meta

from edgeseg.settings.section import Section

Share = Annotated[float, Meta(ge=0, le=1)]
Zone = tuple[Share, Share, Share, Share]
Limit = Annotated[float, Meta(ge=-60, le=2000)]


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
    limit_c: Annotated[
        Limit | None,
        Meta(description="Anything hotter always alerts. Replaces the profile's limit (80 C as shipped)."),
    ] = None
    ignore: Annotated[
        tuple[Zone, ...],
        Meta(
            description="Zones to ignore, each [left, top, right, bottom] in shares of the frame, 0 to 1. "
            "The absolute limit holds in them too."
        ),
    ] = ()
    confirm_s: Annotated[
        float, Meta(ge=0, le=10, description="How long a hot spot must be seen before it is raised.")
    ] = 0.15
    forget_s: Annotated[
        float, Meta(ge=0.5, le=60, description="How long a finding may be out of sight before it is closed.")
    ] = 4.0

    def __post_init__(self) -> None:
        for left, top, right, bottom in self.ignore:
            if left >= right or top >= bottom:
                raise ValueError(
                    f"the zone {[left, top, right, bottom]} is empty: write [left, top, right, bottom]"
                )
