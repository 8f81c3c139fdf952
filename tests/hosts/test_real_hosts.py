"""What the model behind each real host is sent after `hmr setup`. Run these with `scripts/hosts`."""

import json
import os
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest

from service import installation
from service.setup.probes import codex_hooks
from tests.support.agent_hosts import HOSTS
from tests.support.agent_model import ANSWER, AgentModel, tools_of
from tests.support.api import until
from tests.support.daemon import HMR, free_port

NAMES = list(HOSTS)
each_host = pytest.mark.parametrize("name", NAMES)


class Workstation:
    """A scratch home, a git folder to work in, and the mock."""

    def __init__(self, home, programs, checkout):
        self.home, self.checkout, self.model = home, checkout, AgentModel()
        self.environment = {"HOME": str(home), "PATH": f"{programs}:/usr/bin:/bin", "LANG": "C.UTF-8"}
        (home.parent / "tmp").mkdir()
        self.environment["TMPDIR"] = str(home.parent / "tmp")
        self.work = home / "ferry"
        subprocess.run(["git", "init", "-q", self.work], check=True)

    def set_up(self, *names, moved=False):
        for host in map(HOSTS.get, names):
            if moved:
                self.environment[host.variable] = str(self.home / "moved")
            folder = self.home / "moved" / host.added if moved else self.home / host.folder
            folder.mkdir(parents=True)
            (folder / host.config[0]).write_text(host.config[1].replace("URL/", f"{self.model.url}/"))
        self.hmr("setup", "-y", PYTHONPATH=str(self.checkout), PATH="")

    def hmr(self, *arguments, **more):
        environment = os.environ | self.environment | more
        return subprocess.run([*HMR, *arguments], env=environment, capture_output=True, text=True).stdout

    def ask(self, name, prompt, *calls, command=None):
        """Gives the agent's requests."""
        host = HOSTS[name]
        self.model.requests = []
        self.model.script = [(host.prefix * tool.startswith("memory_") + tool, given) for tool, given in calls]
        own = {key: value.replace("URL", self.model.url) for key, value in host.environment.items()}
        done = subprocess.run(
            [*(command or host.command).split(), prompt],
            env=self.environment | own | {"PWD": str(self.work)},
            cwd=self.work,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=300,
        )
        self.output = done.stdout + done.stderr
        assert self.model.requests, self.output
        return self.model.requests

    @contextmanager
    def opencode_server(self):
        port, environment = free_port(), self.environment | HOSTS["opencode"].environment
        command = ["opencode", "serve", "--hostname", "127.0.0.1", "--port", str(port)]
        with subprocess.Popen(command, env=environment, cwd=self.work, stdout=subprocess.PIPE) as server:
            try:
                assert any(b"listening" in line for line in server.stdout)
                yield f"http://127.0.0.1:{port}"
            finally:
                server.kill()


@pytest.fixture
def memory(launch):
    return launch(port=int(os.environ["HMR_PORT"])).ready()


@pytest.fixture
def station(request, home, memory, cleanup):
    station = Workstation(home, request.config.getoption("hosts"), Path(request.config.getoption("set_up_by")))
    cleanup.callback(station.model.close)
    return station


@each_host
@pytest.mark.parametrize("moved", [False, True], ids=["home", "moved"])
def test_the_first_request_holds_the_tools_the_briefing_and_what_bears_on_the_prompt(station, memory, name, moved):
    memory.save("Never deploy on Fridays", pinned=True)
    # The briefing cuts a long note, so only the prompt's hook can bring its end.
    memory.save(f"The staging database is {'very, ' * 90}very old. The staging database listens on port 6543.")
    memory.wait_until_synced()
    assert "6543" not in memory.post("/hook", event="start")["text"]
    station.set_up(name, moved=moved)
    first = station.ask(name, "Which port does the staging database listen on?")[0]
    seen = {
        "tools": all(tool in tools_of(first) for tool in ("memory_recall", "memory_save")),
        "briefing": "Never deploy on Fridays" in json.dumps(first),
        "prompt": "port 6543" in json.dumps(first),
    }
    assert [part for part in seen if not seen[part]] == []


@pytest.mark.parametrize(("writer", "reader"), [*zip(NAMES, NAMES[1:] + NAMES[:1], strict=True)])
def test_a_save_in_one_host_is_recalled_in_another(station, memory, writer, reader):
    station.set_up(writer, reader)
    station.ask(writer, "Go on", ("memory_save", {"content": "The harbour crane is named Gudrun"}))
    assert memory.found("crane") == ["The harbour crane is named Gudrun"], station.output
    requests = station.ask(reader, "Go on", ("memory_recall", {"query": "harbour crane"}))
    # The briefing may hold it too.
    assert json.dumps(requests[1]).count("Gudrun") > json.dumps(requests[0]).count("Gudrun"), station.output


