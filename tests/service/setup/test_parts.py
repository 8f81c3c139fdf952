"""What set-up writes for each host. `scripts/hosts` shows that the real hosts act on it."""

import json
import os
import subprocess
import tomllib
from pathlib import Path

import pytest

from service import installation
from tests.support.cli import hmr

OPENCODE, OPENCLAW = ".config/opencode/opencode.json", ".openclaw/openclaw.json"


def put(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content if isinstance(content, str) else json.dumps(content))


def read(path):
    return (tomllib if path.suffix == ".toml" else json).loads(path.read_text())


def test_reading_and_saving_are_allowed_and_erasing_is_not(home):
    for name in (".claude", ".codex", ".gemini", ".config/opencode", ".openclaw"):
        (home / name).mkdir(parents=True)
    shown = hmr("setup", "--dry-run").output
    assert (shown.count("without asking"), shown.count("before erasing"), shown.count("hides the erasing")) == (3, 3, 1)
    assert "/hooks" in hmr("setup").output
    claude = read(home / ".claude/settings.json")["permissions"]
    assert claude == {"allow": ["mcp__hmr"], "ask": ["mcp__hmr__memory_forget"]}
    assert read(home / ".claude.json")["mcpServers"]["hmr"]["alwaysLoad"]
    codex = read(home / ".codex/config.toml")
    assert (list(codex), set(codex["mcp_servers"]["hmr"])) == (["mcp_servers"], {"command", "args", "omit_tools_from"})
    gemini = {rule["decision"]: rule["toolName"] for rule in read(home / ".gemini/policies/hmr.toml")["rule"]}
    assert ("memory_save" in gemini["allow"], "memory_forget" in gemini["allow"]) == (True, False)
    assert gemini["ask_user"] == ["memory_forget"]
    assert read(home / OPENCODE)["permission"] == {"hmr_*": "allow", "hmr_memory_forget": "ask"}
    assert read(home / OPENCLAW)["mcp"]["servers"]["hmr"]["toolFilter"] == {"exclude": ["memory_forget"]}


@pytest.mark.parametrize("permission", ["allow", {"hmr_memory_forget": "ask", "*": "allow"}, {"*": "allow"}])
def test_in_opencode_the_rule_on_erasing_comes_last_because_the_last_wins(home, permission):
    put(home / OPENCODE, {"permission": permission})
    hmr("setup")
    rules = [*read(home / OPENCODE)["permission"].items()]
    assert rules == [("*", "allow"), ("hmr_*", "allow"), ("hmr_memory_forget", "ask")]


@pytest.mark.parametrize("mine", [{}, {"tools": {"toolSearch": False}}, {"tools": {"toolSearch": True}}])
@pytest.mark.parametrize("plugins", [{}, {"plugins": {"allow": ["other"]}}])
def test_a_setting_that_the_user_chose_stays(home, mine, plugins):
    put(home / OPENCLAW, mine | plugins)
    hmr("setup")
    after = read(home / OPENCLAW)
    assert after["tools"] == mine.get("tools", {"toolSearch": False})
    assert after["plugins"].get("allow") == (["other", "hmr"] if plugins else None)
    hmr("setup", "--remove")
    assert read(home / OPENCLAW) == mine | plugins


@pytest.mark.parametrize(
    ("variable", "config"),
    [
        ("CLAUDE_CONFIG_DIR", ".claude.json"),
        ("CODEX_HOME", "config.toml"),
        ("GEMINI_CLI_HOME", ".gemini/settings.json"),
        ("XDG_CONFIG_HOME", "opencode/opencode.json"),
        ("OPENCLAW_STATE_DIR", "openclaw.json"),
    ],
)
def test_a_host_s_home_variable_is_honoured(home, tmp_path, monkeypatch, variable, config):
    put(tmp_path / "moved" / config, "")
    monkeypatch.setenv(variable, str(tmp_path / "moved"))
    hmr("setup")
    assert "hmr" in (tmp_path / "moved" / config).read_text()
    assert {path.name for path in home.iterdir()} <= {".agents", ".config", ".local"}


@pytest.mark.parametrize("upgrade", [True, False])
def test_a_3_0_0_set_up_is_upgraded_and_removed(home, upgrade):
    hook = [{"hooks": [{"type": "command", "command": "/old/.venv/bin/hmr hook --settings /s.json", "timeout": 5}]}]
    put(home / ".claude/settings.json", {"model": "m", "hooks": {"UserPromptSubmit": hook, "SessionStart": hook}})
    put(home / ".claude.json", {"a": 1, "mcpServers": {"hmr": {"command": "/old/.venv/bin/hmr", "args": ["mcp"]}}})
    released = (Path(__file__).parent / "released/hmr-pin.md").read_text()
    put(skill := home / ".claude/skills/hmr-pin/SKILL.md", released)
    if upgrade:
        hmr("setup")
        hooks = read(home / ".claude/settings.json")["hooks"]
        assert {event: len(groups) for event, groups in hooks.items()} == dict.fromkeys(
            ("SessionStart", "UserPromptSubmit", "Stop"), 1
        )
        assert "/old/" not in json.dumps([hooks, read(home / ".claude.json")])
    hmr("setup", "--remove")
    assert (read(home / ".claude/settings.json"), read(home / ".claude.json")) == ({"model": "m"}, {"a": 1})
    assert not skill.parent.exists()


def test_a_hook_exits_0_when_hmr_is_gone(home):
    (home / ".gemini").mkdir()
    hmr("setup")
    (hook,) = read(home / ".gemini/settings.json")["hooks"]["BeforeAgent"][0]["hooks"]
    command = hook["command"].replace(installation.command()[0], str(home / "gone"))
    assert (subprocess.run(command, shell=True, capture_output=True).returncode, hook["timeout"]) == (0, 5000)


def test_the_entry_for_any_other_client(home, monkeypatch):
    monkeypatch.setenv("HMR_TOKEN", "sesame")
    printed = hmr("setup", "--print")
    entry = json.loads(printed.stdout)["mcpServers"]["hmr"]
    assert (entry["args"][0], entry["env"]["HMR_PORT"]) == ("mcp", os.environ["HMR_PORT"])
    assert ("sesame" in printed.output, "HMR_TOKEN" in printed.stderr, [*home.iterdir()]) == (False, True, [])


def test_the_command_goes_on_the_path_unless_another_is_there(home):
    (home / ".claude").mkdir()
    hmr("setup", "--no-path")
    shortcut = home / ".local/bin/hmr"
    assert not shortcut.exists()
    assert "to your PATH" in hmr("setup").output
    assert installation.command()[0] in shortcut.read_text()
    assert os.access(shortcut, os.X_OK)
    shortcut.write_text("another program")
    hmr("setup")
    hmr("setup", "--remove")
    assert shortcut.read_text() == "another program"
