"""Adds and removes one table of a TOML file, and checks that nothing else changed meaning."""

import json
import re
import tomllib
from typing import Any


def with_table(text: str, path: tuple[str, str], entry: dict[str, Any] | None) -> str:
    """The text with `entry` at `path`, or with nothing there if it is None. Raises ValueError."""
    parent, name = path
    wanted = tomllib.loads(text)
    if not isinstance(tables := wanted.setdefault(parent, {}), dict):
        raise ValueError(f"{parent} is not a table")
    if tables.get(name) == entry:
        return text
    wanted[parent] = {key: value for key, value in (tables | {name: entry}).items() if value is not None}
    # tomlkit moves comments, and can put a new header above top-level keys. So it is only for inline tables.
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
    text = re.sub(rf"(?m)(?:\r?\n)?^\[{header}(?:\.[\w-]+)?\].*\n?(?:[ \t]*[^\s#\[].*\n?)*", "", text)
    if entry is None:
        return text
    lines = [f"[{'.'.join(path)}]", *(f"{key} = {_inline(value)}" for key, value in entry.items())]
    return text + newline * bool(text) + newline.join(lines) + newline


def _inline(value: Any) -> str:
    if isinstance(value, dict):
        return "{ " + ", ".join(f"{json.dumps(key)} = {_inline(member)}" for key, member in value.items()) + " }"
    return json.dumps(value, ensure_ascii=False)


def _through_tomlkit(text: str, path: tuple[str, str], entry: dict[str, Any] | None) -> str:
    import tomlkit  # Slow to import, and every command imports this module.

    document: Any = tomlkit.parse(text)
    if entry is None:
        del document[path[0]][path[1]]
    else:
        document[path[0]][path[1]] = tomlkit.value(_inline(entry))
    return tomlkit.dumps(document)
