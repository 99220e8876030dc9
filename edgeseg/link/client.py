"""The ground's end of the link."""

import asyncio
import math
import threading
import time
import weakref
from collections.abc import AsyncIterator, Iterator
from pathlib import Path

import zmq

from edgeseg.link.connection import Connection
from edgeseg.link.cursor import load_cursor, save_cursor
from edgeseg.link.keys import client_keys
from edgeseg.link.protocol import MAX_WINDOW
from edgeseg.link.session import Session
from edgeseg.link.sockets import LinkError, full_address
from edgeseg.records.flight import Cursor
from edgeseg.records.messages import AlertMessage, EvidenceMessage, LinkState, LogMessage, Message, Status
from edgeseg.settings.link import LinkSettings


class Client:
    """Every alert once and in order, the newest frames, and a status each second, whatever the link does.

    Iterate over it with `for` or `async for`. It reconnects by itself, and works only while it is being read:
    a reader that pauses holds nobody up, and gets its alerts afterwards.

    Args:
        keys: The folder that `edgeseg keys` made. Beyond loopback it defaults to that command's own folder.
        insecure: Do not use that default.
        masks, previews: Which parts of each frame to receive. A preview comes just before its mask.
        window: How many frames may be on their way. 0 lets the link's speed decide.
        history: Begin with the alerts of earlier flights that the aircraft has stored.
        archive: Also receive every flight's log and every finding's evidence, again whenever they change.
        states: Also receive a LinkState whenever it changes. Without this a wrong key raises LinkError.
        cursor: A file that remembers what was received, so that a restart goes on from there; or what a
            Store has already.
    """

    def __init__(
        self,
        address: str = LinkSettings().address,
        keys: str | Path | None = None,
        *,
        insecure: bool = False,
        masks: bool = True,
        previews: bool = False,
        window: int = 0,
        history: bool = True,
        archive: bool = False,
        states: bool = False,
        cursor: str | Path | Cursor | None = None,
    ) -> None:
        self.address = full_address(address)
        if not 0 <= window <= MAX_WINDOW:
            raise LinkError(f"a window is 0 to {MAX_WINDOW} frames, not {window}")
        source = Path(cursor).expanduser() if isinstance(cursor, str | Path) else cursor
        self._cursor, self._cursor_file = load_cursor(source), source if isinstance(source, Path) else None
        self._unsaved = False
        self._connection = Connection(self.address, client_keys(self.address, keys, insecure))
        self._session = session = Session(self._connection, self._cursor, time.monotonic())
        session.masks, session.previews, session.window = masks, previews, window
        session.history, session.archive = history or bool(self._cursor.alerts), archive
        self._hang_up = weakref.finalize(self, self._connection.close)
        self._hang_up.atexit = False
        self._states = states
        self._told: LinkState | None = None
        self._closed = False
        self._turn = threading.Lock()
        self._waiting: _Wait | None = None
        try:
            session.dial(time.monotonic())
        except BaseException:
            self.close()
            raise

    @property
    def state(self) -> LinkState:
        """Tells "link down" from "camera down" from "nothing found"."""
        return self._session.state(time.monotonic())

    @property
    def status(self) -> Status | None:
        """The latest, however old."""
        return self._session.status

    @property
    def flight(self) -> str:
        """The flight that the aircraft is on, or was last. Empty before the first contact."""
        return self._session.flight

    @property
    def malformed(self) -> int:
        """How many messages were dropped."""
        return self._session.malformed

    @property
    def plain(self) -> bool:
        """Whether the address is the PUB socket's, which does not repeat what a subscriber missed."""
        return self._connection.plain and self._connection.is_up

    def want(self, *, masks: bool, previews: bool) -> None:
        self._session.masks, self._session.previews = masks, previews
        self._ask_soon()

    def request_evidence(self, flight: str, finding: int) -> None:
        """It arrives among the other messages, with the topic "evidence"."""
        self._session.fetcher.want(flight, finding)
        self._ask_soon()

    def receive(self, timeout_s: float | None = None) -> Message | None:
        """None once the time is up or the client is closed."""
        deadline_s = time.monotonic() + (math.inf if timeout_s is None else timeout_s)
        with self._turn:
            message, wait_s = self._step(deadline_s)
            while wait_s is not None:
                self._connection.poller.poll(math.ceil(1e3 * wait_s))
                message, wait_s = self._step(deadline_s)
        return message

    async def receive_async(self, timeout_s: float | None = None) -> Message | None:
        """As `receive`. Cancelling it loses nothing."""
        deadline_s = time.monotonic() + (math.inf if timeout_s is None else timeout_s)
        self._save()
        await asyncio.sleep(0)
        while True:
            message, wait_s = self._step(deadline_s)
            if wait_s is None:
                return message
            # A socket's descriptor signals only changes, so first take what is there.
            if self._connection.poller.poll(0):
                await asyncio.sleep(0)
                continue
            self._waiting = waiting = _Wait(self._connection.poller, wait_s)
            try:
                await waiting.future
            finally:
                waiting.end()

    def close(self) -> None:
        """Ends the iteration within a second: `for` from any thread, and `async for` from any task."""
        self._closed = True
        if self._waiting:
            self._waiting.end()
        if self._turn.acquire(blocking=False):  # Otherwise the reader has the sockets, and closes them.
            try:
                self._step(0.0)
            finally:
                self._turn.release()

    def __iter__(self) -> Iterator[Message]:
        return self

    def __next__(self) -> Message:
        if (message := self.receive()) is None:
            raise StopIteration
        return message

    def __aiter__(self) -> AsyncIterator[Message]:
        return self

    async def __anext__(self) -> Message:
        if (message := await self.receive_async()) is None:
            raise StopAsyncIteration
        return message

    def __enter__(self) -> "Client":
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        # A message whose handling raised has not been dealt with, and should come again.
        self._unsaved &= kind is None or kind is GeneratorExit
        self.close()

    async def __aenter__(self) -> "Client":
        return self

    async def __aexit__(self, kind: type[BaseException] | None, *_: object) -> None:
        self.__exit__(kind)

    def _step(self, deadline_s: float) -> tuple[Message | None, float | None]:
        """A message if there is one, and how long to wait for one: None if the wait is over."""
        if self._closed:
            self._hang_up()
        self._save()
        if self._closed:
            return None, None
        now_s = time.monotonic()
        state = self._session.state(now_s)
        if self._states and state != self._told:
            self._told = state
            return state, None
        if state.lasting and state is not self._told and not self._states:
            self._told = state
            raise LinkError(state.detail)
        message = self._session.step(now_s)
        self._unsaved = isinstance(message, AlertMessage | LogMessage | EvidenceMessage)
        if message or now_s >= deadline_s:
            return message, None
        if self._session.state(now_s) != state or self._connection.has_leftovers:
            return None, 0.0
        return None, max(0.0, min(self._session.wake_s(), deadline_s) - now_s)

    def _save(self) -> None:
        if self._unsaved and self._cursor_file:
            save_cursor(self._cursor_file, self._cursor)
        self._unsaved = False

    def _ask_soon(self) -> None:
        self._session.renew_s = 0.0
        if self._waiting:
            self._waiting.end()


class _Wait:
    """A future that is done when one of the sockets stirs, or the time is up."""

    def __init__(self, poller: zmq.Poller, seconds: float) -> None:
        self._loop = asyncio.get_running_loop()
        self.future = self._loop.create_future()
        self._timer = self._loop.call_later(seconds, self.end)
        self._descriptors = [socket.fileno() for socket, _ in poller.sockets]
        for descriptor in self._descriptors:
            self._loop.add_reader(descriptor, self.end)

    def end(self) -> None:
        self._timer.cancel()
        while self._descriptors:
            self._loop.remove_reader(self._descriptors.pop())
        if not self.future.done():
            self.future.set_result(None)
