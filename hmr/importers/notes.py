"""Markdown and plain text: a memory for each paragraph or list item, titled by the headings above it."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple

import yaml
from markdown_it import MarkdownIt
from markdown_it.token import Token

from hmr.importers import columns
from hmr.importers.dates import order_of, when
from hmr.importers.items import Fields, Item, Notice, Options, Record, as_keyword, as_list, as_text, present
from hmr.importers.sources import Source
from hmr.text.private import Redactor

SUFFIXES = (".md", ".markdown", ".mdx", ".txt", ".text")
MAX_FRONT_MATTER = 8_000
MAX_TITLE = 200
# A long file is parsed in parts of about this many characters.
PART = 100_000
# A list stays with the line that introduces it, and steps stay together, up to this length.
TOGETHER = 2_000

_PARSER = MarkdownIt("commonmark").enable("table").disable(["inline", "reference"])
_BULLET = re.compile(r" *[-+*](?:\s+|$)")
_COMMENT = re.compile(r"<!--(?:(?!-->).)*-->", re.DOTALL)
_FRONT_MATTER = re.compile(r"---[ \t]*\n(.*?\n)(?:---|\.\.\.)[ \t]*(?:\n|\Z)", re.DOTALL)
_LEADING_DAY = re.compile(r"\W*((?:19|20)\d\d)[-_./](\d\d)[-_./](\d\d)(?!\d)", re.ASCII)
_SPELLED_DAY = re.compile(r"(?:\w+, )?(?:\d\d?\w{0,2} [A-Za-z]+|[A-Za-z]+ \d\d?\w{0,2}),? \d{4}")


class Block(NamedTuple):
    line: int
    text: str
    heading_level: int = 0


class _Span(NamedTuple):
    start: int
    end: int
    kind: str
    tag: str = ""


def read(source: Source, options: Options) -> Iterator[Item]:
    properties, skipped = _front_matter(source.head())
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
    redactor = Redactor()
    for block in _split(map(redactor.public, islice(source.lines(), skipped, None)), skipped + 1):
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
    if redactor.open_tags:
        yield Notice("", "has a <private> that is never closed, so all that follows it was left out.")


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


def _split(lines: Iterable[str], first_line: int) -> Iterator[Block]:
    held: list[str] = []
    size = 0
    for line in lines:
        held.append(line.rstrip())
        if (size := size + len(line)) > PART:
            spans = _spans(held)
            # The last block may go on, so it is parsed again with the next part.
            cut = spans.pop().start if len(spans) > 1 else len(held)
            yield from _blocks(spans, held, first_line)
            held, first_line, size = held[cut:], first_line + cut, 0
    yield from _blocks(_spans(held), held, first_line)


def _spans(lines: list[str]) -> list[_Span]:
    spans: list[_Span] = []
    inside = 0
    for token in _PARSER.parse("\n".join(lines)):
        if not token.map or token.map[0] < inside or token.level > (token.type == "list_item_open"):
            continue
        span = _Span(token.map[0], token.map[1], token.type, token.tag)
        if spans and _belongs_to(spans[-1], span, lines):
            spans[-1] = spans[-1]._replace(end=span.end)
        elif _is_split(token, lines[span.start : span.end]):
            continue
        elif token.type == "heading_open" and span.end - span.start > 1 and lines[span.end - 1].strip() == "---":
            # Strictly an underlined heading, but people write it as a line between two notes.
            spans.append(_Span(span.start, span.end - 1, "paragraph_open"))
        else:
            spans.append(span)
        inside = span.end
    return spans


def _belongs_to(previous: _Span, span: _Span, lines: list[str]) -> bool:
    if previous.kind != "paragraph_open":
        return False
    if span.kind in ("fence", "code_block"):
        return True
    introduced = lines[previous.end - 1].rstrip("*_").endswith((":", "："))
    return introduced and span.kind.endswith(("list_open", "table_open")) and _is_short(lines[span.start : span.end])


def _is_split(token: Token, lines: list[str]) -> bool:
    return token.type == "bullet_list_open" or (token.type == "ordered_list_open" and not _is_short(lines))


def _is_short(lines: list[str]) -> bool:
    return sum(map(len, lines)) <= TOGETHER


def _blocks(spans: list[_Span], lines: list[str], first_line: int) -> Iterator[Block]:
    for span in spans:
        own = lines[span.start : span.end]
        if span.kind == "heading_open":
            text = " ".join(own[:-1]) if len(own) > 1 else re.sub(r"^ *#+| #+$", "", own[0])
            yield Block(first_line + span.start, text.strip(), int(span.tag[1]))
            continue
        if span.kind == "list_item_open" and (bullet := _BULLET.match(own[0])):
            own = [own[0][bullet.end() :], *(line.removeprefix(" " * bullet.end()) for line in own[1:])]
        text = "\n".join(own).strip()
        if text and span.kind != "hr" and not _COMMENT.fullmatch(text):
            yield Block(first_line + span.start, text)
