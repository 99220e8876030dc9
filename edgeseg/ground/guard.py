"""Who may reach the station: no other web site, and beyond loopback only a browser that has the token."""

import base64
import ipaddress
import os
import re
import secrets
import socket
from dataclasses import dataclass
from pathlib import Path

import platformdirs
from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from edgeseg.errors import EdgesegError

HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    "Cache-Control": "no-cache",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
COOKIE = "edgeseg_token"
COOKIE_LIFE_S = 365 * 24 * 3600
TOKEN = re.compile(rb"[A-Za-z0-9_-]{16,}")
HOST_HEADER = re.compile(r"(?:\[(?P<ipv6>[0-9a-f:.]+)\]|(?P<name>[\w.-]+))(?::\d+)?")


@dataclass(frozen=True)
class Access:
    names: frozenset[str]
    token: str | None

    @classmethod
    def for_listener(cls, host: str, bound_ip: str) -> "Access":
        """The rule for a station that was told to listen on `host`, which turned out to be `bound_ip`."""
        names = {"localhost", host.lower()}
        if ipaddress.ip_address(bound_ip).is_loopback:
            return cls(frozenset(names), None)
        machine = socket.gethostname().lower()
        token = kept_token(platformdirs.user_config_path("edgeseg") / "ground-token")
        return cls(frozenset({*names, machine, f"{machine}.local"}), token)

    def knows(self, host_header: str) -> bool:
        """Any other name may be a web site's own, pointed at this machine. The port may be a tunnel's."""
        if not (match := HOST_HEADER.fullmatch(host_header)):
            return False
        name = match["ipv6"] or match["name"]
        try:
            return ipaddress.ip_address(name).is_loopback or self.token is not None
        except ValueError:
            return name in self.names


def kept_token(path: Path) -> str:
    """Made once, so that a tablet stays signed in when the station restarts, and easy to type on one."""
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        with os.fdopen(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as file:
            file.write(base64.b32encode(secrets.token_bytes(15)).lower() + b"\n")
    token = path.read_bytes().strip()
    if not TOKEN.fullmatch(token):
        raise EdgesegError(f"{path}: a token is 16 or more letters and digits; delete the file for a new one")
    return token.decode()


class Guard:
    def __init__(self, app: ASGIApp, access: Access) -> None:
        self._app, self._access = app, access

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        answer = self._answer_in_place_of_the_app(HTTPConnection(scope))
        if answer and scope["type"] == "websocket":
            await send({"type": "websocket.close"})
        else:
            await (answer or self._app)(scope, receive, send_with_headers)

    def _answer_in_place_of_the_app(self, request: HTTPConnection) -> Response | None:
        host = request.headers.get("host", "").lower()
        if not self._access.knows(host):
            return PlainTextResponse("Unknown host name. Open the address that edgeseg ground printed.", 403)
        origin = request.headers.get("origin")
        if origin is not None and origin.lower() not in (f"http://{host}", f"https://{host}"):
            return PlainTextResponse("Only the station's own page may ask this.", 403)
        if self._access.token is None:
            return None
        if self._is_token(request.query_params.get("token", "")):
            # Into a cookie, and out of the address bar, where screenshots would show it.
            welcome = RedirectResponse("/", 303)
            welcome.set_cookie(COOKIE, self._access.token, max_age=COOKIE_LIFE_S, httponly=True)
            return welcome
        if self._is_token(request.cookies.get(COOKIE, "")):
            return None
        return PlainTextResponse("This needs the token. Open the address that edgeseg ground printed.", 403)

    def _is_token(self, text: str) -> bool:
        return secrets.compare_digest(text.encode(), str(self._access.token).encode())
