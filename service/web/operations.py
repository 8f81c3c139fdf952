"""How a route runs: it parses its request, calls the library once and renders the reply."""

import inspect
from collections.abc import Callable, Generator
from contextlib import aclosing, closing, suppress
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import chain
from typing import Any, get_args, get_type_hints

import anyio
from anyio import from_thread, to_thread
from pydantic import BaseModel
from starlette.requests import Request
from starlette.responses import Response, StreamingResponse
from starlette.types import Message, Receive, Scope, Send

from hmr.core import MemoryStore
from hmr.errors import HMRError
from hmr.inputs import Export, Import, Input
from hmr.parsing import validated
from service.web.bodies import next_chunk, parse_body, parse_query, read_body

MEDIA_TYPES = {"jsonl": "application/x-ndjson", "markdown": "text/markdown", "csv": "text/csv"}
# A pager may sit on an export for a while, but the database's log grows for as long as one is open.
UNREAD_SECONDS = 600
_PRIVATE = {"Cache-Control": "no-store", "X-Content-Type-Options": "nosniff"}


@dataclass(frozen=True)
class Operation:
    """`call` takes the store, then the path's parameters, then `request` if it has one."""

    method: str
    path: str
    call: Callable[..., Any]
    writes: bool = False
    """Writes queue for threads of their own, so that they cannot use up the readers'."""

    @cached_property
    def takes(self) -> type[Input] | None:
        hint = get_type_hints(self.call).get("request")
        model: type[Input] | None = (get_args(hint) or [hint])[0]  # Some also take a plain string.
        return model

    @property
    def gives(self) -> Any:
        return get_type_hints(self.call)["return"]

    @property
    def summary(self) -> str:
        return (inspect.getdoc(self.call) or "").partition("\n")[0]

    @property
    def has_body(self) -> bool:
        return self.method in ("POST", "PATCH")

    async def respond(self, store: MemoryStore, request: Request) -> Response:
        body = await read_body(request) if self.has_body else b""
        limiter = request.app.state.writers if self.writes else None
        return await to_thread.run_sync(self._answer, store, request, body, limiter=limiter)

    def run(self, store: MemoryStore, ids: list[str], fields: dict[str, Any]) -> BaseModel:
        reply: BaseModel = self.call(store, *ids, *([validated(self.takes, fields)] if self.takes else []))
        return reply

    def _answer(self, store: MemoryStore, request: Request, body: bytes) -> Response:
        fields = parse_query(request)
        if self.path.startswith("/v1/mems"):
            fields.pop("key", None)  # There it is the token.
        # Query values count for a POST too, so `?dry_run=true` is never a real run.
        fields |= parse_body(body) if self.takes else {}
        return _rendered(self.run(store, list(request.path_params.values()), fields))


class Upload(Operation):
    """The body is a stream of any length, and the fields are in the query string."""

    async def respond(self, store: MemoryStore, request: Request) -> Response:
        options = validated(Import, parse_query(request))
        async with aclosing(request.stream()) as stream:
            chunks = iter(partial(from_thread.run, next_chunk, stream), b"")
            # A limiter of its own, so that slow senders cannot use up the threads of other requests.
            reply = await to_thread.run_sync(self.call, store, chunks, options, limiter=anyio.CapacityLimiter(1))
        return _rendered(reply)


class Download(Operation):
    """The reply is a stream of any length."""

    async def respond(self, store: MemoryStore, request: Request) -> Response:
        options = validated(Export, parse_query(request))
        chunks = self.call(store, options)
        first = await to_thread.run_sync(next, chunks)  # Until it is sent, a failure can still have its status.
        return _Streamed(first, chunks, MEDIA_TYPES[options.format])


class _Streamed(StreamingResponse):
    """Closes its source as soon as the client hangs up or stalls."""

    def __init__(self, first: bytes, chunks: Generator[bytes, None, None], media_type: str) -> None:
        super().__init__(chain([first], chunks), headers=_PRIVATE, media_type=media_type)
        self._chunks = chunks

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_in_time(message: Message) -> None:
            patience.deadline = anyio.current_time() + UNREAD_SECONDS
            await send(message)

        # A reply that is left unfinished tells the client that it failed, and /health says why.
        with closing(self._chunks), suppress(HMRError), anyio.CancelScope() as patience:
            await super().__call__(scope, receive, send_in_time)


def _rendered(reply: BaseModel) -> Response:
    return Response(reply.model_dump_json(), media_type="application/json", headers=_PRIVATE)
