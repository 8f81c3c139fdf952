"""A throwaway daemon on loopback, and a client light enough not to show in the timings."""

import http.client
import json
import os
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlencode


class Daemon:
    def __init__(self, folder, **environment):
        self.folder = Path(folder)
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            self.port = probe.getsockname()[1]
        kept = {name: value for name, value in os.environ.items() if name == "HMR_CACHE_PATH" or name[:4] != "HMR_"}
        own = {"HMR_STORAGE_PATH": f"{folder}/store", "HMR_KEY_FILE": f"{folder}/key", "HMR_PORT": str(self.port)}
        self.environment = kept | own | {"TZ": "UTC"} | environment

    def start(self, command=(sys.executable, "-P", "-m", "service", "serve")):
        """Returns the seconds until /health says ok."""
        began = time.perf_counter()
        with (self.folder / "log").open("ab") as log:
            self.process = subprocess.Popen(command, env=self.environment, stderr=log)
        self._connection = self.connect()
        self.wait_for(lambda health: health["status"] == "ok")
        return time.perf_counter() - began

    def stop(self):
        self._connection.close()
        self.process.terminate()
        self.process.wait()

    def connect(self):
        return http.client.HTTPConnection("127.0.0.1", self.port, timeout=3600)

    def wait_for(self, condition, seconds=4 * 3600):
        began = time.monotonic()
        while (waited := time.monotonic() - began) < seconds and self.process.poll() is None:
            try:
                if condition(self.get("/health")):
                    return
            except ConnectionError:
                self._connection.close()
            time.sleep(0.02 + min(waited / 200, 5))
        raise RuntimeError((self.folder / "log").read_text())

    def settle(self):
        self.wait_for(lambda health: health["synced"])

    def get(self, path, **params):
        return self.call("GET", f"{path}?{urlencode(params)}")

    def post(self, path, **body):
        return self.call("POST", path, body)

    def call(self, method, path, body=None, connection=None):
        connection = connection or self._connection
        payload = json.dumps(body).encode() if isinstance(body, dict) else body
        try:
            connection.request(method, path, payload)
            response = connection.getresponse()
        except (http.client.RemoteDisconnected, BrokenPipeError):  # The daemon closes idle connections.
            connection.close()
            connection.request(method, path, payload)
            response = connection.getresponse()
        reply = json.loads(response.read())
        if response.status != 200:
            raise RuntimeError(f"{method} {path}: {response.status} {reply}")
        return reply

    def save_all(self, items):
        """Returns the ids, in order."""
        lots = (items[at : at + 500] for at in range(0, len(items), 500))
        return [saved["id"] for lot in lots for saved in self.post("/ingest_batch", items=lot)["results"]]

    def import_all(self, items, connection=None):
        reply = self.call("POST", "/import", "\n".join(map(json.dumps, items)).encode(), connection)
        if reply["failed"]:
            raise RuntimeError(reply["errors"][0])


@contextmanager
def fresh_daemon(**environment):
    with tempfile.TemporaryDirectory() as folder:
        daemon = Daemon(folder, **environment)
        try:
            daemon.start()
            yield daemon
        finally:
            daemon.stop()


def seconds(action, *arguments, **options):
    began = time.perf_counter()
    action(*arguments, **options)
    return time.perf_counter() - began


def medians_ms(actions, inputs):
    """Times each named action on each input, taking turns so that all meet the same machine."""
    times = {name: [] for name in actions}
    for at in range(0, len(inputs), 20):
        for name, action in actions.items():
            times[name] += [seconds(action, each) for each in inputs[at : at + 20]]
    return {name: 1000 * statistics.median(found) for name, found in times.items()}


def table(header, rows):
    for row in (header, ["---"] * len(header), *rows):
        print("| " + " | ".join(map(str, row)) + " |", flush=True)
    print()


def share(part, whole):
    return f"{part} of {whole} ({part / max(whole, 1):.0%})"
