"""The sockets that messages leave by."""

from typing import Annotated

from msgspec import Meta

from edgeseg.settings.section import Section


class LinkSettings(Section, frozen=True, kw_only=True):
    publish: Annotated[str, Meta(description="Address of the plain PUB socket.")] = "tcp://127.0.0.1:5555"
    address: Annotated[str, Meta(description="Address of the link socket, for ground stations.")] = (
        "tcp://127.0.0.1:5556"
    )
    keys: Annotated[
        str | None,
        Meta(
            description="The folder of link keys; both sockets then need them. By default only an address "
            "beyond loopback needs keys, and takes them from where `edgeseg keys` puts them."
        ),
    ] = None
    insecure: Annotated[bool, Meta(description="Go beyond loopback without keys.")] = False
    max_clients: Annotated[int, Meta(ge=1, le=200, description="The most clients on each socket.")] = 64
    preview_px: Annotated[
        int, Meta(ge=32, le=4096, description="Previews are scaled down to this on their longer side.")
    ] = 640
    preview_quality: Annotated[int, Meta(ge=5, le=100, description="JPEG quality of previews.")] = 70
