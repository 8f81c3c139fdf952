"""Reads a request's body or query string into plain values, within the limits."""

import json
from typing import Any

import pydantic_core
from starlette.requests import Request

from hmr.errors import BadInput, TooLarge
from service.web.errors import NotJson

MAX_BODY = 8 * 1024 * 1024
MAX_DEPTH = 64

_TOO_BIG = f"The body is over the limit of {MAX_BODY >> 20} MiB. Send it in smaller parts."
_TOO_DEEP = f"The JSON is nested deeper than the limit of {MAX_DEPTH}. Flatten it."


async def read_body(request: Request) -> bytes:
    declared = request.headers.get("content-length", "")
    if declared.isdecimal() and (len(declared) > 12 or int(declared) > MAX_BODY):
        raise TooLarge(_TOO_BIG)
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > MAX_BODY:
            raise TooLarge(_TOO_BIG)
    return bytes(body)


def parse_body(body: bytes) -> dict[str, Any]:
    try:
        # PowerShell writes UTF-16, and Notepad a byte-order mark.
        text = body.decode(json.detect_encoding(body))
        fields = pydantic_core.from_json(text, allow_inf_nan=False, cache_strings=False) if text.strip() else {}
    except UnicodeDecodeError as error:
        raise NotJson(f"The body is not UTF-8 (byte {error.start}). Save or send it as UTF-8.") from None
    except ValueError as error:
        if "recursion limit" in str(error):
            raise TooLarge(_TOO_DEEP) from None
        raise NotJson(f"The body is not JSON: {error}.") from None
    if not isinstance(fields, dict):
        raise BadInput("body: must be a JSON object of named fields.")
    _check_depth(fields)
    return fields


def parse_query(request: Request) -> dict[str, Any]:
    """An empty value is an absent one. `tags` may repeat."""
    fields: dict[str, Any] = {name: value for name, value in request.query_params.items() if value}
    if "tags" in fields:
        fields["tags"] = request.query_params.getlist("tags")
    return fields


def _check_depth(fields: dict[str, Any]) -> None:
    level: list[Any] = [fields]
    for _ in range(MAX_DEPTH):
        members = (member for each in level for member in (each.values() if isinstance(each, dict) else each))
        level = [member for member in members if isinstance(member, dict | list)]
        if not level:
            return
    raise TooLarge(_TOO_DEEP)
