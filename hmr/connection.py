"""Plain JSON calls to a running daemon. Standard library only, so that hooks and commands start at once."""

import json
import os
import socket
from contextlib import suppress
from typing import Any
from urllib.parse import quote, urlencode, urlsplit

from hmr.errors import BadInput, HMRError, NotRunning, Unavailable

Json = dict[str, Any]


class Connection:
    def __init__(self, url: str | None = None, token: str | None = None, timeout: float | None = None) -> None:
        host = (os.environ.get("HMR_HOST") or "127.0.0.1").strip("[]")
        self.url = url or f"http://{f'[{host}]' if ':' in host else host}:{os.environ.get('HMR_PORT') or 8077}"
        try:
            self._address = urlsplit(self.url).hostname or "", urlsplit(self.url).port or 80
        except ValueError:
            raise BadInput(f"{self.url} is not an address. Check HMR_HOST and HMR_PORT.") from None
        token = token or os.environ.get("HMR_TOKEN")
        self._headers = [f"Host: {urlsplit(self.url).netloc}"]
        if token:
            self._headers.append(f"X-HMR-Token: {' '.join(token.split())}")
        self._timeout = timeout

    def call(self, method: str, path: str, fields: Json | None = None, id: str = "") -> Json:
        """`id` fills `{id}` in the path. A refusal is raised as an HMRError with the daemon's `code`."""
        target, body = path.replace("{id}", quote(id or " ", safe="", errors="replace")), b""
        if method in ("POST", "PATCH"):
            body = json.dumps(fields or {}).encode()
        elif given := {name: value for name, value in (fields or {}).items() if value is not None}:
            target += "?" + urlencode(given, doseq=True, errors="replace")
        succeeded, payload = self._exchange(method, target, body)
        try:
            reply = dict(json.loads(payload))
            if succeeded:
                return reply
            error = HMRError(reply["detail"])
            error.code = reply["code"]
        except (ValueError, TypeError, KeyError):
            raise Unavailable(f"What answers at {self.url} is not HMR. Check HMR_PORT.") from None
        raise error

    def is_up(self) -> bool:
        try:
            self.call("GET", "/health")
        except NotRunning:
            return False
        return True

    def _exchange(self, method: str, target: str, body: bytes) -> tuple[bool, bytes]:
        """Whether it succeeded, and the reply's body.

        Importing http.client would take a third of the hook's time, and HTTP/1.0 needs no more than this.
        """
        head = [f"{method} {target} HTTP/1.0", *self._headers, f"Content-Length: {len(body)}", "", ""]
        try:
            with socket.create_connection(self._address, self._timeout) as channel, channel.makefile("rb") as stream:
                # A refusal can come before the whole body is sent.
                with suppress(BrokenPipeError, ConnectionResetError):
                    channel.sendall("\r\n".join(head).encode() + body)
                status, _, rest = stream.read().partition(b"\r\n")
        except ConnectionRefusedError:
            raise NotRunning(f"No daemon is running at {self.url}. Start it with `hmr serve`.") from None
        except OSError as error:
            raise Unavailable(f"The daemon at {self.url} did not answer ({type(error).__name__}).") from None
        if not status:
            raise Unavailable(f"The daemon at {self.url} closed the connection without answering.")
        return status.split()[1:2] == [b"200"], rest.partition(b"\r\n\r\n")[2]
