"""Reads a request's body or query string into plain values, within the limits."""

from collections.abc import AsyncIterator
from typing import Any

import anyio
from starlette.requests import Request

from hmr.errors import NotJson, TooLarge
from hmr.parsing import json_object
from hmr.text.encoding import unicode_encoding

MAX_BODY = 8 * 1024 * 1024
STALL_SECONDS = 60.0

_TOO_BIG = f"The body is over the limit of {MAX_BODY >> 20} MiB. Send it in smaller parts."


async def next_chunk(stream: AsyncIterator[bytes]) -> bytes:
    """Empty at the end."""
    with anyio.move_on_after(STALL_SECONDS):
        return await anext(stream, b"")
    raise NotJson(f"The body stopped short: nothing came for {STALL_SECONDS:g} seconds.")


async def read_body(request: Request) -> bytes:
    declared = request.headers.get("content-length", "")
    if declared.isdecimal() and (len(declared) > 12 or int(declared) > MAX_BODY):
        raise TooLarge(_TOO_BIG)
    body, stream = bytearray(), request.stream()
    while chunk := await next_chunk(stream):
        body += chunk
        if len(body) > MAX_BODY:
            raise TooLarge(_TOO_BIG)
    await stream.aclose()
    return bytes(body)


def parse_body(body: bytes) -> dict[str, Any]:
    try:
        # PowerShell writes UTF-16, and Notepad a byte-order mark.
        text = body.decode(unicode_encoding(body))
    except UnicodeDecodeError as error:
        raise NotJson(f"The body is not UTF-8 (byte {error.start}). Save or send it as UTF-8.") from None
    return json_object(text, "body") if text.strip() else {}


def parse_query(request: Request) -> dict[str, Any]:
    """An empty value is an absent one. `tags` may repeat."""
    fields: dict[str, Any] = {name: value for name, value in request.query_params.items() if value}
    if "tags" in fields:
        fields["tags"] = request.query_params.getlist("tags")
    return fields
