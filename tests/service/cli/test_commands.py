import json
import os
import pty
import subprocess
import sys
from pathlib import Path

import pytest

from service.cli import commands
from tests.support.cli import hmr
from tests.support.daemon import HMR
from tests.support.embedders import FakeEmbedder

HOSTILE = "note \x1b]0;title\x07 \x1b[2J \x9b31m \u202egnp [bold]x[/bold]\rend"


def saved(*arguments, **options):
    return json.loads(hmr("save", *arguments, "--json", **options).stdout)


def test_a_day_s_work(daemon):
    api = daemon()
    old = saved("I live in Leeds.", "--at", "2020")["id"]
    assert f"supersedes {old}" in hmr("save", "I", "moved", "to", "Porto.").output
    assert "[superseded] I live in Leeds." in hmr("recall", "I live in").output
    assert "Leeds" in hmr("ask", "where do I live?", "--as-of", "2021").output
    hmr("ask", "what is my cat called?", expect=1)
    assert [line.split("\t")[2] for line in hmr("history", "current_city").output.splitlines()] == ["Leeds", "Porto"]
    assert "Leeds\tPorto" in hmr("changes", "--since", "2021").output
    hmr("pin", old)
    assert hmr("list", "--pinned").output.startswith(old)
    hmr("unpin", old)
    assert len(hmr("history", old).output.splitlines()) == 3
    assert "current_city = Leeds" in hmr("show", old).output
    hmr("state", "--goal", "Ship it", "--step", "test")
    assert "Ship it\ttest" in hmr("state").output
    assert "memories\t2" in hmr("status").output
    assert "2 memories" in hmr("reindex").output
    assert "Nothing to tidy" in hmr("consolidate", "--dry-run").output
    for typed in ("n\n", ""):
        hmr("forget", old, typed=typed, expect=1)
    assert api.health()["total_memories"] == 2
    hmr("forget", old, typed="y\n")
    assert "find its id" in hmr("show", old, expect=1).output


def test_questions(daemon):
    daemon()
    saved("My name is Ines.", "--tier", "core")
    saved("My name is Bob.")
    question = hmr("questions").output.split()[0]
    hmr("questions", question, expect=2)
    assert "[archived] My name is Bob." in hmr("questions", question, "keep_old").output


def test_the_folder_scopes_reads_but_not_saves(daemon, tmp_path, monkeypatch):
    daemon().save("note of another", project="kernel")
    (tmp_path / "garden/.git").mkdir(parents=True)
    monkeypatch.chdir(tmp_path / "garden")
    assert (saved("shared note")["project"], saved("own note", "--here")["project"]) == (None, "garden")
    assert [len(hmr("list", *more).output.splitlines()) for more in ((), ("--project", ""))] == [2, 3]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_piped_text(daemon, encoding):
    daemon()
    assert saved("-", typed="café\r\nau lait\r\n".encode(encoding))["content"] == "café\nau lait"


def test_control_characters_never_reach_the_terminal(daemon):
    memory = daemon().save(HOSTILE, source=HOSTILE, facts=[{"key": HOSTILE, "value": HOSTILE}])["id"]
    for arguments in (
        ["list"],
        ["list", "--json"],
        ["show", memory],
        ["recall", "note"],
        ["changes"],
        ["forget", memory],
    ):
        output = hmr(*arguments, typed="y\n").output
        assert "gnp" in output
        assert not set(output) & set("\x1b\x07\x9b\u202e\r")


def test_a_terminal_gets_a_table(daemon):
    daemon().save(HOSTILE)
    ours, theirs = pty.openpty()
    subprocess.run([*HMR, "list"], stdout=theirs, check=True, env=os.environ | {"COLUMNS": "150"})
    shown = os.read(ours, 10_000).decode()
    os.close(ours)
    os.close(theirs)
    assert ("said" in shown, "[bold]x[/bold]" in shown, "\x1b[2J" in shown) == (True, True, False)


def test_without_a_daemon():
    assert "serve" in hmr("status", expect=3).output
    assert "not running" in hmr("stop").output


def test_doctor_names_the_remedy(daemon, start, home):
    api = start()
    api.save("a note")
    api.close()
    key = home / "keys/key"
    key.rename(home / "elsewhere")
    assert "there is no key" in hmr("doctor", expect=1).output
    (home / "elsewhere").rename(key)
    api = daemon(embedder=FakeEmbedder(model="other"))
    assert "reindex" in hmr("doctor", expect=1).output
    hmr("reindex")
    assert "index\tok" in hmr("doctor").output
    api.store._monitor.connections.damaged.set()
    assert "store\tFAULT\tThe database is damaged" in hmr("doctor", expect=1).output


def test_every_command_has_an_example_and_is_documented():
    manual = (Path(__file__).parents[3] / "docs/agents.md").read_text("utf-8")
    for name in commands.commands:
        assert f"Example: hmr {name}" in hmr(name, "--help").output
        assert f"hmr {name}" in manual


def test_quick_commands_import_nothing_heavy():
    code = "import sys, service.cli, service.agents.hook; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert not {"numpy", "pydantic", "mcp", "starlette", "rich"} & set(loaded)


def test_tasks(daemon):
    daemon()
    task = hmr("state", "--goal", "Sow beans", "--step", "dig").output.split()[0]
    hmr("state", task, "--step", "water")
    hmr("state", "--goal", "Weed")
    assert [line.split("\t")[3] for line in hmr("state", task, "--history").output.splitlines()] == ["dig", "water"]
    assert "--cursor" in hmr("state", "--all", "--limit", "1").output
    hmr("state", "--finish", expect=2)
    hmr("state", task, "--finish")
    assert "[finished] Sow beans" in hmr("state", "--search", "bean").output
    assert "Sow" not in hmr("state", "--open").output
    hmr("state", task, "--forget", typed="n\n", expect=1)
    assert hmr("state", task, "--forget", "--yes").output == f"Erased {task}.\n"


def test_an_older_daemon_is_noticed(daemon, monkeypatch):
    daemon()
    assert hmr("list").stderr == "No memories.\n"
    monkeypatch.setattr("hmr.operations.status.__version__", "3.0.0")
    for reply in (hmr("list").stderr, hmr("doctor", expect=1).output):
        assert ("version 3.0.0" in reply, "stop" in reply) == (True, True)
