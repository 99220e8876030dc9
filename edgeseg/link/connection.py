"""A client's sockets: opened afresh after every fault, with the fault put into words."""

from collections import deque

import zmq

from edgeseg.link import sockets
from edgeseg.link.gate import UNKNOWN_KEY
from edgeseg.link.keys import ClientKeys
from edgeseg.link.protocol import MAX_MESSAGE_BYTES, Request, encode
from edgeseg.link.sockets import LinkError, Socket
from edgeseg.records.messages import LinkState

RETRY_S, REFUSED_RETRY_S = 0.1, 2.0
STRIKES = 4
PLAIN_TOPICS = (b"alert", b"status")
# The start of a ZMTP 3 greeting (rfc.zeromq.org/spec/37). The answer names the security mechanism.
GREETING, MECHANISM = b"\xff" + bytes(8) + b"\x7f\x03", slice(12, 32)
WATCHED = zmq.EVENT_HANDSHAKE_SUCCEEDED | zmq.EVENT_HANDSHAKE_FAILED_AUTH | zmq.EVENT_DISCONNECTED


class Connection:
    """Two DEALER sockets, so that no picture holds an alert up; or one SUB, if the port turns out to be PUB.

    ZeroMQ cannot be left to reconnect alone: it gives up for good after a refusal or an oversized message.
    """

    def __init__(self, address: str, keys: ClientKeys | None) -> None:
        self.address = address
        self.plain = False
        """The other end is the PUB socket."""
        self.is_up = False
        self.problem = LinkState("connecting", address)
        """Why it is not up."""
        self.poller = zmq.Poller()
        self.reopen_s: float | None = 0.0
        self._keys = keys
        self._context = zmq.Context()
        self._lines: list[Socket] = []
        self._listeners: list[Socket] = []
        self._probe: Socket | None = None
        self._greeting: bytes | None = None
        self._strikes = 0
        self._topics: set[bytes] = set()
        self._received: deque[list[bytes]] = deque()

    @property
    def has_leftovers(self) -> bool:
        """Whether messages remain from sockets that are closed."""
        return bool(self._received)

    def close(self) -> None:
        self._hang_up()
        self._context.term()

    def open_if_due(self, now_s: float) -> bool:
        if self.reopen_s is None or now_s < self.reopen_s or self._received:
            return False
        self.reopen_s = None
        for kind in (zmq.SUB,) if self.plain else (zmq.DEALER, zmq.DEALER):
            line = self._watch(sockets.new_socket(self._context, kind, self.address))
            line.maxmsgsize = MAX_MESSAGE_BYTES
            if self._keys:
                line.curve_publickey, line.curve_secretkey = self._keys.public, self._keys.secret
                line.curve_serverkey = self._keys.aircraft
            self._lines.append(line)
            self._listeners.append(self._watch(sockets.monitor(line, WATCHED)))
            self._connect(line)
        return True

    def send(self, request: Request, *, bulk: bool) -> None:
        if self._lines and not self.plain:
            sockets.send(self._lines[bulk], encode(request))

    def subscribe(self, *topics: bytes) -> None:
        if self._lines and self.plain:
            wanted = {*topics, *PLAIN_TOPICS}
            for topic in wanted ^ self._topics:
                self._lines[0].set(zmq.SUBSCRIBE if topic in wanted else zmq.UNSUBSCRIBE, topic)
            self._topics = wanted

    def receive(self, now_s: float) -> list[bytes] | None:
        """Never waits. Alerts come first, and what arrived before a fault comes before the fault."""
        if not self._received:
            ready = dict(self.poller.poll(0))
            for line in self._lines:
                if line in ready:
                    self.is_up = True
                    return sockets.receive(line)
            if self._probe in ready:
                self._read_greeting(now_s)
            elif ready:
                self._read_events(now_s)
        return self._received.popleft() if self._received else None

    def drop(self, problem: LinkState | None, reopen_s: float) -> None:
        for line in self._lines:
            while parts := sockets.receive(line):
                self._received.append(parts)
        self._hang_up()
        self.problem, self.reopen_s = problem or self.problem, reopen_s

    def _read_events(self, now_s: float) -> None:
        for event, value in [item for listener in self._listeners for item in sockets.events(listener)]:
            if event == zmq.EVENT_HANDSHAKE_SUCCEEDED:
                self.is_up, self._strikes = True, 0
                if self.problem.state == "refused":
                    self.problem = LinkState("connecting", self.address)
                continue
            if event == zmq.EVENT_HANDSHAKE_FAILED_AUTH and value == UNKNOWN_KEY:
                self._refuse(
                    "does not allow this client's key; add it to the aircraft's clients folder", now_s
                )
            elif event == zmq.EVENT_HANDSHAKE_FAILED_AUTH:
                self._refuse("has as many clients as it allows", now_s, lasting=False)
            elif self.is_up:
                self.drop(LinkState("link down", f"{self.address} closed the connection"), now_s + RETRY_S)
            else:
                self._ask_why()
            return

    def _ask_why(self) -> None:
        """A handshake fails alike for a wrong key, a PUB port, and a relay with nothing behind it."""
        self._hang_up()
        self._probe = self._watch(sockets.new_socket(self._context, zmq.STREAM, self.address))
        self._connect(self._probe)

    def _read_greeting(self, now_s: float) -> None:
        assert self._probe
        route, data = self._probe.recv_multipart()
        if self._greeting is None:  # An empty message opens the stream, and another ends it.
            self._greeting = b""
            sockets.send(self._probe, (route, GREETING))
            return
        self._greeting += data
        if self._greeting[:1] not in (b"", GREETING[:1]):
            self._refuse("is not an edgeseg daemon", now_s)
        elif len(self._greeting) >= MECHANISM.stop:
            self._judge(self._greeting[MECHANISM].startswith(b"CURVE"), now_s)
        elif not data:
            self._strikes = 0
            self.drop(LinkState("link down", f"nothing answers behind {self.address}"), now_s + RETRY_S)

    def _judge(self, wants_keys: bool, now_s: float) -> None:
        self._strikes += 1
        if wants_keys and not self._keys:
            self._refuse("needs keys; pass --keys with the ground folder that `edgeseg keys` made", now_s)
        elif self._keys and not wants_keys:
            self._refuse("has no keys; give it keys, or connect with --insecure and no --keys", now_s)
        elif self._strikes < STRIKES:
            self.plain = not self.plain
            self.drop(None, now_s)
        elif wants_keys:
            self._refuse(
                "has another key than this client's aircraft.key; use keys that were made together", now_s
            )
        else:
            self._refuse("is not an edgeseg daemon", now_s)

    def _refuse(self, reason: str, now_s: float, *, lasting: bool = True) -> None:
        self.drop(LinkState("refused", f"{self.address} {reason}", lasting), now_s + REFUSED_RETRY_S)
        self._strikes = 0

    def _connect(self, socket: Socket) -> None:
        try:
            socket.connect(self.address)
        except zmq.ZMQError as error:
            raise LinkError(f"cannot connect to {self.address}: {sockets.cause(error)}") from None

    def _watch(self, socket: Socket) -> Socket:
        self.poller.register(socket, zmq.POLLIN)
        return socket

    def _hang_up(self) -> None:
        for line in self._lines:
            line.monitor(None, 0)
        for socket, _ in self.poller.sockets:
            socket.close()
        self.poller = zmq.Poller()
        self._lines, self._listeners, self._probe, self._greeting = [], [], None, None
        self.is_up, self._topics = False, set()
