"""Tries a host's set-up the way that the host would use it, for `hmr doctor`."""

import json
import os
import re
import shlex
import shutil
import subprocess
import threading
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from hmr import __version__
from hmr.connection import Json
from service.installation import to_type
from service.setup.file_changes import Config
from service.setup.hosts import Host
from service.setup.parts import Hook, Server, runs_our_hook

SECONDS = 20
Finding = tuple[bool, str]
_CLIENT = {"clientInfo": {"name": "hmr-doctor", "version": __version__}}
_PLUGIN_COMMAND = re.compile(r"^const COMMAND = (\[.*\]);$", re.MULTILINE)


class Probes:
    """Hosts share their commands, so each is tried once."""

    def __init__(self, *, daemon_is_up: bool) -> None:
        self._daemon_is_up = daemon_is_up
        self._tried: dict[tuple[str, ...], Finding] = {}

    def findings(self, host: Host) -> Iterator[Finding]:
        """Raises BadInput for a file that cannot be parsed."""
        if steps := dict.fromkeys(step for change in host.changes(remove=False) for step in change.steps):
            yield False, f"To {', '.join(steps)}, run: {to_type('setup')}"
        else:
            yield True, "Its files are as set-up leaves them."
        servers, hooks = _commands(host)
        for commands, attempt in ((servers, _list_tools), (hooks * self._daemon_is_up, _run_hook)):
            for command in dict.fromkeys(map(tuple, commands)):
                self._tried[command] = self._tried.get(command) or attempt(list(command))
                yield self._tried[command]
        yield from ((False, obstacle) for obstacle in _obstacles(host))
        if hooks and host.program == "codex":
            yield _codex_trust(host)


def _commands(host: Host) -> tuple[list[list[str]], list[list[str]]]:
    """The MCP servers and the hooks that its files name."""
    servers: list[list[str]] = []
    hooks: list[list[str]] = []
    for file in (file for file in host.files if file.path.exists()):
        if not isinstance(file, Config):
            hooks += map(json.loads, _PLUGIN_COMMAND.findall(file.path.read_text("utf-8", "replace")))
            continue
        document = file.document()
        for part in file.parts:
            if isinstance(part, Server) and part.command(document):
                servers.append(part.command(document))
            elif isinstance(part, Hook):
                hooks += (
                    shlex.split(line) if os.name == "nt" else ["/bin/sh", "-c", line]
                    for line in part.commands(document)
                )
    return servers, hooks


def _obstacles(host: Host) -> Iterator[str]:
    for file in (file for file in host.files if isinstance(file, Config) and file.obstacles):
        document = file.document()
        for path, value, effect in file.obstacles:
            if value in (held if isinstance(held := document.get(*path), list) else [held]):
                yield f"{json.dumps(value)} at {'.'.join(path)} in {file.path} {effect}. Take it out."


def _list_tools(command: list[str]) -> Finding:
    # Without `notifications/initialized` the server doesn't start the daemon.
    greeting = _CLIENT | {"protocolVersion": "2025-06-18", "capabilities": {}}
    try:
        about, listed = _converse(command, {"initialize": greeting, "tools/list": {}})
        version, count = about["serverInfo"]["version"], len(listed["tools"])
    except (OSError, ValueError, LookupError, TypeError) as error:
        return False, f"`{shlex.join(command)}` listed no tools: {_cause(error)}. Run: {to_type('setup')}"
    if version != __version__:
        return False, f"Its command is HMR {version}, and this is {__version__}. Run: {to_type('setup')}"
    return True, f"Its command listed {count} tools."


def _run_hook(command: list[str]) -> Finding:
    """An empty prompt reaches the daemon and changes nothing. The hook tells of a failure only on standard error."""
    event = json.dumps({"hook_event_name": "UserPromptSubmit", "prompt": "", "cwd": Path.cwd().anchor}).encode()
    try:
        done = subprocess.run(command, input=event, capture_output=True, timeout=SECONDS, env=_environment())
        failure = done.stderr.decode(errors="replace").strip() or (done.returncode and f"exit code {done.returncode}")
    except (OSError, subprocess.TimeoutExpired) as error:
        failure = _cause(error)
    if failure:
        return False, f"The hook failed ({failure}). With the daemon's HMR_* variables set, run: {to_type('setup')}"
    return True, "The hook reached the daemon."


def codex_hooks() -> list[Json]:
    """Ours, as Codex sees them. Trust is a hash that only Codex can check."""
    requests: dict[str, Json] = {"initialize": _CLIENT, "hooks/list": {"cwds": [str(Path.home())]}}
    _, listed = _converse([shutil.which("codex") or "codex", "app-server"], requests)
    return [hook for place in listed["data"] for hook in place["hooks"] if runs_our_hook(hook.get("command") or "")]


def _codex_trust(host: Host) -> Finding:
    try:
        trusted = {hook["trustStatus"] == "trusted" and hook["enabled"] for hook in codex_hooks()} == {True}
    except (OSError, ValueError, LookupError, TypeError) as error:
        return True, f"Trust was not checked: `codex app-server` gave no list of hooks ({_cause(error)})."
    return trusted, "Codex trusts the hooks." if trusted else host.next_step


def _converse(command: list[str], requests: dict[str, Json]) -> list[Json]:
    """The result of each JSON-RPC request, over the command's standard streams."""
    pipe = subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, env=_environment()) as child:
        assert child.stdin and child.stdout
        (limit := threading.Timer(SECONDS, child.kill)).start()
        try:
            results = []
            for id, (method, params) in enumerate(requests.items()):
                request = {"jsonrpc": "2.0", "id": id, "method": method, "params": params}
                os.write(child.stdin.fileno(), json.dumps(request).encode() + b"\n")
                reply = next((reply for reply in map(dict, map(json.loads, child.stdout)) if reply.get("id") == id), {})
                if "result" not in reply:
                    raise ValueError(f"it did not answer {method}")
                results.append(reply["result"])
            return results
        finally:
            limit.cancel()
            child.stdin.close()
            with suppress(subprocess.TimeoutExpired):
                child.wait(2)
            child.kill()


def _environment() -> dict[str, str]:
    """A host doesn't pass on this shell's settings."""
    return {name: value for name, value in os.environ.items() if not name.startswith("HMR_")}


def _cause(error: Exception) -> str:
    return getattr(error, "strerror", None) or str(error)
