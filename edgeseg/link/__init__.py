"""Messages between aircraft and ground."""

from edgeseg.link.client import Client
from edgeseg.link.sockets import LinkError

__all__ = ["Client", "LinkError"]
