"""The routes. Each parses its request, calls the library once and renders the reply."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, get_args, get_type_hints

from anyio import to_thread
from pydantic import BaseModel, ValidationError
from starlette.requests import Request
from starlette.responses import Response

from hmr.core import MemoryStore
from hmr.inputs import Input
from service.web import llmem
from service.web.bodies import parse_body, parse_query, read_body
from service.web.errors import from_validation


@dataclass(frozen=True)
class Operation:
    """`call` takes the store, then the path's parameters, then `request` if it has one."""

    method: str
    path: str
    call: Callable[..., BaseModel]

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
        reply = await to_thread.run_sync(self._answer, store, request, body)
        return Response(reply, media_type="application/json", headers=_PRIVATE)

    def run(self, store: MemoryStore, ids: list[str], fields: dict[str, Any]) -> BaseModel:
        try:
            request = [self.takes.model_validate(fields)] if self.takes else []
        except ValidationError as error:
            raise from_validation(error) from None
        return self.call(store, *ids, *request)

    def _answer(self, store: MemoryStore, request: Request, body: bytes) -> bytes:
        fields = parse_query(request)
        if self.path.startswith("/v1/mems"):
            fields.pop("key", None)  # There it is the token.
        # Query values count for a POST too, so `?dry_run=true` is never a real run.
        fields |= parse_body(body) if self.takes else {}
        return self.run(store, list(request.path_params.values()), fields).model_dump_json().encode()


_PRIVATE = {"Cache-Control": "no-store", "X-Content-Type-Options": "nosniff"}

OPERATIONS = [
    Operation("GET", "/health", MemoryStore.health),
    Operation("POST", "/ingest", MemoryStore.ingest),
    Operation("POST", "/recall", MemoryStore.recall),
    Operation("POST", "/save_state", MemoryStore.save_state),
    Operation("GET", "/restore_state", MemoryStore.restore_state),
    Operation("POST", "/reindex", MemoryStore.reindex),
    Operation("GET", "/status", MemoryStore.status),
    Operation("POST", "/ingest_batch", MemoryStore.ingest_batch),
    Operation("GET", "/states", MemoryStore.states),
    Operation("GET", "/memories", MemoryStore.memories),
    Operation("GET", "/memories/{id}", MemoryStore.get),
    Operation("PATCH", "/memories/{id}", MemoryStore.edit),
    Operation("DELETE", "/memories/{id}", MemoryStore.delete),
    Operation("GET", "/memories/{id}/history", MemoryStore.history),
    Operation("POST", "/facts", MemoryStore.save_fact),
    Operation("GET", "/facts", MemoryStore.facts),
    Operation("GET", "/facts/history", MemoryStore.fact_history),
    Operation("GET", "/changes", MemoryStore.changes),
    Operation("POST", "/query", MemoryStore.query),
    Operation("POST", "/memories/{id}/restore", MemoryStore.restore),
    Operation("GET", "/context", MemoryStore.context),
    Operation("GET", "/questions", MemoryStore.questions),
    Operation("POST", "/questions/{id}", MemoryStore.settle),
    Operation("POST", "/consolidate", MemoryStore.consolidate),
    Operation("POST", "/consolidate/undo", MemoryStore.undo_consolidation),
    Operation("GET", "/v1/mems/search", llmem.search),
    Operation("POST", "/v1/mems/search", llmem.search),
    Operation("POST", "/v1/mems", llmem.save),
    Operation("GET", "/v1/mems/save", llmem.save_by_get),
]
