"""The ground station."""

from typing import Annotated

from msgspec import Meta

from edgeseg.settings.section import Section


class GroundSettings(Section, frozen=True, kw_only=True):
    host: Annotated[
        str, Meta(min_length=1, description="Where the page listens. Beyond loopback, browsers need a token.")
    ] = "127.0.0.1"
    port: Annotated[int, Meta(ge=0, le=65535, description="The page's port. 0 takes any free one.")] = 8765
    store: Annotated[
        str | None,
        Meta(
            description="Where the station keeps its own copy. By default, in the state folder of the user."
        ),
    ] = None
