"""Our two changes to uvicorn: the error shape for a request that never reaches the app, and real sleep."""

import asyncio
import json
from contextlib import suppress
from types import FrameType

import uvicorn
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

_DETAIL = "The request is not valid HTTP. Percent-encode its URL, and keep that under 64 KiB."
_BODY = json.dumps({"detail": _DETAIL, "code": "bad_request"}).encode()
_HEAD = b"HTTP/1.1 400 Bad Request\r\ncontent-type: application/json\r\nconnection: close\r\ncontent-length: %d\r\n\r\n"
# A signal that lands on another thread doesn't wake this one.
_LOOK_SECONDS = 3


class Protocol(HttpToolsProtocol):
    def send_400_response(self, msg: str) -> None:
        self.transport.write(_HEAD % len(_BODY) + _BODY)
        self.transport.close()


class Server(uvicorn.Server):
    """uvicorn's own wakes ten times a second, which a laptop's battery notices."""

    _loop: asyncio.AbstractEventLoop | None = None

    async def main_loop(self) -> None:
        self._stopping = asyncio.Event()
        self._loop = asyncio.get_running_loop()
        while not await self.on_tick(0):
            with suppress(TimeoutError):
                await asyncio.wait_for(self._stopping.wait(), _LOOK_SECONDS)

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        super().handle_exit(sig, frame)
        if self._loop:
            self._loop.call_soon_threadsafe(self._stopping.set)
