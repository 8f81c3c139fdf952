"""The agent hosts, and what connecting each one means. A new host is one row of `hosts`, or one function."""

import json
import os
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import platformdirs

from hmr.connection import Connection
from service import installation
from service.agents.stdio import LISTING
from service.setup.file_changes import DEFAULT_URL, MARK, Change, Config, OwnFile
from service.setup.parts import Allowed, Entry, Hook, Keys, Member, Rule, Server, Setting

NAME = "hmr"
FORGET = "memory_forget"
PLUGINS = Path(__file__).with_name("plugins")
_UNASKED = "permission to read and save without asking"
_ASK_FIRST = "a rule to ask before erasing"


@dataclass(frozen=True)
class Host:
    name: str
    program: str
    folder: Path
    files: Sequence[Config | OwnFile]
    """The first holds the MCP server."""
    next_step: str = ""
    """What only the user may do."""

    @property
    def installed(self) -> bool:
        return self.folder.is_dir() or self.files[0].path.exists() or bool(shutil.which(self.program))

    def changes(self, *, remove: bool) -> list[Change]:
        """Raises BadInput for a file that cannot be parsed."""
        return [change for file in self.files for change in file.changes(remove=remove)]


def hosts() -> list[Host]:
    home, apps = Path.home(), platformdirs.user_config_path(roaming=True)
    return [
        _claude_code(),
        _codex(),
        _gemini(),
        _opencode(),
        _openclaw(),
        _mcp_only("Cursor", "cursor", home / ".cursor/mcp.json", skills=home / ".agents"),
        _mcp_only("Claude Desktop", "claude-desktop", apps / "Claude/claude_desktop_config.json"),
        _mcp_only("VS Code", "code", apps / "Code/User/mcp.json", "servers", type="stdio"),
        _mcp_only("Windsurf", "windsurf", home / ".codeium/windsurf/mcp_config.json"),
    ]


def server(*path: str, **more: Any) -> Server:
    program, *arguments = installation.with_settings("mcp")
    return Server("the MCP server", (*path, NAME), {"command": program, "args": arguments, **more})


def _mcp_only(
    name: str, program: str, config: Path, key: str = "mcpServers", skills: Path | None = None, **more: Any
) -> Host:
    files = [Config(config, [server(key, **more)], _switches(key))]
    return Host(name, program, config.parent, [*files, *(_skills(skills) if skills else ())])


def _claude_code() -> Host:
    folder = _folder("CLAUDE_CONFIG_DIR", Path.home() / ".claude")
    settings = Config(
        folder / "settings.json",
        [
            *_hooks("SessionStart", "UserPromptSubmit", "Stop", timeout=5),
            Member(_UNASKED, ("permissions", "allow"), "mcp__hmr"),
            Member(_ASK_FIRST, ("permissions", "ask"), f"mcp__hmr__{FORGET}"),
        ],
        [(("disableAllHooks",), True, "stops the hooks"), (("permissions", "deny"), "mcp__hmr", "refuses the tools")],
    )
    # Without `alwaysLoad` the model sees only the tools' names.
    servers = Config(
        _folder("CLAUDE_CONFIG_DIR", Path.home()) / ".claude.json", [server("mcpServers", alwaysLoad=True)]
    )
    return Host("Claude Code", "claude", folder, [servers, settings, *_skills(folder)])


def _codex() -> Host:
    """It goes by each tool's annotations, so it asks before erasing and needs no permissions."""
    folder = _folder("CODEX_HOME", Path.home() / ".codex")
    approval = ("mcp_servers", NAME, "tools", FORGET, "approval_mode")
    obstacles = [*_switches("mcp_servers"), (approval, "approve", "lets the agent erase without asking")]
    # `required` would make Codex wait for the tools, but also refuse to start without HMR.
    config = Config(folder / "config.toml", [server("mcp_servers", omit_tools_from=["deferred"])], obstacles)
    hooks = Config(folder / "hooks.json", _hooks("SessionStart", "UserPromptSubmit", "Stop", timeout=5))
    trust = "Codex skips hooks until you trust them. Start it, type /hooks, and trust HMR's three."
    return Host("Codex", "codex", folder, [config, hooks, *_skills(Path.home() / ".agents")], trust)


