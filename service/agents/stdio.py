"""`hmr mcp`: the MCP tools over stdio, as a thin client that starts the daemon when it is down."""

import threading
from contextlib import suppress
from pathlib import Path

from hmr.connection import Connection, Json
from hmr.errors import HMRError, NotRunning
from service.agents.tools import make_server
from service.project import project_of
from service.starter import start_daemon

# Codex gives up on a tool after 60 seconds.
CALL_SECONDS = 50
START_SECONDS = 30


class StartingConnection:
    def __init__(self) -> None:
        self._connection = Connection(timeout=CALL_SECONDS)
        self._starting = threading.Lock()

    def call(self, method: str, path: str, fields: Json | None = None, id: str = "") -> Json:
        try:
            return self._connection.call(method, path, fields, id)
        except NotRunning:
            self.start_daemon()
            return self._connection.call(method, path, fields, id)

    def start_daemon(self) -> None:
        with self._starting:
            start_daemon(self._connection, START_SECONDS)


def serve() -> None:
    connection = StartingConnection()

    def warm_up() -> None:
        with suppress(HMRError, OSError):  # The first tool call tries again, and reports it.
            connection.start_daemon()

    threading.Thread(target=warm_up, daemon=True).start()
    make_server(connection, lambda: project_of(Path(), connection.call).name).run()
