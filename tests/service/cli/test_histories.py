"""Agents' homes, as `hmr import` finds them and puts them in projects."""

import json
import re
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

import platformdirs
import pytest

from tests.hmr.importers.samples import (
    CODEX_HEADER,
    FILES,
    as_lines,
    claude_export,
    codex,
    event,
    history,
    pack,
    write,
)
from tests.support.api import until
from tests.support.cli import hmr

HISTORIES = {
    "claude-code": ".claude/projects/-home-ines-ferry/b3396fe7-fda6-40ff-bfbf-9cb658b93bda.jsonl",
    "codex": ".codex/sessions/2026/12/29/rollout-2026-12-29T21-47-54.jsonl",
    "gemini-cli": ".gemini/tmp/ferry/chats/session-2026-12-29T21-48.jsonl",
    "opencode": ".local/share/opencode/opencode.db",
    "openclaw": ".openclaw/agents/main/agent/openclaw-agent.sqlite",
}
CREDENTIALS = [
    ".claude/history.jsonl",
    ".codex/auth.json",
    ".gemini/oauth_creds.json",
    ".local/share/opencode/auth.json",
    ".openclaw/openclaw.json",
]
MEMORY_FILE = "---\nname: tests\ndescription: How to test\nmetadata:\n  type: feedback\n---\n\nUse the real database.\n"


@pytest.fixture
def agents(home):
    for host, path in HISTORIES.items():
        history(host, home / path)
    for path in CREDENTIALS:
        write(home / path, {"content": "A key, not a memory"})
    return home


@pytest.fixture
def repository(tmp_path):
    subprocess.run(["git", "init", "-q", path := tmp_path / "the_ferry"], check=True)
    return path


def report(*arguments, expect=0):
    return json.loads(hmr("import", *map(str, arguments), "--json", expect=expect).stdout)


def projects(api):
    return {each["content"]: each["project"] for each in api.get("/memories", limit=1000)["memories"]}


def test_find_lists_what_there_is_with_no_daemon_and_writes_nothing(agents, tmp_path):
    write(agents / ".claude/CLAUDE.md", "Be brief")
    write(agents / ".claude/projects/-home-ines-ferry/memory/tests.md", MEMORY_FILE)
    write(agents / "vault/a.md", "Figs")
    vaults = {"a": {"path": str(agents / "vault")}, "b": {"path": str(agents / "gone")}}
    write(platformdirs.user_config_path(roaming=True) / "obsidian/obsidian.json", {"vaults": vaults})
    claude_export(agents / "Downloads")
    pack(agents / "Downloads/9f2c.zip", {"conversations.json": FILES["ChatGPT export"]})
    pack(agents / "Downloads/photos.zip", {"a.jpg": "x"})
    write(agents / "Downloads/broken.zip", b"PK\x03\x04")
    before = sorted(tmp_path.rglob("*"))
    found = report("--find")["found"]
    assert [(each["agent"], each["kind"], Path(each["path"]).relative_to(agents).as_posix()) for each in found] == [
        ("Claude Code", "history", ".claude/projects"),
        ("Claude Code", "instructions", ".claude/CLAUDE.md"),
        ("Claude Code", "memory", ".claude/projects/-home-ines-ferry/memory"),
        ("Codex", "history", ".codex/sessions"),
        ("Gemini CLI", "history", ".gemini/tmp"),
        ("OpenCode", "history", ".local/share/opencode/opencode.db"),
        ("OpenClaw", "history", ".openclaw/agents"),
        ("Obsidian", "notes", "vault"),
        ("Claude", "export", "Downloads/manifest-1.json"),
        ("ChatGPT", "export", "Downloads/9f2c.zip"),
    ]
    assert sorted(tmp_path.rglob("*")) == before


def test_find_follows_a_home_that_was_moved(tmp_path, monkeypatch):
    assert "Nothing to import was found." in hmr("import", "--find").output
    history("codex", tmp_path / "moved/sessions/rollout-1.jsonl")
    monkeypatch.setenv("CODEX_HOME", str(tmp_path / "moved"))
    assert f"Codex\thistory\t1\t{tmp_path / 'moved/sessions'}" in hmr("import", "--find").output


