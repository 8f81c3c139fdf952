"""`/mcp`. The MCP package takes a second to import, so that waits for the first request that needs it."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib import import_module

import anyio
from anyio.abc import TaskStatus
from starlette.applications import Starlette
from starlette.types import ASGIApp, Receive, Scope, Send

from hmr.connection import Json
from hmr.core import MemoryStore
from service.web.routes import OPERATIONS


class InProcess:
    """Lets the MCP tools call the routes directly, without an HTTP request."""

    def __init__(self, store: MemoryStore) -> None:
        self._store = store

    def call(self, method: str, path: str, fields: Json | None = None, id: str = "") -> Json:
        operation = next(each for each in OPERATIONS if (each.method, each.path) == (method, path))
        return operation.run(self._store, [id] if "{id}" in path else [], fields or {}).model_dump(mode="json")


class McpRoute:
    def __init__(self, store: MemoryStore) -> None:
        self._store = store
        self._app: ASGIApp | None = None
        self._starting = anyio.Lock()

    @asynccontextmanager
    async def lifespan(self, _: Starlette) -> AsyncIterator[None]:
        async with anyio.create_task_group() as self._tasks:
            yield
            self._tasks.cancel_scope.cancel()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async with self._starting:
            app = self._app = self._app or await self._tasks.start(self._run)
        await app(scope, receive, send)

    async def _run(self, *, task_status: TaskStatus[ASGIApp]) -> None:
        tools = await anyio.to_thread.run_sync(import_module, "service.agents.tools")
        server = tools.make_server(InProcess(self._store))
        app = server.streamable_http_app(stateless_http=True, json_response=True)
        async with server.session_manager.run():
            task_status.started(app)
            await anyio.sleep_forever()
