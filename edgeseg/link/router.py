"""The link socket: frames by credit, alerts by cursor, logs and evidence on request.

Nothing is sent that a client has not made room for, so a slow one has no queue to fall behind in.
"""

import time
from collections import deque
from collections.abc import Mapping
from typing import Any, Protocol

from edgeseg.link import protocol, sockets
from edgeseg.link.protocol import (
    ALERT_WINDOW,
    RENEWAL_S,
    Changes,
    Chunk,
    Decoder,
    LogPiece,
    Parts,
    Resume,
    Resumed,
    WantAlerts,
    WantChanges,
    WantEvidence,
    WantFrames,
    WantLog,
    encode,
)
from edgeseg.link.reel import Reel
from edgeseg.link.sockets import Socket
from edgeseg.records.flight import Entry, Flight, FlightLog, Sighting
from edgeseg.records.messages import AlertMessage
from edgeseg.records.packing import MalformedError

AWAKE_S = 2.5 * RENEWAL_S
FORGET_S = 60.0
QUICK_S, QUICK_WINDOW = 0.05, 4
"""While frames are acknowledged this quickly, this many may be on their way. Otherwise, one."""
CRAWLING_S, RECOVERED_S = 1.0, 0.25
"""Previews shrink when a frame takes this long, since alerts share the radio, and grow again at this."""
ENTRIES_A_MESSAGE, WAYPOINTS_A_MESSAGE = 100, 100
REQUESTS_A_TURN = 64
FETCHING_S = 0.2
"""This long after one piece of a log or of evidence, the request for the next is expected."""


class Archive(Protocol):
    """Where alerts, logs and evidence come from: see `edgeseg.store.journal.Journal`."""

    flight: Flight
    start: int
    released: int
    revision: int

    def resume(self, seen: Mapping[str, int]) -> int: ...
    def earlier(self) -> dict[str, int]: ...
    def alerts(self, after: int, limit: int) -> list[AlertMessage]: ...
    def catalogue(self, after: int, limit: int) -> tuple[list[Entry], int]: ...
    def log(self, flight: str, start: int, limit: int) -> FlightLog | None: ...
    def sighting(self, flight: str, finding: int) -> Sighting | None: ...


class Peer:
    """One connection. All of this can be forgotten: the next request brings back what matters."""

    def __init__(self, route: bytes) -> None:
        self.route = route
        self.heard_s = 0.0
        self.alerts: WantAlerts | None = None
        self.last_alert = 0
        self.unconfirmed: deque[int] = deque()
        self.frames: WantFrames | None = None
        self.last_seq = 0
        self.on_the_way: deque[tuple[int, float]] = deque()
        self.round_trip_s = QUICK_S
        self.crawling = False
        self.changes: WantChanges | None = None
        self.last_revision = 0
        self.fetch: WantLog | WantEvidence | None = None
        """Not answered yet, because the disk was slow."""

    def has_credit(self, now_s: float) -> bool:
        if self.frames is None or not self.on_the_way:
            return self.frames is not None
        quick = max(self.round_trip_s, now_s - self.on_the_way[0][1]) < QUICK_S
        return len(self.on_the_way) < (self.frames.window or (QUICK_WINDOW if quick else 1))


