"""Starts the daemon for an agent that finds it down."""

import os
import subprocess
import time

import platformdirs

from hmr.connection import Connection
from hmr.errors import Unavailable
from service import installation

# Another agent's daemon may have won the race for the store, and be about to open the port.
RIVAL_SECONDS = 5


def start_daemon(connection: Connection, seconds: float) -> None:
    """Returns once it answers. If that takes too long, it goes on starting."""
    if connection.is_up():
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
            creationflags=getattr(subprocess, "DETACHED_PROCESS", 0),
        )
    deadline = time.monotonic() + seconds
    while not connection.is_up():
        if daemon.poll() is not None:
            deadline = min(deadline, time.monotonic() + RIVAL_SECONDS)
        if time.monotonic() > deadline:
            reason = log.read_text("utf-8", errors="replace").strip().rpartition("\n")[2]
            raise Unavailable(f"The HMR daemon did not start. Tell the user to run `hmr doctor`. {reason}")
        time.sleep(0.05)
