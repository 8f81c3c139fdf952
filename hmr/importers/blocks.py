"""Cuts Markdown into headings and the pieces that make sense alone."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from markdown_it import MarkdownIt
from markdown_it.token import Token

# A long file is parsed in parts of about this many characters.
PART = 100_000
# A list stays with the line that introduces it, and steps stay together, up to this length.
TOGETHER = 2_000

_PARSER = MarkdownIt("commonmark").enable("table").disable(["inline", "reference"])
_BULLET = re.compile(r" *[-+*](?:\s+|$)")
_COMMENT = re.compile(r"<!--(?:(?!-->).)*-->", re.DOTALL)


class Block(NamedTuple):
    line: int
    text: str
    heading_level: int = 0


class _Span(NamedTuple):
    start: int
    end: int
    kind: str
    tag: str = ""


def blocks_of(lines: Iterable[str], first_line: int) -> Iterator[Block]:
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
