"""One browser's WebSocket: news as JSON, and one picture for each that it asks for."""

import asyncio
import contextlib
import time
from collections.abc import Mapping

import msgspec
from starlette.websockets import WebSocket, WebSocketDisconnect

from edgeseg.ground.aircraft import Aircraft
from edgeseg.ground.cards import Card, finding_card, flight_card
from edgeseg.ground.ledger import Ledger
from edgeseg.ground.picture import Picture
from edgeseg.records.flight import LOG, FlightLog, Waypoint

NEWS_PERIOD_S = 0.1
HEARTBEAT_S = 0.5
# The first send to a browser that has gone raises the one, and any later send the other.
GONE = (WebSocketDisconnect, RuntimeError)


class Request(msgspec.Struct):
    watch: str | None
    """Send the next picture of the aircraft at this address."""


class Viewer:
    """Nothing is queued for a browser. When it can take more, it gets whatever is newest then."""

    def __init__(self, socket: WebSocket, ledger: Ledger, fleet: Mapping[str, Aircraft]) -> None:
        self._socket, self._ledger, self._fleet = socket, ledger, fleet
        self._revision = -1
        self._paths: dict[str, list[Waypoint]] = {}
        self._picture: Picture | None = None

    async def serve(self) -> None:
        await self._socket.accept()
        news = asyncio.create_task(self._send_news())
        picture = None
        try:
            while (message := await self._socket.receive())["type"] == "websocket.receive":
                request = msgspec.json.decode(message.get("text") or "", type=Request)
                if picture:
                    picture.cancel()
                if aircraft := self._fleet.get(request.watch or ""):
                    picture = asyncio.create_task(self._send_picture(aircraft))
        except msgspec.DecodeError:
            await self._socket.close(1003)
        finally:
            for task in filter(None, (news, picture)):
                task.cancel()

    async def _send_picture(self, aircraft: Aircraft) -> None:
        self._picture = await aircraft.next_picture(self._picture)
        with contextlib.suppress(*GONE):
            await self._socket.send_bytes(self._picture.pack())

    async def _send_news(self) -> None:
        due_s = 0.0
        with contextlib.suppress(*GONE):
            while True:
                if self._ledger.revision > self._revision or time.monotonic() >= due_s:
                    due_s = time.monotonic() + HEARTBEAT_S
                    await self._socket.send_text(msgspec.json.encode(self._news()).decode())
                await asyncio.sleep(NEWS_PERIOD_S)

    def _news(self) -> Card:
        ledger, complete = self._ledger, self._revision < 0
        changed = list(ledger.changed_since(self._revision))
        self._revision = ledger.revision
        return {
            "complete": complete,
            "problem": ledger.problem and f"The station cannot store findings: {ledger.problem}",
            "aircraft": [aircraft.card() for aircraft in self._fleet.values()],
            "flights": [self._flight(ledger.logs[flight]) for flight, number in changed if number == LOG],
            "findings": [
                finding_card(ledger.findings[flight, number], ledger.aircraft[flight])
                for flight, number in changed
                if number != LOG
            ],
        }

    def _flight(self, flight_log: FlightLog) -> Card:
        sent = self._paths.get(flight_log.flight.id, [])
        self._paths[flight_log.flight.id] = flight_log.path
        return flight_card(flight_log, len(sent) if flight_log.path[: len(sent)] == sent else 0)
