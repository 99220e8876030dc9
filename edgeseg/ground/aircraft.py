"""One aircraft as the station knows it."""

import asyncio
import time

from edgeseg.ground.cards import Card
from edgeseg.ground.ledger import Ledger
from edgeseg.ground.picture import Picture
from edgeseg.link.client import Client
from edgeseg.records.messages import LinkState, MaskMessage, Message, Preview, Status
from edgeseg.settings.link import LinkSettings

UNWATCHED_AFTER_S = 2.0


class Aircraft:
    def __init__(self, address: str, link: LinkSettings, ledger: Ledger) -> None:
        self._address, self._ledger = address, ledger
        self._client = Client(
            address,
            keys=link.keys,
            insecure=link.insecure,
            masks=False,
            archive=True,
            states=True,
            cursor=ledger.store.cursor(),
        )
        self._link = LinkState("connecting")
        self._status: Status | None = None
        self._heard_s: float | None = None
        self._preview: Preview | None = None
        self._picture: Picture | None = None
        self._new_picture = asyncio.Event()
        self._watchers, self._wanted = 0, False
        self._unwatched: asyncio.TimerHandle | None = None

    async def follow(self) -> None:
        async for message in self._client:
            if self._client.plain:
                # It does not repeat what was missed, and the gaps would stay in the store for good.
                self._link = LinkState("refused", f"{self._address} is the --publish address: give --link's.")
            else:
                await self._take(message)

    def close(self) -> None:
        self._client.close()

    def card(self) -> Card:
        return {
            "address": self._address,
            "name": self._status.aircraft if self._status else self._address.partition("://")[2],
            "link": self._link.state,
            "link_detail": self._link.detail,
            "silent_s": self._heard_s and time.monotonic() - self._heard_s,
            "status": self._status,
        }

    async def next_picture(self, last: Picture | None) -> Picture:
        """The newest picture, once it is not `last`. The aircraft sends pictures only while someone asks."""
        if self._unwatched:
            self._unwatched.cancel()
        self._want_pictures(True)
        self._watchers += 1
        try:
            while self._picture is None or self._picture is last:
                self._new_picture.clear()
                await self._new_picture.wait()
            return self._picture
        finally:
            self._watchers -= 1
            if not self._watchers:
                self._unwatched = asyncio.get_running_loop().call_later(
                    UNWATCHED_AFTER_S, self._want_pictures, False
                )

    def _want_pictures(self, wanted: bool) -> None:
        if wanted != self._wanted:
            self._wanted = wanted
            self._client.want(masks=wanted, previews=wanted)

    async def _take(self, message: Message) -> None:
        if isinstance(message, LinkState):
            self._link = message
        elif isinstance(message, Status):
            self._status, self._heard_s = message, time.monotonic()
        elif isinstance(message, Preview):
            self._preview = message
        elif isinstance(message, MaskMessage):
            self._complete_picture(message)
        else:
            await self._ledger.keep(message)

    def _complete_picture(self, mask: MaskMessage) -> None:
        preview = self._preview
        if preview is None or (preview.flight, preview.seq) != (mask.flight, mask.seq):
            return
        # A camera that repeats one frame is frozen too, so the repeat must not pass for a fresh picture.
        if self._picture and self._picture.preview.jpeg == preview.jpeg:
            return
        self._picture = Picture(self._address, preview, mask, time.monotonic() - self._lateness_s(preview))
        self._new_picture.set()

    def _lateness_s(self, preview: Preview) -> float:
        """On a slow radio, `status` overtakes a picture. That tells its age, where the two clocks cannot."""
        status = self._status
        if status is None or status.flight != preview.flight or not status.fps:
            return 0.0
        return max(status.frames - preview.seq, 0) / status.fps
