"""Markdown and plain text: a memory for each paragraph, item or row, titled by the headings and lead-ins above it."""

import re
from collections.abc import Iterator
from itertools import chain, islice

import yaml

from hmr.importers import columns, markdown, obsidian
from hmr.importers.dates import order_of, when
from hmr.importers.field_values import MEMORY_TYPES, tags_of
from hmr.importers.items import Fields, Item, LeftOut, Notice, Options, Record, as_keyword, as_list, as_text, present
from hmr.importers.markdown import Block
from hmr.importers.sources import Source
from hmr.importers.withheld import HOOK_TEXT, HookLines
from hmr.text.context import JOINT, PART_CHARS
from hmr.text.private import Redactor, public

SUFFIXES = (".md", ".markdown", ".mdx", ".mdc", ".txt", ".text")
MAX_FRONT_MATTER = 8_000

_FRONT_MATTER = re.compile(r"---[ \t]*\n(.*?\n)(?:---|\.\.\.)[ \t]*(?:\n|\Z)", re.DOTALL)
_LEADING_DAY = re.compile(r"\W*((?:19|20)\d\d)[-_./](\d\d)[-_./](\d\d)(?!\d)", re.ASCII)
_SPELLED_DAY = re.compile(r"(?:\w+, )?(?:\d\d?\w{0,2} [A-Za-z]+|[A-Za-z]+ \d\d?\w{0,2}),? \d{4}")
_ALIASES = ("aliases", "alias")
# Properties that tell a program how to treat the file, and say nothing of its subject.
_SETTINGS = """id uid uuid cssclass cssclasses publish draft permalink slug layout template banner cover image icon
    updated modified lastmod datemodified globs alwaysapply paths originsessionid""".split()  # noqa: SIM905


def read(source: Source, options: Options) -> Iterator[Item]:
    properties, skipped = _front_matter(source.head())
    if "excalidraw-plugin" in properties:
        yield LeftOut("drawings")
        return
    if source.file and obsidian.is_template(source.file):
        yield LeftOut("templates")
        return
    matched = columns.match(tuple(properties))
    stated = properties.get(matched.get("occurred_at", ""))
    order = options.date_order or order_of([("front matter", stated)])
    try:
        day = when(stated, order)
    except ValueError as error:
        day = None
        yield Notice("front matter", f"its date was not used: {error}.")
    shared, stem = _described(properties, matched), source.path.stem
    headings = {0: as_text(properties.get(matched.get("title", "")))}
    days = {0: day or _day_in(stem) or _day_in("/".join(source.path.parts[-3:]))}
    redactor, hooks, is_markdown = Redactor(), HookLines(), source.suffix.startswith(".m")
    lines: Iterator[str] = map(redactor.public, map(hooks.blanked, islice(source.lines(), skipped, None)))
    readable = obsidian.readable if is_markdown else str
    body = markdown.split(obsidian.without_comments(lines) if is_markdown else lines, skipped + 1)
    for block in chain(_as_blocks(shared["metadata"]), body):
        if level := block.heading_level:
            text = readable(block.text)
            headings = {above: each for above, each in headings.items() if above < level} | {level: text}
            days = {above: each for above, each in days.items() if above < level} | {level: _day_in(text)}
            continue
        if is_markdown and obsidian.is_query(block.text):
            yield LeftOut("queries for Obsidian's plugins")
            continue
        parts = (text[:PART_CHARS] for text in [*headings.values(), *map(readable, block.lead_ins)] if text)
        title = JOINT.join(dict.fromkeys(parts))
        fields = {
            "content": readable(block.text),
            "source": str(source.path),
            "title": title or stem,
            # The same words under another heading are about something else, and must not count as a repeat.
            "session": JOINT.join(filter(None, [stem, title])),
            "occurred_at": next(filter(None, reversed(days.values())), None),
            "tags": list(dict.fromkeys(shared["tags"] + obsidian.tags_in(block.text * is_markdown))),
        }
        if fields["content"]:
            yield Record(f"line {block.line}", present(shared | fields))
    if hooks.count:
        yield HOOK_TEXT._replace(times=hooks.count)
    if hooks.in_frame:
        yield Notice("", "has an <hmr-memory> that is never closed, so all that follows it was left out.")
    if redactor.open_tags:
        yield Notice("", "has a <private> that is never closed, so all that follows it was left out.")


def _as_blocks(properties: Fields) -> Iterator[Block]:
    """What the front matter says of the note's subject is a piece too."""
    said = {name: public(", ".join(as_list(value) or [value or ""])).strip() for name, value in properties.items()}
    if as_keyword(said.get("type")) in MEMORY_TYPES:
        del said["type"]
    lines = [f"{name}: {value}" for name, value in said.items() if value and columns.plain(name) not in _SETTINGS]
    if lines:
        yield Block(2, "\n".join(lines))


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
    aliases = [each for name in _ALIASES for each in tags_of(properties.get(name)) or []]
    return {
        "tags": [tag.removeprefix("#") for tag in tags_of(given.get("tags")) or []] + aliases,
        "project": obsidian.readable(as_text(given.get("project"))),
        "memory_type": kind if kind in MEMORY_TYPES else None,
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
