"""Keeps out web pages, and callers without the token."""

import hashlib
import hmac
import ipaddress
import re

from starlette.datastructures import Headers, QueryParams
from starlette.types import ASGIApp, Receive, Scope, Send

from hmr.errors import HMRError
from service.web import inspector
from service.web.errors import BadRequest, Forbidden, Unauthorized, refusal

MAX_URL = 65_535
OPEN_PATHS = frozenset({"/health", *inspector.FILES})
_AUTHORITY = re.compile(r"(?:\[([0-9a-f:]+)\]|([\w.-]+))(?::\d{1,5})?")


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


class Guard:
    def __init__(self, app: ASGIApp, token: str | None) -> None:
        self._app = app
        self._token = _digest(token.strip().encode()) if token else None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        error = self._objection(scope) if scope["type"] == "http" else None
        await (refusal(error) if error else self._app)(scope, receive, send)

    def _objection(self, scope: Scope) -> HMRError | None:
        if len(scope["raw_path"]) + len(scope["query_string"]) > MAX_URL:
            return BadRequest("The URL is over the limit of 64 KiB. Shorten its id or its fields.")
        headers = Headers(scope=scope)
        # A page can point its own name at 127.0.0.1, but cannot choose the Host that the browser sends.
        host = headers.get("host", "").lower()
        if not ((named := _AUTHORITY.fullmatch(host)) and is_loopback(named[1] or named[2])):
            return Forbidden("The Host header is not this machine. Use 127.0.0.1 or localhost.")
        if any(not _is_own(origin.lower(), host) for origin in headers.getlist("origin")):
            return Forbidden("Requests from another Origin are refused: web pages may not use the memory.")
        if headers.get("sec-fetch-site", "none").lower() not in ("none", "same-origin"):
            return Forbidden("Cross-site requests are refused: web pages may not use the memory.")
        if self._token and scope["path"] not in OPEN_PATHS:
            offered = _credentials(scope, headers)
            if not any(hmac.compare_digest(_digest(each), self._token) for each in offered):
                return Unauthorized("The token is missing or wrong. Send HMR_TOKEN's value in X-HMR-Token.")
        return None


def _is_own(origin: str, host: str) -> bool:
    """Another port on this machine is another site: a dev server there may run anyone's script."""
    port = re.sub(r"^.*?(:\d+)?$", r"\1", host)
    return origin in [f"http://{name}" for name in (host, f"127.0.0.1{port}", f"localhost{port}")]


def _credentials(scope: Scope, headers: Headers) -> list[bytes]:
    offered = [*headers.getlist("x-hmr-token"), *headers.getlist("x-api-key")]
    scheme, _, bearer = headers.get("authorization", "").partition(" ")
    if scheme.lower() == "bearer":
        offered.append(bearer)
    raw = [each.strip().encode("latin-1") for each in offered]
    if scope["path"].startswith("/v1/mems"):
        raw += [key.encode() for key in QueryParams(scope["query_string"]).getlist("key")]
    return raw


def _digest(token: bytes) -> bytes:
    """Digests are all one length, so comparing them reveals nothing of the token's."""
    return hashlib.sha256(token).digest()
