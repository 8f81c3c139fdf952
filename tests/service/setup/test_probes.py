import json

import pytest

from service import installation
from tests.support.cli import hmr

pytestmark = pytest.mark.real


def verdicts(expect):
    checks = json.loads(hmr("doctor", "--json", expect=expect).output)["checks"]
    return [(check["ok"], check["detail"]) for check in checks if check["part"] in ("Claude Code", "OpenCode")]


@pytest.fixture
def connected(home, daemon):
    daemon()
    for name in (".claude", ".config/opencode"):
        (home / name).mkdir(parents=True)
    hmr("setup")


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def test_doctor_says_what_it_saw(connected):
    seen = "Its files are as set-up leaves them. Its command listed 14 tools. The hook reached the daemon."
    assert verdicts(0) == [(True, seen)] * 2


@pytest.mark.parametrize(
    ("file", "old", "new", "fault"),
    [
        (".claude.json", installation.command()[0], "/gone/hmr", "listed no tools: No such file"),
        (".claude/settings.json", installation.command()[0], "/gone/hmr", "The hook failed"),
        (".config/opencode/plugins/hmr.js", installation.command()[0], "/gone/hmr", "The hook failed"),
        (".claude/settings.json", '"mcp__hmr__memory_forget"', "", "To add a rule to ask before erasing"),
        (".claude/settings.json", '"hooks": {', '"disableAllHooks": true, "hooks": {', "stops the hooks"),
        (".config/opencode/opencode.json", '"ask"', '"allow"', "lets the agent erase without asking"),
    ],
    ids=range(6),
)
def test_doctor_finds_a_fault(connected, home, file, old, new, fault):
    edit(home / file, old, new)
    assert any(fault in detail and not ok for ok, detail in verdicts(1))
