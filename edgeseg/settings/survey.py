"""What a report says about the survey."""

from typing import Annotated

from msgspec import Meta

from edgeseg.settings.section import Section


class SurveySettings(Section, frozen=True, kw_only=True):
    client: Annotated[str, Meta(description="Who the survey is for.")] = ""
    site: Annotated[str, Meta(description="The line or station inspected.")] = ""
    inspector: Annotated[str, Meta(description="Who flew it, and their qualification.")] = ""
    camera: Annotated[str, Meta(description="Camera, serial number and lens.")] = ""
    weather: Annotated[str, Meta(description="Wind, cloud and sun.")] = ""
    load: Annotated[str, Meta(description="The electrical load at the time.")] = ""
