"""The aircraft's listening sockets, and who is let in by them."""

import errno
import logging
import time

import zmq
from zmq.utils import z85

from edgeseg.link import sockets
from edgeseg.link.keys import AircraftKeys
from edgeseg.link.protocol import MAX_REQUEST_BYTES
from edgeseg.link.sockets import Context, LinkError

log = logging.getLogger(__name__)

ADMITTED, UNKNOWN_KEY, NO_ROOM = 200, 400, 500
HANDSHAKE_MS = 10_000
COMPLAINT_PERIOD_S = 30.0


class Door:
    """A socket that counts its connections, and has the Gate judge each."""

    def __init__(
        self, context: Context, kind: int, address: str, keys: AircraftKeys | None, limit: int
    ) -> None:
        self.address, self.keys, self.limit = address, keys, limit
        self.connections = 0
        self.socket = sockets.new_socket(context, kind, address)
        self.socket.zap_domain = self.name = b"%d" % kind
        self.socket.maxmsgsize = MAX_REQUEST_BYTES
        self.socket.handshake_ivl = HANDSHAKE_MS
        if keys:
            self.socket.curve_server, self.socket.curve_secretkey = True, keys.secret
        self.listener = sockets.monitor(self.socket, zmq.EVENT_ACCEPTED | zmq.EVENT_DISCONNECTED)
        self.knocked_s = 0.0

    def open(self, flag: str) -> None:
        try:
            self.socket.bind(self.address)
        except zmq.ZMQError as error:
            cause = sockets.cause(error)
            if error.errno in (errno.ENODEV, errno.EADDRNOTAVAIL):
                cause = "not an address of this machine"
            raise LinkError(f"cannot listen on {self.address}: {cause}; choose another with {flag}") from None
        self.address = self.socket.getsockopt_string(zmq.LAST_ENDPOINT)

    def count(self) -> None:
        for event, _ in sockets.events(self.listener):
            if event == zmq.EVENT_ACCEPTED:
                self.connections += 1
                self.knocked_s = time.monotonic()
            else:
                self.connections -= 1


class Gate:
    """Answers ZeroMQ's question about each new connection (ZAP, rfc.zeromq.org/spec/27)."""

    def __init__(self, context: Context, *doors: Door) -> None:
        self.refused = 0
        self.socket = sockets.new_socket(context, zmq.REP, "")
        self.socket.bind("inproc://zeromq.zap.01")
        self._doors = {door.name: door for door in doors}
        self._complained_s = -COMPLAINT_PERIOD_S

    def answer(self) -> None:
        while question := sockets.receive(self.socket):
            version, number, domain, host, _, _, *credentials = question
            door = self._doors[domain]
            door.count()
            verdict, reason = ADMITTED, ""
            if door.keys and not (credentials and z85.encode(credentials[0]) in door.keys.allowed):
                verdict, reason = UNKNOWN_KEY, "its key is not among the clients' keys"
            elif door.connections > door.limit:
                verdict, reason = NO_ROOM, "link.max_clients are connected already"
            sockets.send(self.socket, (version, number, b"%d" % verdict, b"", b"", b""))
            self.refused += verdict != ADMITTED
            if reason and time.monotonic() - self._complained_s > COMPLAINT_PERIOD_S:
                self._complained_s = time.monotonic()
                log.warning("Refused a client at %s: %s", host.decode(errors="replace"), reason)
