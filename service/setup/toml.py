"""Adds and removes one table of a TOML file, and checks that nothing else changed meaning."""

import re
import tomllib
from typing import Any

import tomlkit

from service.setup.jsonc import Document


class TomlDocument(Document):
    """Only a table at the second level can be set or removed."""

    def __init__(self, text: str) -> None:
        self.given = self.text = text
        self.get()

    def get(self, *path: str | int) -> Any:
        value: Any = tomllib.loads(self.text)
        for step in path:
            value = value.get(step) if isinstance(value, dict) else None
        return value

    def set(self, path: tuple[str, ...], value: Any, *, last: bool = False) -> None:
        self.text = _with_table(self.text, (path[0], path[1]), value)

    def remove(self, *path: str | int) -> None:
        if path[1:] and self.get(*path) is not None:
            self.set(tuple(map(str, path)), None)


def _with_table(text: str, path: tuple[str, str], entry: dict[str, Any] | None) -> str:
    """The text with `entry` at `path`, or with nothing there if it is None. Raises ValueError."""
    parent, name = path
    wanted = tomllib.loads(text)
    if not isinstance(tables := wanted.setdefault(parent, {}), dict):
        raise ValueError(f"{parent} is not a table")
    if tables.get(name) == entry:
        return text
    wanted[parent] = {key: value for key, value in (tables | {name: entry}).items() if value is not None}
    # tomlkit is only the second choice. It deletes the comments that follow a removed table, and after a dotted
    # key such as `mcp_servers.a.command` it puts the new header above the remaining top-level keys.
    for attempt in (_as_a_block, _through_tomlkit):
        try:
            edited = attempt(text, path, entry)
            if {parent: {}} | tomllib.loads(edited) == wanted:
                return edited
        except (ValueError, TypeError):
            continue
    raise ValueError(f"its layout leaves no safe place for [{parent}.{name}]")


def _as_a_block(text: str, path: tuple[str, str], entry: dict[str, Any] | None) -> str:
    newline = "\r\n" if "\r\n" in text else "\n"
    header = re.escape(".".join(path))
    # A header and its keys. Comments after the last key belong to whatever follows.
    text = re.sub(rf"(?m)(?:\r?\n)?^\[{header}(?:\.[\w-]+)*\].*\n?(?:[ \t]*[^\s#\[].*\n?)*", "", text)
    if entry is None:
        return text
    block = tomlkit.dumps({path[0]: {path[1]: entry}}).replace("\n\n", "\n")
    return text + newline * bool(text) + block.replace("\n", newline)


def _through_tomlkit(text: str, path: tuple[str, str], entry: dict[str, Any] | None) -> str:
    document: Any = tomlkit.parse(text)
    if entry is None:
        del document[path[0]][path[1]]
    else:
        (table := tomlkit.inline_table()).update(entry)
        document[path[0]][path[1]] = table
    return tomlkit.dumps(document)
