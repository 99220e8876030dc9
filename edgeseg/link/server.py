"""The aircraft's end: one thread that owns both sockets, and sleeps unless there is something to do."""

import ctypes
import select
import socket
import threading
import time
from collections import deque
from collections.abc import Callable

import zmq
from msgspec import structs

from edgeseg.link import sockets
from edgeseg.link.gate import Door, Gate
from edgeseg.link.keys import aircraft_keys
from edgeseg.link.protocol import ALERT_WINDOW, Parts, encode
from edgeseg.link.reel import MAX_STILLS, Reel, Shot
from edgeseg.link.router import Archive, Router
from edgeseg.link.sockets import PUBLISH_PORT, full_address
from edgeseg.records.messages import Status
from edgeseg.settings.link import LinkSettings

JOIN_S, HANDSHAKE_S, MAX_JOIN_S = 0.3, 0.15, 1.5
"""A waiting subscriber tries again every 0.1 to 0.2 s, and then needs a moment to say what it wants."""
MAX_WAITING_BYTES = 32_000_000
PUBLISH_QUEUE = 2000
MIN_LINGER_S, MAX_LINGER_S = 0.2, 1.0
DRAIN_CHECK_MS = 50
DOZE_MS = 40
"""After a frame, requests wait this long for the next, so that one wake-up serves all. Under QUICK_S."""

# Python's own write gives the interpreter to the thread that it wakes, and the frame loop then waits until
# every client has been served. This way that thread runs once the loop has finished with the frame.
_write_holding_gil = ctypes.PyDLL(None).write


