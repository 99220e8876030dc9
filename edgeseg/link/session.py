"""The client's side of the protocol. It never waits: the blocking and the asyncio client both drive it."""

import itertools
import logging
from typing import get_args

from edgeseg.link.connection import Connection
from edgeseg.link.fetcher import Fetcher
from edgeseg.link.protocol import (
    ALERT_WINDOW,
    MAX_RUNS_SEEN,
    RENEWAL_S,
    Changes,
    Chunk,
    Decoder,
    LogPiece,
    Reply,
    Resume,
    Resumed,
    WantAlerts,
    WantChanges,
    WantFrames,
)
from edgeseg.records.flight import Cursor
from edgeseg.records.messages import AlertMessage, LinkState, MaskMessage, Message, Preview, Status
from edgeseg.records.packing import MalformedError

log = logging.getLogger(__name__)

SILENCE_S = 3.0
"""A status comes every second, so after this long the link counts as down."""
MIN_PATIENCE_S, MAX_PATIENCE_S = 4.0, 32.0
"""After this long it is dialled afresh. One picture can fill a slow radio for longer, so patience adapts."""


class Session:
    def __init__(self, connection: Connection, cursor: Cursor, now_s: float) -> None:
        self.masks, self.previews, self.window = True, False, 0
        self.archive, self.history = False, True
        self.status: Status | None = None
        self.malformed = 0
        self.fetcher = Fetcher(cursor)
        self.renew_s = now_s
        self.position = 0
        """The number of the last alert that this run has sent."""
        self._connection, self._cursor = connection, cursor
        self._decoder = Decoder(get_args(Reply))
        self.flight = ""
        self._resumed = self._fresh = False
        self._confirmed = self._seq = self._revision = 0
        self._stepped_s = self._heard_s = self._bulk_heard_s = now_s
        self._bulk_owed_s: float | None = None
        self._patience_s = MIN_PATIENCE_S

    def state(self, now_s: float) -> LinkState:
        connection, status = self._connection, self.status
        if status and status.source == "ended" and connection.problem.state != "refused":
            missing = 0 if connection.plain else status.last_alert - self.position
            owed = (
                f"{missing} alerts are still in its store, and come at its next start" if missing > 0 else ""
            )
            return LinkState("ended", owed or status.source_detail)
        if not (status and self._fresh and connection.is_up):
            return connection.problem
        if now_s - self._heard_s > SILENCE_S:
            return self._silence()
        if status.source != "ok":
            return LinkState("camera down", status.source_detail or status.source)
        return LinkState("faults found" if status.findings else "nothing found")

    def wake_s(self) -> float:
        """When `step` is next needed, if nothing arrives."""
        return min(self.renew_s, self._connection.reopen_s or self.renew_s)

    def step(self, now_s: float) -> Message | None:
        """Send what is due, and deal with one message at most."""
        if now_s - self._stepped_s > 2 * RENEWAL_S:  # It was the caller that was silent, not the aircraft.
            self._heard_s, self._bulk_owed_s = now_s, None
            self.fetcher.asked_s = self.fetcher.asked_s and now_s
        self._stepped_s = now_s
        self.dial(now_s)
        if now_s >= self.renew_s:
            self._renew(now_s)
        parts = self._connection.receive(now_s)
        if parts is None:
            return None
        self._heard_s = now_s
        try:
            return self._handle(self._decoder.decode(parts), now_s)
        except MalformedError as error:
            if not self.malformed:
                log.warning("Dropped a malformed message from %s (%s)", self._connection.address, error)
            self.malformed += 1
            return None

    def dial(self, now_s: float) -> None:
        """If it is time to."""
        if not self._connection.open_if_due(now_s):
            return
        self._heard_s = self._bulk_heard_s = now_s
        self._resumed = self._fresh = False
        self._bulk_owed_s = self.fetcher.asked_s = None
        self._resume()
        self._renew(now_s)

    def _resume(self) -> None:
        self._resumed = False
        seen = dict(itertools.islice(reversed(self._cursor.alerts.items()), MAX_RUNS_SEEN))
        self._connection.send(Resume(seen=seen, history=self.history), bulk=False)

    def _renew(self, now_s: float) -> None:
        self.renew_s = now_s + RENEWAL_S
        connection = self._connection
        owed_s = min(filter(None, (self._bulk_owed_s, self.fetcher.asked_s)), default=now_s)
        silent = now_s - self._heard_s > (self._patience_s if connection.is_up else MIN_PATIENCE_S)
        # An owed picture may be lost along with its own connection, while statuses still come by the other.
        if (silent or now_s - owed_s > 2 * self._patience_s) and connection.reopen_s is None:
            if connection.is_up and (self.masks or self.previews):
                self._patience_s = min(2 * self._patience_s, MAX_PATIENCE_S)
            connection.drop(self._silence(), now_s)
        elif connection.plain:
            connection.subscribe(*[b"mask"] * self.masks, *[b"preview"] * self.previews)
        elif self._resumed:
            self._ask_for_alerts()
            self._ask_for_frames()
            self._ask_for_records(now_s)

    def _silence(self) -> LinkState:
        return LinkState("link down", f"no answer from {self._connection.address}")

    def _handle(self, reply: Reply, now_s: float) -> Message | None:
        if isinstance(reply, AlertMessage):
            return reply if self._connection.plain or self._is_new(reply) else None
        if isinstance(reply, Status):
            self._note_status(reply, now_s)
            return reply
        if isinstance(reply, Resumed):
            self._note_resumed(reply, now_s)
            return None
        self._bulk_owed_s = None
        if isinstance(reply, MaskMessage | Preview):
            self._note_frame(reply, now_s)
            return reply
        return self._note_record(reply, now_s)

    def _is_new(self, alert: AlertMessage) -> bool:
        self.position = alert.number
        if self.position - self._confirmed >= ALERT_WINDOW // 3 or not self._connection.poller.poll(0):
            self._ask_for_alerts()
        if alert.number <= self._cursor.alerts.get(alert.run, 0):
            return False
        self._cursor.alerts.pop(alert.run, None)
        self._cursor.alerts[alert.run] = alert.number
        return True

    def _note_status(self, status: Status, now_s: float) -> None:
        filming = self.status and status.flight == self.status.flight and status.frames > self.status.frames
        if not (filming and (self.masks or self.previews)):
            self._bulk_owed_s = None
        elif self._bulk_owed_s is None:
            self._bulk_owed_s = now_s
        self.status, self._fresh = status, True
        if self._connection.plain:
            self.flight = status.flight
        elif self._resumed and status.flight != self.flight:
            self._resume()

    def _note_resumed(self, resumed: Resumed, now_s: float) -> None:
        if resumed.flight != self.flight:
            self.flight, self._seq, self._revision = resumed.flight, 0, 0
        # Only what came before the first meeting is left out, never a flight that was missed later.
        self._cursor.alerts |= resumed.skipped
        self.history = self._resumed = True
        self.position = self._confirmed = resumed.after
        self._ask_for_frames()
        self._ask_for_records(now_s)

    def _note_frame(self, frame: MaskMessage | Preview, now_s: float) -> None:
        if frame.flight != self.flight or self._connection.plain:
            return
        if frame.seq > self._seq:
            took_s = now_s - self._bulk_heard_s
            self._patience_s = min(max(2 * took_s, MIN_PATIENCE_S), MAX_PATIENCE_S)
            self._seq, self._bulk_heard_s = frame.seq, now_s
        if isinstance(frame, MaskMessage) or not self.masks:
            self._ask_for_frames()

    def _note_record(self, reply: Changes | LogPiece | Chunk, now_s: float) -> Message | None:
        message: Message | None = None
        if isinstance(reply, Chunk):
            message = self.fetcher.add_chunk(reply, now_s)
        elif isinstance(reply, LogPiece):
            message = self.fetcher.add_piece(reply, self.flight)
        elif reply.flight == self.flight:
            self.fetcher.note(reply)
            self._revision = reply.revision
        self._ask_for_records(now_s, changes=isinstance(reply, Changes) or not self.fetcher.busy)
        return message

    def _ask_for_alerts(self) -> None:
        self._confirmed = self.position
        self._connection.send(WantAlerts(flight=self.flight, after=self.position), bulk=False)

    def _ask_for_frames(self) -> None:
        request = WantFrames(
            flight=self.flight, after=self._seq, masks=self.masks, previews=self.previews, window=self.window
        )
        self._connection.send(request, bulk=True)

    def _ask_for_records(self, now_s: float, changes: bool = True) -> None:
        if request := self.fetcher.next_request(now_s):
            self._connection.send(request, bulk=True)
        if self.archive and changes:
            wish = WantChanges(flight=self.flight, after=self._revision, busy=self.fetcher.busy)
            self._connection.send(wish, bulk=True)
