import os
import socket
import subprocess
import sys

import httpx2

from tests.support.api import Calls, until

HMR = [sys.executable, "-P", "-m", "service"]


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class Daemon(Calls):
    """A real daemon process. Keyword arguments in capitals become its environment."""

    def __init__(self, scratch, command=None, cwd=None, port=None, **environment):
        self.port = port or free_port()
        self._log = scratch / f"daemon-{len(list(scratch.glob('daemon-*')))}.log"
        with self._log.open("wb") as log:
            self.process = subprocess.Popen(
                command or [*HMR, "serve"],
                cwd=cwd or scratch,
                env=os.environ | {"HMR_PORT": str(self.port)} | environment,
                stdout=log,
                stderr=log,
            )
        self.http = httpx2.Client(base_url=f"http://127.0.0.1:{self.port}", timeout=300, trust_env=False)

    @property
    def log(self):
        return self._log.read_text()

    def ready(self, status="ok"):
        until(lambda: self._status() not in (None, "starting"), 240)
        assert self._status() == status, self.log
        return self

    def refusal(self):
        """The one line with which it declined to start."""
        assert self.process.wait(60) != 0
        assert "Traceback" not in self.log
        return self.log.splitlines()[-1]

    def stop(self):
        self.process.terminate()
        assert self.process.wait(30) == 0, self.log

    def kill(self):
        self.process.kill()
        self.process.wait()

    def close(self):
        self.kill()
        self.http.close()

    def _status(self):
        assert self.process.poll() is None, self.log
        try:
            return self.health()["status"]
        except httpx2.TransportError:
            return None
