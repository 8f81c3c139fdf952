import json
import os
import plistlib
import subprocess
import tomllib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from service.setup import autostart
from service.setup.jsonc import Document
from tests.support.cli import hmr

CONFIGS = {
    ".claude.json": '{"numStartups": 3, "mcpServers": {"other": {"command": "x"}}}',
    ".claude/settings.json": '{\n  "hooks": {\n    "SessionStart": [{"hooks": [{"command": "echo hi"}]}]\n  }\n}\n',
    ".codex/config.toml": '# mine\nmodel = "m"  # keep\n\n[mcp_servers.other]\ncommand = "x"\n',
    ".cursor/mcp.json": '\ufeff{\r\n\t"mcpServers": {}\r\n}\r\n',
    ".config/opencode/opencode.jsonc": '{\n  // mine\n  "permission": {"*": "ask"}\n}\n',
    ".config/Code/User/mcp.json": '{"servers": {}, "inputs": []}',
    ".config/Claude/claude_desktop_config.json": "{}",
    ".codeium/windsurf/mcp_config.json": "",
    ".gemini/settings.json": '{\n  // my theme\n  "theme": "dark", /* url: http://x */\n}\n',
    ".openclaw/openclaw.json": "{\n  agents: { name: 'it\\'s' }, // JSON5\n}\n",
}


def files(home):
    return {str(path.relative_to(home)): path.read_bytes() for path in home.rglob("*") if path.is_file()}


def without_backups(found):
    return {name: content for name, content in found.items() if "hmr-backup" not in name}


@pytest.fixture
def configured(home):
    for name, text in CONFIGS.items():
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        (home / name).write_bytes(text.encode())
    return files(home)


def test_set_up_twice_and_undo(home, configured):
    assert ".codex/config.toml" in hmr("setup", "--dry-run").output
    assert files(home) == configured
    hmr("setup")
    after = files(home)
    assert all(after[f"{name}.hmr-backup"] == content for name, content in configured.items())
    assert {".claude/skills/hmr-memory/SKILL.md", ".agents/skills/hmr-pin/SKILL.md"} <= set(after)
    assert json.loads(after[".claude.json"])["mcpServers"].keys() == {"hmr", "other"}
    assert tomllib.loads(after[".codex/config.toml"].decode())["mcp_servers"]["hmr"]["args"][0] == "mcp"
    assert json.loads(after[".cursor/mcp.json"])["mcpServers"]["hmr"]["args"][0] == "mcp"
    assert Document(after[".openclaw/openclaw.json"].decode()).get("mcp", "servers", "hmr", "command")
    assert json.loads(after[".config/Code/User/mcp.json"])["servers"]["hmr"]["type"] == "stdio"
    for name in (".config/Claude/claude_desktop_config.json", ".codeium/windsurf/mcp_config.json"):
        assert json.loads(after[name])["mcpServers"]["hmr"]["args"][0] == "mcp"
    assert b"// my theme" in after[".gemini/settings.json"]
    assert "Nothing to change" in hmr("setup").output
    assert files(home) == after
    hmr("setup", "--remove")
    assert without_backups(files(home)) == configured


def test_files_made_for_hmr_go_with_it(home):
    for name in (".claude", ".codex", ".gemini", ".config/opencode", ".openclaw"):
        (home / name).mkdir(parents=True)
    hmr("setup")
    assert not (home / ".cursor").exists()
    hmr("setup", "--remove")
    assert files(home) == {}


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (".claude.json", '{"a": '),
        (".claude.json", '{"mcpServers": []}'),
        (".codex/config.toml", "[oops"),
        (".config/opencode/opencode.jsonc", '{"permission": true}'),
    ],
)
def test_a_file_that_cannot_be_parsed_is_left_alone(home, configured, name, text):
    (home / name).write_text(text)
    assert f"{name} was left alone" in hmr("setup", expect=1).output
    assert (home / name).read_text() == text
    assert b"hmr" in (home / ".cursor/mcp.json").read_bytes()


def test_a_linked_config_stays_linked_and_keeps_its_mode(home):
    (real := home / "dotfiles.json").write_text("{}")
    real.chmod(0o640)
    (home / ".claude.json").symlink_to(real)
    hmr("setup")
    assert ((home / ".claude.json").is_symlink(), real.stat().st_mode & 0o777) == (True, 0o640)
    assert "hmr" in json.loads(real.read_text())["mcpServers"]


