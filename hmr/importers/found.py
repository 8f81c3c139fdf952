"""Lists what this machine has to import. It opens a file only to tell what it is."""

import json
import os
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import NamedTuple

import platformdirs

from hmr.errors import BadInput
from hmr.importers import claude_parts, sources
from hmr.importers.agents import AGENTS, Agent
from hmr.importers.choosing import CONVERSATIONS, is_manifest
from hmr.importers.items import BadFile, as_object, as_text
from hmr.importers.json_values import has_keys
from hmr.importers.sources import Source

_EXPORTERS = {"mapping": "ChatGPT", "chat_messages": "Claude"}
# What reading a file of someone else's may raise. Such a file is simply not on offer.
_UNREADABLE = (OSError, BadInput, BadFile)


class Found(NamedTuple):
    agent: str
    kind: str
    """One of history, memory, instructions, notes and export."""
    path: Path
    """What to give to `hmr import`."""
    files: int
    size: int
    """In bytes."""


def find() -> list[Found]:
    found = [*(each for agent in AGENTS for each in _of_agent(agent)), *_other_instructions(), *_vaults(), *_exports()]
    return [each for each in dict.fromkeys(found) if each.size]


def _counted(agent: str, kind: str, path: Path, files: Iterable[Path]) -> Found:
    sizes = []
    with suppress(OSError):
        for file in files:
            with suppress(OSError):
                sizes += [file.stat().st_size] if file.is_file() else []
    return Found(agent, kind, path, len(sizes), sum(sizes))


def _matching(folder: Path, globs: Iterable[str]) -> list[Path]:
    with suppress(OSError):
        return sorted({path for glob in globs for path in folder.glob(glob)})
    return []


def _of_agent(agent: Agent) -> Iterator[Found]:
    home = agent.home()
    groups: dict[tuple[str, Path], list[Path]] = {}
    for file in _matching(home, agent.histories):
        groups.setdefault(("history", home / file.relative_to(home).parts[0]), []).append(file)
    for file in _matching(home, agent.memories + agent.instructions):
        parts = file.relative_to(home).parts
        # A folder of notes is offered whole, and any other file alone.
        depth = next((at for at, part in enumerate(parts, 1) if part in ("memory", "rules")), len(parts))
        kind = "memory" if parts[depth - 1] in ("memory", "MEMORY.md", "USER.md") else "instructions"
        groups.setdefault((kind, home.joinpath(*parts[:depth])), []).append(file)
    return (_counted(agent.name, kind, path, files) for (kind, path), files in groups.items())


def _other_instructions() -> Iterator[Found]:
    """OpenCode keeps its own apart from its data, and Windsurf has no history that can be read."""
    files = {
        "OpenCode": Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config") / "opencode/AGENTS.md",
        "Windsurf": Path.home() / ".codeium/windsurf/memories/global_rules.md",
    }
    return (_counted(agent, "instructions", file, [file]) for agent, file in files.items())


def _vaults() -> Iterator[Found]:
    sandboxes = (
        Path.home() / folder for folder in (".var/app/md.obsidian.Obsidian/config", "snap/obsidian/current/.config")
    )
    for folder in (platformdirs.user_config_path(roaming=True), *sandboxes):
        with suppress(OSError, ValueError):
            listed = as_object(json.loads((folder / "obsidian/obsidian.json").read_bytes())).get("vaults")
            for vault in as_object(listed).values():
                if (path := Path(as_text(as_object(vault).get("path")))).is_absolute():
                    yield _counted("Obsidian", "notes", path, _notes_in(path))


def _notes_in(vault: Path) -> Iterator[Path]:
    with suppress(BadInput):
        yield from (source.file for source in sources.in_folder(vault) if source.file and source.suffix == ".md")


def _exports() -> Iterator[Found]:
    paths = _matching(platformdirs.user_downloads_path(), ["*"])
    listed: set[Path] = set()
    for path in paths:
        with suppress(*_UNREADABLE):
            if path.suffix == ".json" and is_manifest(manifest := sources.single_file(path)):
                listed.update(parts := [part for _, part in claude_parts.listed_by(manifest) if part])
                yield _counted("Claude", "export", path, [path, *parts])
    for path in (path for path in paths if path not in listed):
        with suppress(*_UNREADABLE), ExitStack() as cleanup:
            if agent := _exporter(path, cleanup):
                yield _counted(agent, "export", path, path.glob("*.json") if path.is_dir() else [path])


def _exporter(path: Path, cleanup: ExitStack) -> str | None:
    """The program whose export this file, zip or folder is."""
    if claude_parts.PART.fullmatch(path.name) and path.suffix == ".zip":
        return "Claude"
    members: Iterable[Source]
    if path.suffix == ".zip" and sources.is_zip(path):
        members = sources.in_zip(path, cleanup)
    else:
        members = map(sources.single_file, path.glob("conversations*.json") if path.is_dir() else [path])
    heads = (member.head() for member in members if CONVERSATIONS.fullmatch(member.path.name))
    return next((agent for head in heads for key, agent in _EXPORTERS.items() if has_keys(head, key)), None)
