"""Puts the Starlette app together."""

from collections import defaultdict
from collections.abc import Callable
from functools import partial

import anyio
from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from hmr.core import MemoryStore
from service.web import inspector, openapi
from service.web.errors import HANDLERS
from service.web.guard import Guard
from service.web.mcp_route import McpRoute
from service.web.operations import Operation
from service.web.routes import OPERATIONS

WRITER_THREADS = 16


def make_app(store: MemoryStore, stop: Callable[[], None] | None = None) -> Starlette:
    by_path: dict[str, dict[str, Operation]] = defaultdict(dict)
    for operation in OPERATIONS:
        by_path[operation.path][operation.method] = operation
    routes = [_route(store, path, methods) for path, methods in by_path.items()]
    routes.append(Route("/openapi.json", lambda _: JSONResponse(openapi.describe())))
    if stop:
        routes.append(Route("/stop", partial(_stop, stop), methods=["POST"]))
    routes += inspector.routes()
    mcp = McpRoute(store)
    routes.append(Route("/mcp", mcp))
    token = store.settings.token
    app = Starlette(
        routes=routes,
        lifespan=mcp.lifespan,
        middleware=[Middleware(Guard, token=token.get_secret_value() if token else None)],
        exception_handlers=HANDLERS,
    )
    app.state.writers = anyio.CapacityLimiter(WRITER_THREADS)
    return app


async def _stop(stop: Callable[[], None], _: Request) -> Response:
    stop()
    return JSONResponse({"stopping": True})


def _route(store: MemoryStore, path: str, methods: dict[str, Operation]) -> Route:
    async def endpoint(request: Request) -> Response:
        return await methods[request.method].respond(store, request)

    route = Route(path, endpoint)
    route.methods = set(methods)  # Starlette would add HEAD, and one of our GETs writes.
    return route