def test_the_installed_hook_works_without_the_shell_s_variables(home, daemon, monkeypatch):
    api = daemon(token="sesame")
    api.http.headers["X-HMR-Token"] = "sesame"
    api.save("Never deploy on Fridays", pinned=True)
    (home / ".claude").mkdir()
    monkeypatch.setenv("HMR_TOKEN", "sesame")
    monkeypatch.setenv("HMR_KEY", "my passphrase")
    hmr("setup")
    assert [name for name, content in files(home).items() if b"sesame" in content or b"my passphrase" in content] == [
        ".config/hmr/settings.json"
    ]
    assert "HMR_KEY" not in json.loads((home / ".config/hmr/settings.json").read_text())
    command = json.loads((home / ".claude/settings.json").read_text())["hooks"]["SessionStart"][0]["hooks"][0][
        "command"
    ]
    event = b'{"hook_event_name": "SessionStart"}'
    assert (
        b"Fridays"
        in subprocess.run(command, shell=True, env={"HOME": str(home)}, input=event, capture_output=True).stdout
    )


def test_the_login_service(home, programs):
    hmr("service", "status", expect=1)
    hmr("service", "install")
    assert '"serve"' in (home / ".config/systemd/user/hmr.service").read_text()
    assert json.loads((home / ".config/hmr/settings.json").read_text())["HMR_PORT"] == os.environ["HMR_PORT"]
    hmr("service", "status")
    hmr("service", "uninstall")
    calls = (programs / "calls").read_text()
    assert all(f"--user {verb} --now hmr.service" in calls for verb in ("enable", "disable"))
    assert not (home / ".config/systemd/user/hmr.service").exists()
    (programs / "systemctl").unlink()
    assert "systemctl" in hmr("service", "install", expect=1).output


def test_the_launchd_job(programs):
    job = autostart.manager("darwin")
    assert "serve" in plistlib.loads(job.definition())["ProgramArguments"]
    job.enable(now=True)
    assert f"bootstrap gui/{os.getuid()} {job.path}" in (programs / "calls").read_text()


JSON = st.recursive(
    st.none() | st.integers() | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner, max_size=3),
    max_leaves=6,
)


@given(
    st.dictionaries(st.text(max_size=3), JSON, max_size=3),
    st.lists(JSON, min_size=1, max_size=2),
    JSON,
    st.sampled_from([None, 2, "\t"]),
)
def test_an_edit_is_valid_and_its_removal_restores_every_byte(members, items, value, indent):
    members |= {"list": items}
    document = Document(text := json.dumps(members, indent=indent, ensure_ascii=False))
    document.set(("added",), value)
    document.append(("list",), value)
    assert json.loads(document.text) == members | {"added": value, "list": [*items, value]}
    document.remove("added")
    document.remove("list", len(items))
    assert document.text == text


@pytest.mark.parametrize(
    "text",
    [
        'mcp_servers.a.command = "a"\nmodel = "x"\n',
        'mcp_servers = { a = { command = "a" } }\nmodel = "x"\n',
        'model = "x"\r\n[mcp_servers.a]\r\ncommand = "a"\r\n# the look\r\n[tui]\r\nx = 1\r\n',
    ],
)
def test_toml_keeps_its_meaning_and_its_comments(home, text):
    (home / ".codex").mkdir()
    (config := home / ".codex/config.toml").write_bytes(text.encode())
    hmr("setup")
    after = tomllib.loads(config.read_text())
    assert after["mcp_servers"].pop("hmr")["command"]
    assert after == tomllib.loads(text)
    config.write_bytes(config.read_bytes() + b"# added later\n[later]\n")
    hmr("setup", "--remove")
    assert tomllib.loads(config.read_text()) == after | {"later": {}}
    assert config.read_text().count("#") == text.count("#") + 1


def test_what_the_user_added_to_our_toml_table_stays(home):
    (home / ".codex").mkdir()
    text = '[mcp_servers.hmr]\ncommand = "old"\n[mcp_servers.hmr.tools.memory_save]\nask = true\n# the look\n[tui]\n'
    (config := home / ".codex/config.toml").write_text(text)
    hmr("setup")
    entry = tomllib.loads(config.read_text())["mcp_servers"]["hmr"]
    assert (entry["args"][0], entry["tools"]) == ("mcp", {"memory_save": {"ask": True}})
    hmr("setup", "--remove")
    assert config.read_text() == "# the look\n[tui]\n"


def test_a_skill_that_the_user_changed_is_never_lost(home):
    (skill := home / ".claude/skills/hmr-pin/SKILL.md").parent.mkdir(parents=True)
    skill.write_text("mine")
    hmr("setup", "--remove")
    hmr("setup")
    assert skill.with_name("SKILL.md.hmr-backup").read_text() == "mine"


def test_one_host_s_trouble_does_not_stop_the_others(home):
    for name in (".cursor/mcp.json", ".gemini"):
        (home / name).mkdir(parents=True)
    assert "mcp.json was left alone" in hmr("setup", expect=1).output
    assert (home / ".gemini/settings.json").exists()