def test_a_whole_home_gives_its_history_once_and_none_of_its_other_files(daemon, agents):
    api = daemon()
    for (host, path), credentials in zip(HISTORIES.items(), CREDENTIALS, strict=True):
        first = report((agents / credentials).parent)
        assert (len(first["formats"]), first["failed"], first["files_left_out"]) == (1, 0, 1), host
        assert first["left_out"]["agents' settings, credentials, logs and working files"] == 1
        assert first["projects"] == {"workspace" if host == "openclaw" else "ferry": "its working folder"}
        assert report(agents / path)["imported"]["memories"] == 0
    assert {each["source"] for each in api.get("/memories", limit=1000)["memories"]} == set(HISTORIES)
    assert not re.search("not a memory|Fridays|6543|HMR", json.dumps(projects(api)))


def test_a_transcript_goes_to_the_project_of_its_working_folder(daemon, repository, tmp_path):
    api = daemon()
    folders = {
        str(repository): "the_ferry",
        str(repository / "since/deleted"): "the_ferry",
        str(tmp_path): None,
        str(tmp_path / "gone"): "gone",
        r"C:\code\dock": "dock",
        "/Users/someone-else": None,
    }
    for at, folder in enumerate(folders):
        header = CODEX_HEADER | {"payload": {"id": f"x{at}", "cwd": folder}}
        write(tmp_path / f"logs/{at}.jsonl", as_lines([header, codex("user", folder)]))
    assert "the_ferry (its working folder)" in hmr("import", str(tmp_path / "logs")).output
    assert projects(api) == folders


@pytest.mark.parametrize(("options", "project"), [(["--global"], None), (["--project", "dock"], "dock")])
def test_an_option_overrules_the_working_folder(daemon, tmp_path, options, project):
    api = daemon()
    assert report(history("codex", tmp_path / "a.jsonl"), *options)["projects"] == {project or "": "as asked"}
    assert set(projects(api).values()) == {project}


@pytest.mark.parametrize("with_transcript", [True, False])
def test_claude_code_s_memory_files_go_to_their_project(daemon, home, repository, with_transcript):
    api, folder = daemon(), home / ".claude/projects" / re.sub("[^A-Za-z0-9]", "-", str(repository))
    write(folder / "memory/tests.md", MEMORY_FILE)
    if with_transcript:
        write(folder / "a.jsonl", as_lines([event("a", None, "user", "Test it.", cwd=str(repository / "src"))]))
    report(folder.parent)
    assert "Use the real database." in projects(api)
    assert set(projects(api).values()) == {"the_ferry"}


def test_memory_files_stay_out_of_other_projects_when_their_folder_is_gone(daemon, home, tmp_path):
    api, name = daemon(), re.sub("[^A-Za-z0-9]", "-", str(tmp_path / "old-dock"))
    report(write(home / ".claude/projects" / name / "memory/a.md", "Tar the posts"))
    report(write(home / "vault/projects/shed/memory/a.md", "Oil the hinge"))
    assert projects(api) == {"Tar the posts": "old-dock", "Oil the hinge": None}


def test_a_watched_database_is_followed_while_its_host_has_it_open(daemon, tmp_path, monkeypatch):
    monkeypatch.setattr("hmr.operations.watch.QUIET_SECONDS", 0.05)
    api, path = daemon(), history("opencode", tmp_path / "data/opencode.db", "PRAGMA journal_mode = WAL")
    with closing(sqlite3.connect(path, isolation_level=None)) as host:
        host.execute("UPDATE session SET title = 'Cranes'")
        hmr("import", "--watch", str(path))
        until(lambda: api.get("/imports")["watched"][0]["synced_at"])
        host.execute("UPDATE part SET data = replace(data, 'Gudrun', 'Sigrun')")
        assert until(lambda: "Remember that the harbour crane is named Sigrun" in projects(api))


def test_a_bad_file_is_placed_and_the_rest_of_the_folder_comes_in(daemon, agents):
    api = daemon()
    write(agents / ".codex/sessions/rollout-0.jsonl", '{"timestamp":"2026')
    result = hmr("import", str(agents / ".codex"), expect=1)
    assert "sessions/rollout-0.jsonl, line 1: the file is cut short" in result.stderr
    assert "tool calls and their output (" in result.stdout
    assert len(projects(api)) == 3


def test_rows_with_a_job_a_grade_and_a_tier_of_their_own_are_stored(daemon, tmp_path):
    api = daemon()
    table = write(tmp_path / "a.csv", "name,role,note,confidence,tier\nCron,system,Runs the backups,high,gold\n")
    assert "the column `tier` went to metadata" in hmr("import", str(table)).stderr
    (stored,) = api.get("/memories")["memories"]
    assert stored["metadata"] == {"name": "Cron", "role": "system", "confidence": "high", "tier": "gold"}
