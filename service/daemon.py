"""Runs the daemon: opens the store, takes the port and serves until told to stop."""

import asyncio
import errno
import gc
import logging
import signal
import socket
import sys
import traceback
from typing import Any

import uvicorn

from hmr.core import MemoryStore
from hmr.errors import BadInput, Unavailable
from hmr.settings import Settings
from service import installation
from service.web.app import make_app
from service.web.bodies import MAX_BODY
from service.web.guard import is_loopback

log = logging.getLogger("hmr.daemon")


class PrivateFormatter(logging.Formatter):
    """Shows where an exception came from but not its message, which may quote a memory."""

    def formatException(self, ei: Any) -> str:
        return "".join(traceback.format_tb(ei[2])) + type(ei[1]).__name__


def serve(settings: Settings) -> None:
    if not is_loopback(settings.host.strip("[]")):
        raise BadInput(f"HMR_HOST is {settings.host!r}, and HMR serves loopback only. Unset it, or use 127.0.0.1.")
    _start_logging()
    # uvicorn raises the signal again once it has stopped. Exiting by exception lets the store close.
    for stop in (signal.SIGTERM, signal.SIGINT):
        signal.signal(stop, lambda *_: sys.exit(0))
    gc.freeze()  # Imported modules are never freed, so the garbage collector can skip them.
    with MemoryStore(settings) as store, _listen(settings.host.strip("[]"), settings.port) as listener:
        config = uvicorn.Config(
            # Windows has no signal that another process can send and this one can catch.
            make_app(store, stop=lambda: signal.raise_signal(signal.SIGTERM)),
            log_config=None,
            access_log=False,  # Query strings hold queries, and LLMem's hold the token.
            server_header=False,
            date_header=False,
            proxy_headers=False,
            # httptools refuses a long URL itself, in plain text. h11 lets it reach the guard.
            http="h11",
            h11_max_incomplete_event_size=MAX_BODY,
            ws="none",
            timeout_graceful_shutdown=5,
            callback_notify=lambda: _sleep_until_stopped(server),
        )
        server: uvicorn.Server = uvicorn.Server(config)
        host, port = listener.getsockname()[:2]
        log.info("Listening on http://%s:%d. Stop with Ctrl+C.", f"[{host}]" if ":" in host else host, port)
        where = "" if port == Settings.model_fields["port"].default else f"HMR_PORT={port} "
        log.info("To connect your agents, run this in another terminal: %s", where + installation.to_type("setup"))
        sys.setswitchinterval(0.0005)  # At the usual 5 ms, a request waits that long after every call into C.
        server.run([listener])


async def _sleep_until_stopped(server: uvicorn.Server) -> None:
    """Pauses uvicorn's timer, which otherwise wakes an idle laptop ten times a second. A signal ends the pause."""
    reader, writer = socket.socketpair()
    with reader, writer:
        reader.setblocking(False)
        writer.setblocking(False)
        previous = signal.set_wakeup_fd(writer.fileno())
        while not server.should_exit:
            await asyncio.get_running_loop().sock_recv(reader, 1)
        signal.set_wakeup_fd(previous)


def _listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        cause = "is already in use" if error.errno == errno.EADDRINUSE else f"cannot be opened ({error.strerror})"
        raise Unavailable(f"Port {port} {cause}. Stop the program that has it, or set HMR_PORT to another.") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # Accepted connections inherit it.
    return listener


def _start_logging() -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(PrivateFormatter("%(asctime)s %(message)s", "%Y-%m-%d %H:%M:%S"))
    logging.basicConfig(level=logging.WARNING, handlers=[handler])
    logging.getLogger("hmr").setLevel(logging.INFO)
