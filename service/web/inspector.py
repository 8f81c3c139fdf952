"""Serves the inspector's static files. They hold no memories, so they need no token."""

from pathlib import Path

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

_FOLDER = Path(__file__).parent.parent / "inspector"
# Not `mimetypes`: on Windows it reads the registry, which can call a script plain text.
_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
_POLICY = (
    "default-src 'none'",
    "script-src 'self'",
    "style-src 'self'",
    "img-src 'self'",
    "connect-src 'self'",
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
    "require-trusted-types-for 'script'",
    "trusted-types 'none'",
)
_HEADERS = {
    "Content-Security-Policy": "; ".join(_POLICY),
    "Cache-Control": "no-cache",  # An upgrade must not leave a browser with modules of two versions.
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}

# A fixed table, so that no part of a request ever names a file.
FILES = {
    "/" if file.name == "index.html" else f"/inspector/{file.relative_to(_FOLDER).as_posix()}": file
    for file in sorted(_FOLDER.rglob("*"))
    if file.suffix in _TYPES
}


def routes() -> list[Route]:
    return [_route(path, file) for path, file in FILES.items()]


def _route(path: str, file: Path) -> Route:
    def endpoint(_: Request) -> Response:
        return Response(file.read_bytes(), media_type=_TYPES[file.suffix], headers=_HEADERS)

    return Route(path, endpoint)
