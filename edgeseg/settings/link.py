"""The sockets that messages leave by."""

from typing import Annotated

from msgspec import Meta

from edgeseg.settings.section import Section


class LinkSettings(Section, frozen=True, kw_only=True):
    publish: Annotated[str, Meta(description="Address of the plain PUB socket.")] = "tcp://127.0.0.1:5555"
    address: Annotated[str, Meta(description="Address of the link socket, for ground stations.")] = (
        "tcp://127.0.0.1:5556"
    )
    keys: Annotated[str | None, Meta(description="The folder of link keys.")] = None
    insecure: Annotated[bool, Meta(description="Serve beyond loopback without keys.")] = False
