"""The station's addresses: the page, its WebSocket, pictures, reviews and exports."""

import asyncio
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Literal

import msgspec
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Mount, Route, WebSocketRoute
from starlette.staticfiles import StaticFiles
from starlette.websockets import WebSocket

from edgeseg.ground.aircraft import Aircraft
from edgeseg.ground.cards import finding_card
from edgeseg.ground.close_up import close_up_jpeg
from edgeseg.ground.ledger import Key, Ledger
from edgeseg.ground.viewer import Viewer
from edgeseg.settings.survey import SurveySettings
from edgeseg.store import Store, StoreError
from edgeseg.survey.evidence import evidence_jpeg
from edgeseg.survey.exports import EXPORTS
from edgeseg.survey.report import render_html

PAGE = Path(__file__).with_name("page")
LONGEST_NOTE = 10_000
LARGEST_EDIT_BYTES = 8 * LONGEST_NOTE
REPORT_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'; frame-ancestors 'none'"


class Edit(msgspec.Struct, forbid_unknown_fields=True, omit_defaults=True):
    verdict: Literal["unreviewed", "confirmed", "dismissed"] | None = None
    note: Annotated[str, msgspec.Meta(max_length=LONGEST_NOTE)] | None = None


class Endpoints:
    def __init__(self, ledger: Ledger, fleet: Mapping[str, Aircraft], survey: SurveySettings) -> None:
        self._ledger, self._fleet, self._survey = ledger, fleet, survey
        # One picture and one export at a time leave the live picture its share of the processor.
        self._drawing, self._exporting = asyncio.Lock(), asyncio.Lock()

    def app(self) -> Starlette:
        routes = [
            WebSocketRoute("/live", self._live),
            Route("/findings/{flight:path}/{number:int}/picture.jpg", self._picture),
            Route("/findings/{flight:path}/{number:int}", self._review, methods=["PATCH"]),
            Route("/export/{name}", self._export),
            Mount("/", StaticFiles(directory=PAGE, html=True)),
        ]
        return Starlette(routes=routes, exception_handlers={StoreError: _store_failed})

    async def _live(self, socket: WebSocket) -> None:
        await Viewer(socket, self._ledger, self._fleet).serve()

    async def _picture(self, request: Request) -> Response:
        key = self._finding(request)
        to_jpeg = close_up_jpeg if "close-up" in request.query_params else evidence_jpeg

        def draw() -> bytes | None:
            evidence = self._ledger.store.evidence(*key)
            return to_jpeg(evidence) if evidence else None

        async with self._drawing:
            jpeg = await asyncio.to_thread(draw)
        if jpeg is None:
            raise HTTPException(404, "This finding has no picture.")
        # The page names the view in the address, so a better view has a new address.
        keeping = "private, max-age=86400" if "view" in request.query_params else "no-cache"
        return Response(jpeg, headers={"Cache-Control": keeping}, media_type="image/jpeg")

    async def _review(self, request: Request) -> Response:
        key = self._finding(request)
        if int(request.headers.get("content-length", LARGEST_EDIT_BYTES)) >= LARGEST_EDIT_BYTES:
            raise HTTPException(413, f"A note has at most {LONGEST_NOTE:,} characters.")
        try:
            edit = msgspec.json.decode(await request.body(), type=Edit)
        except (msgspec.DecodeError, UnicodeDecodeError, ClientDisconnect) as error:
            raise HTTPException(400, f"Not a review: {error}") from None
        finding = await self._ledger.review(key, **msgspec.to_builtins(edit))
        card = finding_card(finding, self._ledger.aircraft[finding.flight])
        return Response(msgspec.json.encode(card), media_type="application/json")

    async def _export(self, request: Request) -> Response:
        name, flights = request.path_params["name"], request.query_params.getlist("flight") or None
        if name != "report.html" and name not in EXPORTS:
            raise HTTPException(404)
        await self._ledger.flush()
        if self._ledger.problem:
            raise StoreError(f"This would leave out findings that are not stored yet: {self._ledger.problem}")

        def write() -> Response:
            # A reader of its own, so that a long report holds up no alert.
            with Store.read(self._ledger.store.directory) as store, store.transaction():
                if name in EXPORTS:
                    to_text, media_type, encoding = EXPORTS[name]
                    return Response(to_text(store, flights).encode(encoding), media_type=media_type)
                report = render_html(store, self._survey, flights=flights)
                return Response(report, 200, {"Content-Security-Policy": REPORT_POLICY}, "text/html")

        async with self._exporting:
            return await asyncio.to_thread(write)

    def _finding(self, request: Request) -> Key:
        key = request.path_params["flight"], request.path_params["number"]
        if key not in self._ledger.findings:
            raise HTTPException(404, "There is no such finding.")
        return key


def _store_failed(request: Request, error: Exception) -> Response:
    return PlainTextResponse(str(error), 507)
