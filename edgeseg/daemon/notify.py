"""Tell systemd that the service is ready, and still alive."""

import contextlib
import os
import socket


def notify(message: str) -> None:
    """Does nothing outside systemd, and never blocks."""
    address = os.environ.get("NOTIFY_SOCKET")
    if not address:
        return
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager, contextlib.suppress(OSError):
        manager.setblocking(False)
        manager.sendto(message.encode(), "\0" + address[1:] if address.startswith("@") else address)
