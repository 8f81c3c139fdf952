"""Markdown and plain text: a memory for each paragraph or list item, titled by the headings above it."""

import re
from collections.abc import Iterator
from itertools import islice

import yaml

from hmr.importers import columns
from hmr.importers.blocks import blocks_of
from hmr.importers.dates import order_of, when
from hmr.importers.items import Fields, Item, Notice, Options, Record, as_keyword, as_list, as_text, present
from hmr.importers.sources import Source
from hmr.importers.text import head_of, lines_of

SUFFIXES = (".md", ".markdown", ".mdx", ".txt", ".text")
MAX_FRONT_MATTER = 8_000
MAX_TITLE = 200

_FRONT_MATTER = re.compile(r"---[ \t]*\n(.*?\n)(?:---|\.\.\.)[ \t]*(?:\n|\Z)", re.DOTALL)
_LEADING_DAY = re.compile(r"\W*((?:19|20)\d\d)[-_./](\d\d)[-_./](\d\d)(?!\d)", re.ASCII)
_SPELLED_DAY = re.compile(r"(?:\w+, )?(?:\d\d?\w{0,2} [A-Za-z]+|[A-Za-z]+ \d\d?\w{0,2}),? \d{4}")


def read(source: Source, options: Options) -> Iterator[Item]:
    properties, skipped = _front_matter(head_of(source))
    matched = columns.match(tuple(properties))
    stated = properties.get(matched.get("occurred_at", ""))
    order = options.date_order or order_of([("front matter", stated)])
    try:
        day = when(stated, order)
    except ValueError as error:
        day = None
        yield Notice("front matter", f"its date was not used: {error}.")
    shared = _described(properties, matched) | {"source": str(source.path)}
    headings = {0: as_text(properties.get(matched.get("title", "")))}
    days = {0: day or _day_in(source.path.stem)}
    for block in blocks_of(islice(lines_of(source), skipped, None), skipped + 1):
        if level := block.heading_level:
            headings = {above: text for above, text in headings.items() if above < level} | {level: block.text}
            days = {above: each for above, each in days.items() if above < level} | {level: _day_in(block.text)}
            continue
        title = " / ".join(dict.fromkeys(text[:MAX_TITLE] for text in headings.values() if text))
        fields = {
            "content": block.text,
            "title": title or source.path.stem,
            # The same words under another heading are about something else, and must not count as a repeat.
            "session": " / ".join(filter(None, [source.path.stem, title])),
            "occurred_at": next(filter(None, reversed(days.values())), None),
        }
        yield Record(f"line {block.line}", present(shared | fields))


def _front_matter(head: str) -> tuple[Fields, int]:
    """Its flat properties and its number of lines. What isn't YAML stays part of the note."""
    if not (found := _FRONT_MATTER.match(head[:MAX_FRONT_MATTER])):
        return {}, 0
    try:
        loaded = yaml.load(found[1], yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError, ValueError, OverflowError):
        return {}, 0
    if not isinstance(loaded, dict):
        return {}, 0
    flat = {name: value for name, value in loaded.items() if _is_flat(value)}
    return flat, found[0].rstrip("\n").count("\n") + 1


def _is_flat(value: object) -> bool:
    """Aliases can make a few lines of nested YAML stand for gigabytes."""
    members = as_list(value) or [value]
    return all(isinstance(member, str) for member in members) and sum(map(len, members)) <= MAX_FRONT_MATTER


def _described(properties: Fields, matched: dict[str, str]) -> Fields:
    given = {field: properties[name] for field, name in matched.items()}
    kind = as_keyword(given.get("memory_type"))
    used = [matched.get(field) for field in ("tags", "project", "title", "occurred_at")]
    return {
        "tags": columns.tags_of(given.get("tags")),
        "project": as_text(given.get("project")),
        "memory_type": kind if kind in columns.MEMORY_TYPES else None,
        "metadata": {name: value for name, value in properties.items() if name not in used},
    }


def _day_in(name: str) -> str | None:
    """The day of a journal's file or heading. A date further along, as in "Due 2026-03-05", is not when it was said."""
    numeric = _LEADING_DAY.match(name)
    if not numeric and not _SPELLED_DAY.fullmatch(name):
        return None
    try:
        return when("-".join(numeric.groups()) if numeric else name)
    except ValueError:
        return None