class Server:
    """Binds at once, and serves from `start` on. No call but `close` waits for the network."""

    def __init__(self, settings: LinkSettings) -> None:
        publish, link = full_address(settings.publish, PUBLISH_PORT), full_address(settings.address)
        publish_keys = aircraft_keys(publish, settings.keys, settings.insecure)
        link_keys = publish_keys if settings.keys else aircraft_keys(link, None, settings.insecure)
        self.failure: BaseException | None = None
        self._context = zmq.Context()
        self._alarm, self._bell = socket.socketpair()
        self._bell.setblocking(False)
        self._thread: threading.Thread | None = None
        self._shots: list[Shot] = []
        self._shots_turn = threading.Lock()
        self._statuses: deque[Status] = deque(maxlen=8)
        self._reel = Reel()
        self._subscriptions: set[bytes] = set()
        self._frames_wanted = self._sent_frame = False
        self._published = 0
        self._farewell: tuple[Status | None, Callable[[], float]] | None = None
        # To a subscriber XPUB is PUB. It also tells us whether there is one.
        self._publish = Door(self._context, zmq.XPUB, publish, publish_keys, settings.max_clients)
        self._link = Door(self._context, zmq.ROUTER, link, link_keys, 2 * settings.max_clients)
        self._gate = Gate(self._context, self._publish, self._link)
        self._configure(self._publish.socket, self._link.socket)
        try:
            self._publish.open("--publish")
            self._link.open("--link")
        except BaseException:
            self.close()
            raise
        self.publish_address, self.link_address = self._publish.address, self._link.address

    @staticmethod
    def _configure(publish: sockets.Socket, link: sockets.Socket) -> None:
        publish.sndhwm = PUBLISH_QUEUE
        # Not heartbeats, which can abort a stock subscriber that has paused.
        publish.tcp_keepalive, publish.tcp_keepalive_idle, publish.tcp_keepalive_intvl = 1, 10, 5
        link.router_mandatory = True
        link.sndhwm, link.rcvhwm = 3 * ALERT_WINDOW, 64
        link.heartbeat_ivl, link.heartbeat_timeout = 5_000, 20_000

    def start(self, archive: Archive) -> None:
        self._archive, self._published = archive, archive.start
        self._started_s = time.monotonic()
        self._router = Router(self._link.socket, archive, self._reel, 2 * self._link.limit)
        self._thread = threading.Thread(target=self._run, name="link", daemon=True)
        self._thread.start()

    def wait_for_subscribers(self) -> None:
        """Give those that were started first the time to join: PUB keeps nothing for latecomers."""
        opened_s = self._started_s
        while True:
            knocked_s = max(self._link.knocked_s, self._publish.knocked_s)
            until_s = min(max(opened_s + JOIN_S, knocked_s + HANDSHAKE_S), opened_s + MAX_JOIN_S)
            if (left_s := until_s - time.monotonic()) <= 0:
                return
            time.sleep(left_s)

    def send_shot(self, shot: Shot, size_bytes: int) -> None:
        """If the link's thread lags, old frames are dropped, but old stills keep their masks."""
        if not (self._frames_wanted or shot.still):
            return
        room = max(2, MAX_WAITING_BYTES // max(size_bytes, 100_000))
        with self._shots_turn:
            self._shots.append(shot)
            if shot.still and len(self._shots) > room:
                self._shots[-room - 1].keep_only_mask()
            del self._shots[: -(MAX_STILLS if shot.still else room)]
        self.wake()

    def send_status(self, status: Status) -> None:
        self._statuses.append(status)
        self.wake()

    def wake(self) -> None:
        """Call when the archive has news."""
        _write_holding_gil(self._bell.fileno(), b"!", ctypes.c_size_t(1))

    def close(self, last_status: Status | None = None, deadline_s: Callable[[], float] = lambda: 0.0) -> None:
        """Wait until the clients that are listening have everything, or until a deadline that may move."""
        self._farewell = last_status, deadline_s
        if self._thread:
            self.wake()
            self._thread.join()
        else:
            self._close_sockets()
        self._alarm.close()
        self._bell.close()

    def _run(self) -> None:
        try:
            self._serve()
        except BaseException as error:
            self.failure = error
            raise
        finally:
            self._close_sockets()

    def _close_sockets(self) -> None:
        for door in (self._publish, self._link):
            door.socket.monitor(None, 0)
        self._context.destroy()

    def _serve(self) -> None:
        duties = {
            self._link.socket: lambda: self._router.answer(time.monotonic()),
            self._publish.socket: self._note_subscriptions,
            self._gate.socket: self._gate.answer,
            self._link.listener: self._link.count,
            self._publish.listener: self._publish.count,
            self._alarm.fileno(): self._send_news,  # Last, so that a frame finds its credit there.
        }
        poller = zmq.Poller()
        for source in duties:
            poller.register(source, zmq.POLLIN)
        alarm_only = select.poll()
        alarm_only.register(self._alarm, select.POLLIN)
        while not self._is_done():
            if self._sent_frame and not self._farewell and self._router.can_wait(time.monotonic()):
                alarm_only.poll(DOZE_MS)
            self._sent_frame = False
            for source, _ in poller.poll(DRAIN_CHECK_MS if self._farewell else None):
                duties[source]()
            self._frames_wanted = self._router.wants_frames() or self._is_subscribed(b"mask", b"preview")

    def _is_done(self) -> bool:
        if self._farewell is None:
            return False
        last_status, deadline_s = self._farewell
        self._send_waiting()
        left_s = deadline_s() - time.monotonic()
        if left_s > 0 and not self._router.is_drained(time.monotonic()):
            return False
        if last_status:
            self._send_status(last_status)
        self._link.socket.linger = round(1e3 * MIN_LINGER_S)
        self._publish.socket.linger = round(1e3 * min(max(left_s, MIN_LINGER_S), MAX_LINGER_S))
        return True

    def _send_news(self) -> None:
        self._alarm.recv(4096)
        self._send_waiting()

    def _send_waiting(self) -> None:
        self._send_alerts()
        while self._statuses:
            self._send_status(self._statuses.popleft())
        with self._shots_turn:
            shots, self._shots = self._shots, []
        for shot in shots:
            self._reel.add(shot)
            self._sent_frame = True
            for preview in shot.preview() if self._is_subscribed(b"preview") else ():
                self._broadcast(preview)
            if self._is_subscribed(b"mask"):
                self._broadcast(shot.mask())
        self._router.send_bulk(time.monotonic())

    def _send_alerts(self) -> None:
        if self._published < self._archive.released:
            while alerts := self._archive.alerts(self._published, PUBLISH_QUEUE):
                for alert in alerts:
                    self._broadcast(encode(alert))
                self._published = alerts[-1].number
            self._router.send_alerts()

    def _send_status(self, status: Status) -> None:
        now_s = time.monotonic()
        parts = encode(
            structs.replace(
                status,
                last_alert=self._published,
                clients=self._router.clients(now_s),
                subscribers=self._publish.connections,
                malformed=self._router.malformed,
                refused=self._gate.refused,
            )
        )
        self._broadcast(parts)
        self._router.send_status(parts, now_s)

    def _broadcast(self, parts: Parts) -> None:
        sockets.send(self._publish.socket, parts)

    def _note_subscriptions(self) -> None:
        parts = sockets.receive(self._publish.socket) or [b""]
        change, prefix = parts[0][:1], parts[0][1:]
        # Previews are costly, so subscribing to everything does not ask for them.
        if b"mask".startswith(prefix) or b"preview".startswith(prefix):
            if change == b"\1":
                self._subscriptions.add(prefix)
            elif change == b"\0":
                self._subscriptions.discard(prefix)

    def _is_subscribed(self, *topics: bytes) -> bool:
        return any(topic.startswith(prefix or b"mask") for prefix in self._subscriptions for topic in topics)
