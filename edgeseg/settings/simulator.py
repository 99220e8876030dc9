"""The simulated flight."""

from typing import Annotated

from msgspec import Meta

from edgeseg.settings.section import Section


class SimulatorSettings(Section, frozen=True, kw_only=True):
    seed: Annotated[int, Meta(ge=0, description="Chooses the line, its faults and the weather.")] = 0
