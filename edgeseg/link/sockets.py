"""Addresses and sockets, as both ends use them."""

import ipaddress
import itertools
import re
import struct
from collections.abc import Iterator, Sequence

import zmq

from edgeseg.errors import EdgesegError

Socket = zmq.Socket[bytes]
Context = zmq.Context[Socket]

LINK_PORT, PUBLISH_PORT = 5556, 5555
MAX_PARTS = 8
# As plain numbers: arithmetic on pyzmq's enums takes longer than sending a message.
_NOW, _NOW_WITH_MORE = int(zmq.DONTWAIT), int(zmq.DONTWAIT | zmq.SNDMORE)
_TCP = re.compile(
    r"(?:tcp://)?(?P<host>\[[0-9a-f:.]+\]|[\w.-]+|\*)?(?::(?P<port>[0-9]{1,5}|\*))?/?", re.IGNORECASE
)
_monitor_numbers = itertools.count()


class LinkError(EdgesegError):
    """An address or key cannot be used, or the other end refuses it."""


def full_address(text: str, port: int = LINK_PORT) -> str:
    """ZeroMQ's form of `tcp://host:port`, `host:port`, `host`, `port` or `ipc://path`."""
    text = text.strip()
    if text.startswith("ipc://"):
        return text
    match = _TCP.fullmatch(f":{text}" if text.isdigit() else text)
    if not match or not any(match.groups()) or int((match["port"] or "*").replace("*", "0")) > 65535:
        raise LinkError(f"{text!r} is not an address such as tcp://127.0.0.1:{port}")
    host = "127.0.0.1" if (match["host"] or "localhost").lower() == "localhost" else match["host"]
    return f"tcp://{host}:{match['port'] or port}"


def is_local(address: str) -> bool:
    """Whether only this machine can reach a full address. A name may stand for anything, so it is not."""
    try:
        return ipaddress.ip_address(address.removeprefix("tcp://").rpartition(":")[0].strip("[]")).is_loopback
    except ValueError:
        return address.startswith("ipc://")


def new_socket(context: Context, kind: int, address: str) -> Socket:
    socket = context.socket(kind)
    socket.linger = 0
    socket.ipv6 = "[" in address
    return socket


def cause(error: zmq.ZMQError) -> str:
    return zmq.strerror(error.errno or 0).lower()


def send(socket: Socket, parts: Sequence[bytes]) -> bool:
    """Never waits. False if the peer is gone or its queue is full."""
    try:
        for part in parts[:-1]:
            socket.send(part, _NOW_WITH_MORE)
        socket.send(parts[-1], _NOW)
    except zmq.ZMQError as error:
        if error.errno not in (zmq.EAGAIN, zmq.EHOSTUNREACH):
            raise
        return False
    return True


def receive(socket: Socket) -> list[bytes] | None:
    """Never waits. Parts beyond the most that any of our messages has are not kept."""
    try:
        frame = socket.recv(_NOW, copy=False)
    except zmq.Again:
        return None
    parts = [frame.bytes]
    while frame.more:
        frame = socket.recv(copy=False)
        if len(parts) < MAX_PARTS:
            parts.append(frame.bytes)
    return parts


def monitor(socket: Socket, events: int) -> Socket:
    """A socket on which these events arrive. Call before binding or connecting."""
    address = f"inproc://monitor-{next(_monitor_numbers)}"
    socket.monitor(address, events)
    listener = new_socket(socket.context, zmq.PAIR, address)
    listener.rcvhwm = 0  # A full queue would stop ZeroMQ's thread, and every socket with it.
    listener.connect(address)
    return listener


def events(listener: Socket) -> Iterator[tuple[int, int]]:
    """Each event that is waiting, and its value."""
    while parts := receive(listener):
        yield struct.unpack("=HI", parts[0])
