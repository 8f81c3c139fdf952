"""The Markdown that `hmr export` writes. As plain notes, untrusted and retired memories would come back as true."""

import re
from collections.abc import Iterator

from hmr.importers.dates import when
from hmr.importers.items import Fields, Item, Notice, Options, Problem, attempt
from hmr.importers.sources import Source

_FIRST_LINES = re.compile(r"\W*Memories\son\s\d{4}-\d\d-\d\d\s.{0,2000}?```text\s", re.DOTALL)
_HEADING = re.compile(r"## (\d+-\d\d-\d\d)")
_FENCE = re.compile(r"(```+)text\s*")
_MARKS = re.compile(r"`\w+_[\w-]+` · (.*)")
_LABELS = ("speaker", "project", "namespace", "source", "tags")


def recognises(head: str) -> bool:
    return bool(_FIRST_LINES.match(head))


def read(source: Source, options: Options) -> Iterator[Item]:
    lines, day, place, content = enumerate(source.lines(), 1), "", "", None
    for number, line in lines:
        if (line := " ".join(line.split())) == "# Saved tasks":
            yield Notice(f"line {number}", "tasks were left out. Only an export as JSON Lines restores everything.")
            break
        if content is not None and (marks := _MARKS.match(line)):
            yield from attempt(place, _memory, content, day, marks[1].rstrip())
            content = None
        elif heading := _HEADING.match(line):
            day = heading[1]
        elif fence := _FENCE.fullmatch(line):
            if content is not None:
                yield _unmarked(place)
            place, content = f"line {number}", "".join(_until(fence[1], lines)).removesuffix("\n")
    if content is not None:
        yield _unmarked(place)


def _until(fence: str, lines: Iterator[tuple[int, str]]) -> Iterator[str]:
    for _, line in lines:
        if line.rstrip() == fence:
            return
        yield line


def _unmarked(place: str) -> Problem:
    return Problem(place, "has no line of marks below it, so it is not known whether to trust it.")


def _memory(content: str, day: str, line: str) -> Fields:
    status, tier, *marks = [*re.sub(r"\\(.)", r"\1", line).split(" · "), "", ""]
    labels: Fields = {name: value for name, _, value in (mark.partition(": ") for mark in marks) if name in _LABELS}
    labels["tags"] = labels["tags"].split(", ") if "tags" in labels else []
    flags = {"pinned": "pinned" in marks, "trusted": "untrusted" not in marks, "archived": status != "current"}
    return {"content": content, "occurred_at": when(day, None), "tier": tier} | labels | flags
