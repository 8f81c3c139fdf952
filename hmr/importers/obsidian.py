"""Obsidian's additions to Markdown, as a reader would see them. Code is left as it is."""

import re
from collections.abc import Iterable, Iterator
from pathlib import PurePosixPath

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
