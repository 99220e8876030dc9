"""The running station: a listening socket, a store, and a link to each aircraft."""

import asyncio
import os
import socket
from collections.abc import Sequence
from contextlib import ExitStack, closing

import cv2
import uvicorn

from edgeseg.daemon.notify import notify
from edgeseg.errors import EdgesegError
from edgeseg.ground.aircraft import Aircraft
from edgeseg.ground.app import LARGEST_EDIT_BYTES, Endpoints
from edgeseg.ground.guard import Access, Guard
from edgeseg.ground.ledger import Ledger
from edgeseg.link.sockets import full_address
from edgeseg.settings import Settings
from edgeseg.store import Store, default_directory

STOP_PATIENCE_S = 0.5


class Station:
    """Whatever can be refused is refused on creation. Browsers may connect from then on."""

    def __init__(self, addresses: Sequence[str], settings: Settings) -> None:
        cv2.setNumThreads(1)  # OpenCV's pool spins between pictures.
        ground = settings.ground
        with ExitStack() as parts:
            self._listener = parts.enter_context(_listen(ground.host, ground.port))
            bound_ip, port = self._listener.getsockname()[:2]
            access = Access.for_listener(ground.host, bound_ip)
            self.url = _url(ground.host, port, access.token)
            self.store = parts.enter_context(Store(ground.store or default_directory().with_name("ground")))
            self._ledger = Ledger(self.store)
            self._fleet = {
                address: parts.enter_context(closing(Aircraft(address, settings.link, self._ledger)))
                for address in dict.fromkeys(map(full_address, addresses))
            }
            config = uvicorn.Config(
                Guard(Endpoints(self._ledger, self._fleet, settings.survey).app(), access),
                lifespan="off",
                log_config=None,
                log_level="error",
                proxy_headers=False,
                ws_max_size=LARGEST_EDIT_BYTES,
                ws_per_message_deflate=False,
            )
            self._server = uvicorn.Server(config)
            self._parts = parts.pop_all()

    def __enter__(self) -> "Station":
        return self

    def __exit__(self, *exception: object) -> None:
        self._parts.close()

    def run(self) -> None:
        """Serve until `stop` is called, then store what is still waiting."""
        # Not asyncio.run, which would wait for a report that nobody will read.
        with closing(asyncio.SelectorEventLoop()) as loop:
            loop.run_until_complete(self._serve())

    def stop(self) -> None:
        """Safe from any thread, and from a signal handler."""
        self._server.should_exit = True

    async def _serve(self) -> None:
        serving = asyncio.create_task(self._server.serve([self._listener]))
        links = [asyncio.create_task(aircraft.follow()) for aircraft in self._fleet.values()]
        writing = asyncio.create_task(self._ledger.write_forever())
        tasks = [serving, writing, *links]
        notify("READY=1")
        while not (self._server.should_exit or any(task.done() for task in tasks)):
            await asyncio.sleep(0.05)
        failed = [task for task in tasks if task.done()]

        notify("STOPPING=1")
        self.stop()
        for link in links:
            link.cancel()
        await asyncio.wait([serving], timeout=STOP_PATIENCE_S)
        await self._ledger.flush()
        writing.cancel()
        await asyncio.sleep(0)
        for task in failed:
            task.result()


def _listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        )
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else "no such host"
        raise EdgesegError(f"cannot serve the page on {host} port {port}: {cause}") from None
    # Connections inherit this. Without it, the end of each picture can wait 40 ms for an acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _url(host: str, port: int, token: str | None) -> str:
    name = socket.gethostname() if host in ("0.0.0.0", "::") else f"[{host}]" if ":" in host else host
    return f"http://{name}:{port}/" + (f"?token={token}" if token else "")
