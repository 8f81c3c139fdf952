"""`hmr mcp`: the MCP tools over stdio, as a thin client that starts the daemon when it is down."""

import os
import subprocess
import threading
import time
from contextlib import suppress
from pathlib import Path

import platformdirs

from hmr.connection import Connection, Json
from hmr.errors import HMRError, NotRunning, Unavailable
from service import installation
from service.agents.tools import make_server
from service.project import project_of

# Codex gives up on a tool after 60 seconds.
CALL_SECONDS = 50
START_SECONDS = 30
# Another agent's daemon may have won the race for the store, and be about to open the port.
RIVAL_SECONDS = 5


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
            if self._connection.is_up():
                return
            log = platformdirs.user_log_path("hmr", False, ensure_exists=True) / "daemon.log"
            log.touch(mode=0o600)
            with log.open("ab") as output:
                # In a session of its own it outlives this agent, and it must not share our standard streams.
                daemon = subprocess.Popen(
                    installation.command("serve"),
                    stdin=subprocess.DEVNULL,
                    stdout=output,
                    stderr=output,
                    start_new_session=os.name == "posix",
                )
            deadline = time.monotonic() + START_SECONDS
            while not self._connection.is_up():
                if daemon.poll() is not None:
                    deadline = min(deadline, time.monotonic() + RIVAL_SECONDS)
                if time.monotonic() > deadline:
                    reason = log.read_text("utf-8", errors="replace").strip().rpartition("\n")[2]
                    raise Unavailable(f"The HMR daemon did not start. Tell the user to run `hmr doctor`. {reason}")
                time.sleep(0.05)


def serve() -> None:
    connection = StartingConnection()

    def warm_up() -> None:
        with suppress(HMRError, OSError):  # The first tool call tries again, and reports it.
            connection.start_daemon()

    threading.Thread(target=warm_up, daemon=True).start()
    make_server(connection, project_of(Path())).run()
