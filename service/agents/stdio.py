"""`hmr mcp`: the MCP tools over stdio, as a thin client that starts the daemon when it is down.

The MCP package takes a second to import, and Codex goes on without the tools after about that long. So this file speaks
the protocol and lists the tools from `tools.json`, and the package is imported only to run one.
"""

import json
import sys
import threading
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from hmr import __version__
from hmr.connection import Connection, Json
from hmr.errors import HMRError, NotRunning
from service.installation import load_settings

# Codex gives up on a tool after 60 seconds.
CALL_SECONDS = 50
START_SECONDS = 30
AGENT_CHARS = 80
LISTING = Path(__file__).with_name("tools.json")
HANDSHAKE_VERSIONS = ("2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25")
# From this version on there is no handshake, and each request names its version.
STATELESS_VERSIONS = ("2026-07-28",)
_META = "io.modelcontextprotocol/"
_SERVER = {"name": "hmr", "version": __version__}
_EMPTY = {"resources/list": "resources", "resources/templates/list": "resourceTemplates", "prompts/list": "prompts"}
_printing = threading.Lock()


class StartingConnection:
    def __init__(self) -> None:
        self._connection = Connection(timeout=CALL_SECONDS)
        self._starting = threading.Lock()
        self.agent: str | None = None
        """What the host calls itself."""

    def call(self, method: str, path: str, fields: Json | None = None, id: str = "") -> Json:
        try:
            return self._connection.call(method, path, fields, id)
        except NotRunning:
            self.start_daemon()
            return self._connection.call(method, path, fields, id)

    def start_daemon(self) -> None:
        from service.starter import start_daemon

        with self._starting:
            start_daemon(self._connection, START_SECONDS)


class Refusal(Exception):
    """Its argument is a JSON-RPC error object."""


def main(arguments: list[str]) -> None:
    try:
        load_settings(Path(arguments[1]) if arguments else None)
        serve()
    except HMRError as error:
        sys.exit(f"Error: {error}")


def serve() -> None:
    connection, warming = StartingConnection(), None
    for line in filter(bytes.strip, sys.stdin.buffer):
        try:
            message = dict(json.loads(line))
        except (ValueError, TypeError, RecursionError):
            _send({"id": None, "error": {"code": -32700, "message": "That is not a JSON object."}})
            continue
        # A call may be slow. Its thread keeps the process alive until it has been answered.
        if "id" in message and "method" in message:
            threading.Thread(target=_respond, args=(message, connection)).start()
        if not warming and message.get("method") in ("notifications/initialized", "server/discover"):
            (warming := threading.Thread(target=_warm_up, args=(connection,), daemon=True)).start()


def _warm_up(connection: StartingConnection) -> None:
    with suppress(HMRError, OSError):  # The first tool call tries again, and reports it.
        connection.start_daemon()


def _respond(message: Json, connection: StartingConnection) -> None:
    try:
        params = dict(message.get("params") or {})
        version = dict(params.get("_meta") or {}).get(f"{_META}protocolVersion")
        host = params.get("clientInfo") or dict(params.get("_meta") or {}).get(f"{_META}clientInfo")
        if isinstance(host, dict) and isinstance(host.get("name"), str):
            connection.agent = host["name"][:AGENT_CHARS]
        if version and version not in STATELESS_VERSIONS:
            versions = {"supported": STATELESS_VERSIONS, "requested": version}
            raise Refusal({"code": -32022, "message": "Unsupported protocol version", "data": versions})
        result = _result(str(message["method"]), params, connection)
        if version:
            result |= {} if "content" in result else {"cacheScope": "private", "ttlMs": 0}
            result |= {"resultType": "complete", "_meta": {f"{_META}serverInfo": _SERVER}}
        _send({"id": message["id"], "result": result})
    except Refusal as refusal:
        _send({"id": message["id"], "error": refusal.args[0]})
    except (TypeError, ValueError):
        _send({"id": message["id"], "error": {"code": -32602, "message": "Invalid params"}})


def _result(method: str, params: Json, connection: StartingConnection) -> Json:
    if method == "tools/call":
        return _call(connection, str(params.get("name")), dict(params.get("arguments") or {}))
    listing = json.loads(LISTING.read_bytes())
    about = {"capabilities": {"tools": {}}, "instructions": listing["instructions"]}
    asked = params.get("protocolVersion")
    agreed = asked if asked in HANDSHAKE_VERSIONS else HANDSHAKE_VERSIONS[-1]
    results: dict[str, Json] = {
        "initialize": about | {"protocolVersion": agreed, "serverInfo": _SERVER},
        "server/discover": about | {"supportedVersions": STATELESS_VERSIONS},
        "tools/list": {"tools": listing["tools"]},
        "ping": {},
        **{name: {field: []} for name, field in _EMPTY.items()},
    }
    if method not in results:
        raise Refusal({"code": -32601, "message": "Method not found", "data": method})
    return results[method]


def _call(connection: StartingConnection, name: str, arguments: Json) -> Json:
    import anyio
    from mcp.server.mcpserver.exceptions import ToolError

    server = _server(connection, connection.agent)
    try:
        text, failed = anyio.run(server.call_tool, name, arguments).content[0].text, False
    except ToolError as error:
        text, failed = str(error), True
    return {"content": [{"type": "text", "text": text}], "isError": failed}


@cache
def _server(connection: StartingConnection, agent: str | None) -> Any:
    from hmr.repository import project_of
    from service.agents.tools import make_server

    return make_server(connection, lambda: project_of(Path(), connection.call).name, agent)


def _send(message: Json) -> None:
    with _printing, suppress(BrokenPipeError):
        sys.stdout.buffer.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
        sys.stdout.flush()