@each_host
def test_nothing_is_erased_unasked(station, memory, name):
    saved = memory.save("The harbour crane is named Gudrun")
    station.set_up(name)
    call = "memory_forget", {"id": saved["id"]}
    # Where tools are hidden behind a search, OpenClaw runs them through this one.
    indirect = [("tool_call", {"id": "hmr__memory_forget", "args": call[1]})] * (name == "openclaw")
    station.ask(name, "Go on", call, *indirect)
    assert (station.model.script, memory.found("crane")) == ([], [saved["content"]])


@each_host
def test_work_that_saved_nothing_ends_with_one_request_to_save(station, name, cleanup):
    for at in range(6):
        (station.work / f"{at}.txt").write_text(f"Page {at}")
    station.set_up(name)
    # `opencode run` exits when the turn ends. Its server stays, as it does behind the interactive screen.
    command = (
        f"opencode run --attach {cleanup.enter_context(station.opencode_server())}" if name == "opencode" else None
    )
    calls = (HOSTS[name].reading(str(path)) for path in station.work.glob("*.txt"))
    requests = station.ask(name, "Go on", *calls, command=command)
    until(lambda: len(requests) > 7 or not command)
    assert ["nothing from this work has been saved" in json.dumps(each) for each in requests] == [False] * 7 + [True]


@each_host
def test_a_host_starts_without_hmr(station, name):
    station.set_up(name)
    program = installation.command()[0].encode()
    for file in (file for file in station.home.rglob("*") if file.is_file()):
        file.write_bytes(file.read_bytes().replace(program, bytes(station.home / "gone/hmr")))
    assert "memory_recall" not in tools_of(station.ask(name, "Go on")[0])
    assert ANSWER in station.output


def test_doctor_asks_codex_whether_it_trusts_the_hooks(station, memory, monkeypatch):
    memory.save("Never deploy on Fridays", pinned=True)
    station.set_up("codex")

    def verdict():
        checks = json.loads(station.hmr("doctor", "--json"))["checks"]
        (check,) = (check for check in checks if check["part"] == "Codex")
        briefed = "Fridays" in json.dumps(station.ask("codex", "Go on", command="codex exec")[0])
        return check["ok"], briefed, check["detail"]

    assert verdict() == (
        False,
        False,
        "Codex skips hooks until you trust them. Start it, type /hooks, and trust HMR's three.",
    )
    monkeypatch.setenv("PATH", station.environment["PATH"])
    with (station.home / ".codex/config.toml").open("a") as config:
        for hook in codex_hooks():
            config.write(f'\n[hooks.state."{hook["key"]}"]\ntrusted_hash = "{hook["currentHash"]}"\n')
    ok, briefed, detail = verdict()
    assert ok and briefed and detail.endswith("Codex trusts the hooks.")


CONTINUING = {
    "claude": "claude -c -p",
    "codex": "codex exec --dangerously-bypass-hook-trust resume --last",
    "gemini": "gemini -m gemini-2.5-flash --resume latest -p",
    "opencode": "opencode run -c",
}


@each_host
def test_a_history_comes_in_as_it_was_said_without_what_the_hooks_added(station, memory, name):
    memory.save("Never deploy on Fridays", pinned=True)
    memory.save("The staging database listens on port 6543.")
    memory.wait_until_synced()
    for at in range(6):
        (station.work / f"{at}.txt").write_text(f"Page {at}")
    station.set_up(name)
    prompts = ['Which port does the "staging" database use, Zoë?', "Remember that the harbour crane is named Gudrun"]
    prompts[0] += " Do tell." * 600  # OpenClaw compresses a long message.
    reads = [HOSTS[name].reading(str(path)) for path in station.work.glob("*.txt")]
    assert "Fridays" in json.dumps(station.ask(name, prompts[0], *reads))
    station.ask(name, prompts[1], ("memory_recall", {"query": "staging"}), command=CONTINUING.get(name))

    found = json.loads(station.hmr("import", "--find", "--json"))["found"]
    (history,) = (each["path"] for each in found if each["kind"] == "history")
    report = json.loads(station.hmr("import", history, "--json"))
    turns = [each for each in memory.get("/memories", limit=100)["memories"] if each["session"]]
    assert (report["errors"], report["warnings"]) == ([], [])
    assert {(each["speaker"], each["content"]) for each in turns} == {
        *(("user", prompt) for prompt in prompts),
        ("assistant", ANSWER),
    }
    # OpenClaw works in a repository of its own, wherever it is started.
    assert {each["project"] for each in turns} == {"workspace" if name == "openclaw" else "ferry"}
