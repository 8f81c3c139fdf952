"""Adds and removes one table of a TOML file, and checks that nothing else changed meaning."""

import re
import tomllib
from typing import Any

import tomlkit


def with_table(text: str, path: tuple[str, str], entry: dict[str, Any] | None) -> str:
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