class Router:
    def __init__(self, socket: Socket, archive: Archive, reel: Reel, max_peers: int) -> None:
        self.malformed = 0
        self._socket, self._archive, self._reel, self._max_peers = socket, archive, reel, max_peers
        self._flight = archive.flight.id
        self._decoder = Decoder(protocol.Request.__subclasses__())
        self._peers: dict[bytes, Peer] = {}
        self._status: Parts | None = None
        self._busy_until_s = 0.0

    def clients(self, now_s: float) -> int:
        return sum(peer.alerts is not None for peer in self._awake(now_s))

    def wants_frames(self) -> bool:
        return any(peer.frames for peer in self._peers.values())

    def can_wait(self, now_s: float) -> bool:
        """Whether all that clients are likely to send is credit for frames that are still to come."""
        return now_s > self._busy_until_s and not any(
            (peer.alerts and peer.last_alert < self._archive.released)
            or (peer.frames and self._reel.has_more(peer.last_seq, now_s))
            for peer in self._awake(now_s)
        )

    def is_drained(self, now_s: float) -> bool:
        """Whether every client that is listening has confirmed all there is."""
        return not any(
            (peer.alerts and peer.alerts.after < self._archive.released)
            or (peer.frames and (peer.on_the_way or self._reel.has_more(peer.last_seq, now_s)))
            or (peer.changes and (peer.changes.busy or peer.changes.after < self._archive.revision))
            for peer in self._awake(now_s)
        )

    def send_status(self, status: Parts, now_s: float) -> None:
        self._status = status
        for peer in self._awake(now_s):
            if peer.alerts:
                self._send(peer, status)
        self._peers = {route: peer for route, peer in self._peers.items() if now_s - peer.heard_s < FORGET_S}

    def send_alerts(self) -> None:
        for peer in list(self._peers.values()):
            self._send_alerts(peer)

    def send_bulk(self, now_s: float) -> None:
        for peer in list(self._peers.values()):
            self._send_bulk(peer, now_s)

    def answer(self, now_s: float) -> None:
        """Take a turn's worth of requests, so that a flood of them holds no alert up."""
        for _ in range(REQUESTS_A_TURN):
            if not (parts := sockets.receive(self._socket)):
                return
            try:
                request = self._decoder.decode(parts[1:])
            except MalformedError:
                self.malformed += 1
                continue
            peer = self._peers.get(parts[0]) or self._meet(parts[0])
            peer.heard_s = now_s
            self._answer(peer, request, now_s)
            if peer.fetch:
                self._send_piece(peer, peer.fetch, now_s)
        self._busy_until_s = now_s + FETCHING_S

    def _meet(self, route: bytes) -> Peer:
        if len(self._peers) >= self._max_peers:
            del self._peers[min(self._peers.values(), key=lambda peer: peer.heard_s).route]
        self._peers[route] = Peer(route)
        return self._peers[route]

    def _answer(self, peer: Peer, request: protocol.Request, now_s: float) -> None:
        if isinstance(request, Resume):
            self._resume(peer, request)
        elif isinstance(request, (WantLog, WantEvidence)):
            peer.fetch = request
        elif isinstance(request, WantAlerts) and request.flight != self._flight:
            # Its numbers mean nothing to this run. The status tells it so.
            if self._status:
                self._send(peer, self._status)
        elif isinstance(request, WantAlerts):
            peer.alerts, peer.last_alert = request, max(peer.last_alert, request.after)
            while peer.unconfirmed and peer.unconfirmed[0] <= request.after:
                peer.unconfirmed.popleft()
            self._send_alerts(peer)
        elif isinstance(request, WantFrames) and request.flight == self._flight:
            peer.frames = request if request.masks or request.previews else None
            peer.last_seq = max(peer.last_seq, request.after)
            while peer.on_the_way and (peer.on_the_way[0][0] <= request.after or not peer.frames):
                peer.round_trip_s = now_s - peer.on_the_way.popleft()[1]
                peer.crawling = peer.round_trip_s > (RECOVERED_S if peer.crawling else CRAWLING_S)
            self._send_bulk(peer, now_s)
        elif isinstance(request, WantChanges) and request.flight == self._flight:
            peer.changes = request
            self._send_bulk(peer, now_s)

    def _resume(self, peer: Peer, request: Resume) -> None:
        after = self._archive.resume(request.seen)
        skipping = not request.history and after < self._archive.start
        after = self._archive.start if skipping else after
        resumed = Resumed(**self._stamp(), after=after, skipped=self._archive.earlier() if skipping else {})
        if self._send(peer, encode(resumed)):
            peer.alerts, peer.last_alert = WantAlerts(flight=self._flight, after=after), after
            peer.unconfirmed.clear()
            if self._status:
                self._send(peer, self._status)
            self._send_alerts(peer)

    def _send_alerts(self, peer: Peer) -> None:
        while peer.alerts and peer.last_alert < self._archive.released:
            alerts = self._archive.alerts(peer.last_alert, ALERT_WINDOW - len(peer.unconfirmed))
            if not alerts:
                return
            for alert in alerts:
                if not self._send(peer, encode(alert)):
                    return
                peer.last_alert = alert.number
                peer.unconfirmed.append(alert.number)

    def _send_bulk(self, peer: Peer, now_s: float) -> None:
        while peer.frames and peer.has_credit(now_s) and self._reel.has_more(peer.last_seq, now_s):
            seq, messages = self._reel.next(
                peer.last_seq, peer.frames.masks, peer.frames.previews, peer.crawling
            )
            if not all(self._send(peer, parts) for parts in messages):
                return
            peer.last_seq = seq
            peer.on_the_way.append((seq, now_s))
        if peer.changes and peer.last_revision <= peer.changes.after < self._archive.revision:
            entries, revision = self._archive.catalogue(peer.changes.after, ENTRIES_A_MESSAGE)
            if self._send(peer, encode(Changes(**self._stamp(), entries=entries, revision=revision))):
                peer.last_revision = revision

    def _send_piece(self, peer: Peer, request: WantLog | WantEvidence, now_s: float) -> None:
        try:
            piece = self._log_piece(request) if isinstance(request, WantLog) else self._chunk(request)
        except TimeoutError:  # It is tried again at the client's next request.
            return
        peer.fetch, self._busy_until_s = None, now_s + FETCHING_S
        self._send(peer, encode(piece))

    def _log_piece(self, request: WantLog) -> LogPiece:
        log = self._archive.log(request.flight, request.start, WAYPOINTS_A_MESSAGE)
        more = log is not None and len(log.path) == WAYPOINTS_A_MESSAGE
        return LogPiece(**self._stamp(request.flight), log=log, start=request.start, more=more)

    def _chunk(self, request: WantEvidence) -> Chunk:
        sighting = self._archive.sighting(request.flight, request.finding)
        if sighting is None:
            return Chunk(**self._stamp(request.flight), finding=request.finding)
        return Chunk(
            **self._stamp(request.flight),
            finding=request.finding,
            view=sighting.view,
            hotspot=sighting.hotspot,
            offset=request.offset,
            total=len(sighting.data),
            data=sighting.data[request.offset : request.offset + request.size],
        )

    def _stamp(self, flight: str | None = None) -> dict[str, Any]:
        aircraft = self._archive.flight.aircraft
        return {"aircraft": aircraft, "time_ns": time.time_ns(), "flight": flight or self._flight}

    def _awake(self, now_s: float) -> list[Peer]:
        return [peer for peer in self._peers.values() if now_s - peer.heard_s < AWAKE_S]

    def _send(self, peer: Peer, parts: Parts) -> bool:
        if not (sent := sockets.send(self._socket, (peer.route, *parts))):
            self._peers.pop(peer.route, None)
        return sent
