"""Obsidian's additions to Markdown, as a reader would see them. Code is left as it is."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath

from hmr.errors import BadInput, NotJson, TooLarge
from hmr.parsing import json_object

_CODE = r"(?P<code>^ *(?P<fence>```|~~~)(?s:.*?)(?:^ *(?P=fence)|\Z)|`[^`\n]+`)"
_MARKUP = re.compile(
    rf"""{_CODE.replace(" ", "[ ]")}
    | (?P<embed>!)?\[\[(?P<target>[^\[\]|\s][^\[\]|\n]*?)(?:\\?\|(?P<shown>[^\[\]\n]*))?(?<![ ])\]\]
    | (?<![=\w])==(?P<marked>[^=\s](?:[^=\n]{{0,500}}[^=\s])?)==(?![=\w])
    | (?<=\w)(?P<field>::)[ ] | [ ]\^[a-zA-Z0-9-]+$""",
    re.MULTILINE | re.VERBOSE,
)
_TAG = re.compile(rf"{_CODE}|(?<!\S)#(?P<tag>[^\W\d][\w/-]*)", re.MULTILINE)
_COLOUR = re.compile(r"(?i)[0-9a-f]{3}|[0-9a-f]{6}|[0-9a-f]{8}")
_FENCE = re.compile(r"[> ]*(?:```|~~~)")
_COMMENT = re.compile(r"(?<![^\s])%%.*?%%")
# A plugin shows a table or a map in place of such a block. Its own text tells a reader nothing.
_QUERY = re.compile(r"```(?:base|dataview|dataviewjs|leaflet|query|tasks)\n[^`]*```")
# Where a vault's settings name its folder of templates, for Obsidian itself and for Templater.
_TEMPLATES = {"templates.json": "folder", "plugins/templater-obsidian/data.json": "templates_folder"}


def is_query(block: str) -> bool:
    return bool(_QUERY.fullmatch(block))


def is_template(file: Path) -> bool:
    for vault in (folder for folder in file.parents if (folder / ".obsidian").is_dir()):
        for name, key in _TEMPLATES.items():
            # Without the setting, a template is read as any other note, and nothing is lost.
            with suppress(OSError, BadInput, NotJson, TooLarge):
                text = (vault / ".obsidian" / name).read_text("utf-8-sig", "replace")
                folder = str(json_object(text, name).get(key) or "").strip("/")
                if folder and file.is_relative_to(vault / folder):
                    return True
    return False


def readable(text: str) -> str:
    return _MARKUP.sub(_shown, text)


def tags_in(text: str) -> list[str]:
    return [found["tag"] for found in _TAG.finditer(text) if found["tag"] and not _COLOUR.fullmatch(found["tag"])]


def without_comments(lines: Iterable[str]) -> Iterator[str]:
    """Between two `%%`. A blank line stands for each that goes, so that line numbers hold."""
    in_code = in_comment = False
    for line in lines:
        in_code ^= bool(_FENCE.match(line)) and not in_comment
        is_edge = not in_code and line.strip() == "%%"
        in_comment ^= is_edge
        yield line if in_code else "\n" if in_comment or is_edge else _COMMENT.sub("", line)


def _shown(found: re.Match[str]) -> str:
    if not found["target"]:
        return found["code"] or found["marked"] or ": " * bool(found["field"])
    path, _, heading = found["target"].partition("#")
    page = PurePosixPath(path).name.removesuffix(".md")
    name = ", ".join(filter(None, [page, heading * (heading[:1] != "^")])) or found["target"]
    if found["embed"]:
        return f"(see {name})"
    shown = (found["shown"] or "").strip()
    # The page's name is kept beside another, since a question may use either.
    return name if not shown else shown if page.casefold() in shown.casefold() else f"{shown} ({page})"
