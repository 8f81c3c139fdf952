"""Plain JSON calls to a running daemon. Standard library only, so that hooks and commands start at once."""

import json
import os
import socket
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from typing import Any
from urllib.parse import quote, urlencode, urlsplit

from hmr.errors import BadInput, HMRError, NotRunning, Unavailable

Json = dict[str, Any]
# A refusal can come before the whole body is sent.
_REFUSED_EARLY = (BrokenPipeError, ConnectionResetError)


class Connection:
    def __init__(self, url: str | None = None, token: str | None = None, timeout: float | None = None) -> None:
        host = (os.environ.get("HMR_HOST") or "127.0.0.1").strip("[]")
        self.url = url or f"http://{f'[{host}]' if ':' in host else host}:{os.environ.get('HMR_PORT') or 8077}"
        try:
            self._address = urlsplit(self.url).hostname or "", urlsplit(self.url).port or 80
        except ValueError:
            raise BadInput(f"{self.url} is not an address. Check HMR_HOST and HMR_PORT.") from None
        if urlsplit(self.url).scheme != "http" or not self._address[0]:
            raise BadInput(f"{self.url} is not the daemon's address. It speaks plain HTTP: http://127.0.0.1:8077")
        token = token or os.environ.get("HMR_TOKEN")
        self._headers = {"Host": urlsplit(self.url).netloc}
        if token:
            self._headers["X-HMR-Token"] = " ".join(token.split())
        self._timeout = timeout

    def call(self, method: str, path: str, fields: Json | None = None, id: str = "") -> Json:
        """`id` fills `{id}` in the path. A refusal is raised as an HMRError with the daemon's `code`."""
        target = path.replace("{id}", quote(id or " ", safe="", errors="replace"))
        if method in ("POST", "PATCH"):
            return self._read(*self._exchange(method, target, json.dumps(fields or {}).encode()))
        return self._read(*self._exchange(method, _with_query(target, fields), b""))

    def send(self, path: str, fields: Json, body: bytes | Iterable[bytes]) -> Json:
        """Posts a body of any length as it is."""
        with self._streaming("POST", _with_query(path, fields), body) as response:
            return self._read(response.status == 200, response.read())

    def download(self, path: str, fields: Json) -> Iterator[bytes]:
        """Streams a reply. If it is cut off, this yields what arrived and then raises Unavailable."""
        from http.client import IncompleteRead

        with self._streaming("GET", _with_query(path, fields), None) as response:
            if response.status != 200:
                self._read(False, response.read())
            try:
                yield from iter(lambda: response.read(1 << 16), b"")
            except IncompleteRead:
                raise Unavailable("The daemon stopped part of the way. `hmr status` may say why.") from None

    def is_up(self) -> bool:
        try:
            self.call("GET", "/health")
        except NotRunning:
            return False
        return True

    def _read(self, succeeded: bool, payload: bytes) -> Json:
        try:
            reply = dict(json.loads(payload))
            if succeeded:
                return reply
            error = HMRError(reply["detail"])
            error.code = reply["code"]
        except (ValueError, TypeError, KeyError):
            raise Unavailable(f"What answers at {self.url} is not HMR. Check HMR_PORT.") from None
        raise error

    def _exchange(self, method: str, target: str, body: bytes) -> tuple[bool, bytes]:
        """Whether it succeeded, and the reply's body.

        Importing http.client would take a third of the hook's time, and HTTP/1.0 needs no more than this.
        """
        headers = [f"{name}: {value}" for name, value in self._headers.items()]
        head = [f"{method} {target} HTTP/1.0", *headers, f"Content-Length: {len(body)}", "", ""]
        host, port = self._address  # As bytes, the name needs no codec to be imported.
        with (
            self._explained(),
            socket.create_connection((host.encode(), port), self._timeout) as channel,  # type: ignore[arg-type]
            channel.makefile("rb") as stream,
        ):
            with suppress(*_REFUSED_EARLY):
                channel.sendall("\r\n".join(head).encode() + body)
            status, _, rest = stream.read().partition(b"\r\n")
        if not status:
            raise Unavailable(f"The daemon at {self.url} closed the connection without answering.")
        return status.split()[1:2] == [b"200"], rest.partition(b"\r\n\r\n")[2]

    @contextmanager
    def _streaming(self, method: str, target: str, body: bytes | Iterable[bytes] | None) -> Iterator[Any]:
        """Only HTTP/1.1 can tell the end of a stream from a broken one."""
        from http.client import HTTPConnection, HTTPException

        headers = {name: value.encode() for name, value in self._headers.items()}
        with self._explained(HTTPException), closing(HTTPConnection(*self._address, timeout=self._timeout)) as channel:
            with suppress(*_REFUSED_EARLY):
                channel.request(method, target, body, headers)
            yield channel.getresponse()

    @contextmanager
    def _explained(self, *failures: type[Exception]) -> Iterator[None]:
        caught: tuple[type[Exception], ...] = (OSError, *failures)
        try:
            yield
        except ConnectionRefusedError:
            raise NotRunning(f"No daemon is running at {self.url}. Start it with `hmr serve`.") from None
        except caught as error:
            raise Unavailable(f"The daemon at {self.url} did not answer ({type(error).__name__}).") from None


def _with_query(path: str, fields: Json | None) -> str:
    given = {name: value for name, value in (fields or {}).items() if value is not None}
    return f"{path}?{urlencode(given, doseq=True, errors='replace')}" if given else path