def _gemini() -> Host:
    home = _folder("GEMINI_CLI_HOME", Path.home())
    settings = Config(
        home / ".gemini/settings.json",
        [server("mcpServers"), *_hooks("SessionStart", "BeforeAgent", "AfterAgent", timeout=5000)],
        [(("hooksConfig", "enabled"), False, "stops the hooks"), (("mcp", "excluded"), NAME, "hides the tools")],
    )
    unasked = [tool["name"] for tool in json.loads(LISTING.read_bytes())["tools"] if tool["name"] != FORGET]
    rules = "".join(
        f'\n[[rule]]\nmcpName = "{NAME}"\ntoolName = {json.dumps(tools)}\ndecision = "{decision}"\npriority = 100\n'
        for tools, decision in ((unasked, "allow"), ([FORGET], "ask_user"))
    )
    policy = OwnFile(f"{_UNASKED}, and {_ASK_FIRST}", home / ".gemini/policies/hmr.toml", f"# {MARK}\n{rules}".encode())
    return Host("Gemini CLI", "gemini", home / ".gemini", [settings, policy, *_skills(home / ".agents")])


def _opencode() -> Host:
    folder = _folder("XDG_CONFIG_HOME", Path.home() / ".config") / "opencode"
    config = Config(
        # It reads both, and the one with comments last.
        folder / ("opencode.jsonc" if (folder / "opencode.jsonc").exists() else "opencode.json"),
        [
            Server("the MCP server", ("mcp", NAME), {"type": "local", "command": installation.with_settings("mcp")}),
            Rule(_UNASKED, ("permission", "hmr_*"), "allow"),
            Rule(_ASK_FIRST, ("permission", f"hmr_{FORGET}"), "ask"),
        ],
        [*_switches("mcp"), (("permission", f"hmr_{FORGET}"), "allow", "lets the agent erase without asking")],
    )
    plugin = _plugin("opencode.js", folder / "plugins/hmr.js")
    return Host("OpenCode", "opencode", folder, [config, plugin, *_skills(Path.home() / ".agents")])


def _openclaw() -> Host:
    folder = _folder("OPENCLAW_STATE_DIR", _folder("OPENCLAW_HOME", Path.home()) / ".openclaw")
    access = {"enabled": True, "hooks": {"allowConversationAccess": True}}
    config = Config(
        _folder("OPENCLAW_CONFIG_PATH", folder / "openclaw.json"),
        [
            server("mcp", "servers"),
            # It has no way to ask first.
            Member("a filter that hides the erasing tool", ("mcp", "servers", NAME, "toolFilter", "exclude"), FORGET),
            Entry("permission for the plugin to read conversations", ("plugins", "entries", NAME), access),
            Allowed("the plugin to those allowed", ("plugins", "allow"), NAME),
            Setting(
                "tools.toolSearch: false, which shows the model all tools of all servers",
                ("tools", "toolSearch"),
                False,
            ),
        ],
        [*_switches("mcp", "servers"), (("plugins", "enabled"), False, "stops the hooks")],
    )
    plugin = folder / "extensions" / NAME
    manifests = {
        "package.json": {"name": NAME, "type": "module", "openclaw": {"extensions": ["./index.js"]}},
        "openclaw.plugin.json": {"id": NAME, "activation": {"onStartup": True}, "configSchema": {"type": "object"}},
    }
    files = [
        OwnFile("the plugin", plugin / name, json.dumps(content | {"description": MARK}).encode())
        for name, content in manifests.items()
    ]
    skills = _skills(Path.home() / ".agents" if folder == Path.home() / ".openclaw" else folder)
    return Host("OpenClaw", "openclaw", folder, [config, _plugin("openclaw.js", plugin / "index.js"), *files, *skills])


def _folder(variable: str, default: Path) -> Path:
    return Path(os.environ.get(variable) or default).expanduser().absolute()


def _hooks(*events: str, timeout: int) -> list[Entry]:
    return [Hook("the hooks", ("hooks", event), timeout) for event in events]


def _switches(*servers: str) -> list[tuple[Keys, object, str]]:
    return [((*servers, NAME, key), key == "disabled", "hides the tools") for key in ("enabled", "disabled")]


def _plugin(source: str, path: Path) -> OwnFile:
    head = f"// {MARK}\nconst COMMAND = {json.dumps(installation.with_settings('hook'))};\n"
    return OwnFile(
        "the plugin", path, head.encode() + b"\n".join((PLUGINS / name).read_bytes() for name in ("hook.js", source))
    )


def _skills(folder: Path) -> list[OwnFile]:
    """They are in the package when installed from a wheel, and beside it in a checkout."""
    package, url = Path(__file__).parents[1], Connection().url.encode()
    return [
        OwnFile(
            "the skill",
            folder / "skills" / skill.parent.name / skill.name,
            skill.read_bytes().replace(DEFAULT_URL, url),
        )
        for skill in sorted(package.glob("skills/*/SKILL.md")) or sorted(package.parent.glob("skills/*/SKILL.md"))
    ]
