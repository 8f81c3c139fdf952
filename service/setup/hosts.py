"""The agent hosts, and what connecting each one means."""

import os
import re
import shlex
import shutil
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from hmr.connection import Connection
from service import installation
from service.setup.file_changes import Change, edited_file, whole_file
from service.setup.jsonc import Document

NAME = "hmr"
HOOK_EVENTS = ("SessionStart", "UserPromptSubmit", "Stop")
_OUR_HOOK = re.compile(r"(?:\bhmr(?:\.exe)?['\"]?|-m service) hook\b")


@dataclass(frozen=True)
class Host:
    name: str
    program: str
    folder: Path
    config: Path
    servers: tuple[str, ...]
    """Where its config keeps MCP servers."""
    skills: Path
    hooks: Path | None = None

    @property
    def installed(self) -> bool:
        return self.folder.is_dir() or self.config.exists() or bool(shutil.which(self.program))

    def changes(self, *, remove: bool) -> list[Change]:
        """Raises BadInput for a file that cannot be parsed."""
        verb = "remove" if remove else "add"
        edit = _edit_toml if self.config.suffix == ".toml" else _edit_servers
        found = edited_file(self.config, f"{verb} the MCP server", partial(edit, self, remove))
        if self.hooks:
            found += edited_file(self.hooks, f"{verb} the hooks", partial(_edit_hooks, remove))
        for skill in _skills():
            content = skill.read_bytes().replace(b"http://127.0.0.1:8077", Connection().url.encode())
            found += _skill_changes(self.skills / skill.parent.name / skill.name, content, remove)
        return found


def hosts() -> list[Host]:
    home = Path.home()
    shared = home / ".agents/skills"
    moved = os.environ.get("CLAUDE_CONFIG_DIR")
    claude, codex = Path(moved or home / ".claude"), Path(os.environ.get("CODEX_HOME") or home / ".codex")
    claude_config = (claude if moved else home) / ".claude.json"
    return [
        Host(
            "Claude Code", "claude", claude, claude_config, ("mcpServers",), claude / "skills", claude / "settings.json"
        ),
        Host("Codex", "codex", codex, codex / "config.toml", ("mcp_servers",), shared),
        Host("Cursor", "cursor", home / ".cursor", home / ".cursor/mcp.json", ("mcpServers",), shared),
        Host("Gemini CLI", "gemini", home / ".gemini", home / ".gemini/settings.json", ("mcpServers",), shared),
        Host("OpenClaw", "openclaw", home / ".openclaw", home / ".openclaw/openclaw.json", ("mcp", "servers"), shared),
    ]


def _skill_changes(path: Path, content: bytes, remove: bool) -> list[Change]:
    """A skill that differs from ours may be the user's work: it is backed up when replaced, and never deleted."""
    held = path.read_bytes() if path.exists() else None
    if remove:
        return whole_file(path, "remove the skill", None) if held == content else []
    return [] if held == content else [Change(path, "add the skill", content)]


def _skills() -> list[Path]:
    """In the package when installed from a wheel, and beside it in a checkout."""
    package = Path(__file__).parents[1]
    return sorted(package.glob("skills/*/SKILL.md")) or sorted(package.parent.glob("skills/*/SKILL.md"))


def _entry(held: Any) -> dict[str, Any]:
    """Keeps any keys that the user added to our existing entry."""
    program, *arguments = installation.with_settings("mcp")
    return (held if isinstance(held, dict) and "command" in held else {}) | {"command": program, "args": arguments}


def _edit_servers(host: Host, remove: bool, text: str, original: str | None) -> str | None:
    document, path = Document(text), (*host.servers, NAME)
    if remove:
        if document.get(*path) is None:
            return text
        document.remove(*path)
        return _pruned(document, [host.servers], original)
    document.set(path, _entry(document.get(*path)))
    return document.text


def _edit_hooks(remove: bool, text: str, original: str | None) -> str | None:
    document, command = Document(text), shlex.join(installation.with_settings("hook"))
    removed = False
    for event in HOOK_EVENTS:
        ours = list(_our_hooks(document, event))
        if not remove and [document.get(*path, "command") for path in ours] == [command]:
            continue
        for path in reversed(ours):
            removed = True
            document.remove(*(path if len(document.get(*path[:-1])) > 1 else path[:-2]))
        if not remove:
            document.append(("hooks", event), {"hooks": [{"type": "command", "command": command, "timeout": 5}]})
    if remove:
        return _pruned(document, [("hooks", event) for event in HOOK_EVENTS], original) if removed else text
    return document.text


def _our_hooks(document: Document, event: str) -> Iterator[tuple[str | int, ...]]:
    groups = document.get("hooks", event)
    for group in range(len(groups) if isinstance(groups, list) else 0):
        hooks = document.get("hooks", event, group, "hooks")
        for at in range(len(hooks) if isinstance(hooks, list) else 0):
            if _OUR_HOOK.search(str(document.get("hooks", event, group, "hooks", at, "command"))):
                yield "hooks", event, group, "hooks", at


def _pruned(document: Document, paths: list[tuple[str, ...]], original: str | None) -> str | None:
    """Removes the empty objects that set-up created. Returns None if it created the whole file."""
    before = Document(original or "")
    for path in paths:
        for depth in range(len(path), 0, -1):
            if document.get(*path[:depth]) in ({}, []) and before.get(*path[:depth]) is None:
                document.remove(*path[:depth])
    if original is not None and not original.strip() and document.text.strip() == "{}":
        return original
    return None if original is None and document.text.strip() == "{}" else document.text


def _edit_toml(host: Host, remove: bool, text: str, original: str | None) -> str | None:
    from service.setup.toml import with_table  # tomlkit is slow to import, and every command imports this module.

    servers = tomllib.loads(text).get(host.servers[0])
    held = servers.get(NAME) if isinstance(servers, dict) else None
    edited = with_table(text, (host.servers[0], NAME), None if remove else _entry(held))
    return None if edited != text and not edited.strip() and original is None else edited
