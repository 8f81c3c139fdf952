"""Cuts Markdown into headings and pieces, each piece with the lines that lead into it."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from markdown_it import MarkdownIt

from hmr.text.context import cells
from hmr.text.sentences import sentences

# A long file is parsed in parts of about this many characters.
PART = 100_000
# Steps stay together up to this length. An item stays with its sub-items up to the length of a quote.
STEPS_TOGETHER, ITEM_TOGETHER = 2_000, 300
LONGEST_LEAD_IN = 200
DEEPEST = 8
# A line that is bold and nothing else serves as the lowest heading.
BOLD_LEVEL = 7

_PARSER = MarkdownIt("commonmark").enable("table").disable(["inline", "reference"])
_BULLET = re.compile(r"[ \t]*(?:[-+*]|(\d{1,9}[.)]))(?:\s+|$)")
# A Mac keyboard or a web page leaves this space, which CommonMark doesn't take for one.
_NO_BREAK_AFTER_MARK = re.compile(r"^([ \t]*(?:[-+*]|#{1,6}|\d{1,9}[.)]))\xa0")
_BOX = re.compile(r"\[([^\]])\](?: +|$)")
_BOXES = {"x": "Done:", "X": "Done:", "-": "Cancelled:"}
_HAS_A_BOX = re.compile(r"^\s*(?:[-+*]|\d+[.)]) +\[.\] ", re.MULTILINE)
_COMMENT = re.compile(r"<!--(?:(?!-->).)*-->", re.DOTALL)
_BOLD = re.compile(r"(\*\*|__)([^*_\n]{1,80}?):?\1:?")
_CALLOUT = re.compile(r" *> ?\[!(\w+)\][+-]? *(.*)")
_POINTS_ON = re.compile(r"(?i)\b(?:following|these|below)\b|[^.!?。…)`\"”]$")
_LISTS = ("bullet_list_open", "ordered_list_open", "list_item_open", "table_open")


class Block(NamedTuple):
    line: int
    text: str
    lead_ins: tuple[str, ...] = ()
    heading_level: int = 0


class _Span(NamedTuple):
    start: int
    end: int
    kind: str
    tag: str = ""


def split(lines: Iterable[str], first_line: int) -> Iterator[Block]:
    held: list[str] = []
    size, cutter = 0, _Cutter((), 0)
    for line in lines:
        held.append(_NO_BREAK_AFTER_MARK.sub(r"\1 ", line.rstrip()))
        if (size := size + len(line)) > PART:
            spans = _spans(held)
            # The last block may go on, and a paragraph may lead into it, so both are parsed again with the next part.
            cut = spans.pop().start if len(spans) > 1 else len(held)
            if cut < len(held) and spans[-1].kind == "paragraph_open" and spans[-1].start:
                cut = spans.pop().start
            yield from cutter.blocks(spans, held, first_line)
            # The rest of a table needs its header again.
            header = (
                held[spans[-1].start :][:2] if spans and spans[-1].kind == "table_open" and cut == len(held) else []
            )
            held, first_line, size = header + held[cut:], first_line + cut - len(header), 0
    yield from cutter.blocks(_spans(held), held, first_line)


def _spans(lines: list[str]) -> list[_Span]:
    spans: list[_Span] = []
    inside = 0
    for token in _PARSER.parse("\n".join(lines)):
        if not token.map or token.map[0] < inside or token.level > (token.type == "list_item_open"):
            continue
        span = _Span(token.map[0], token.map[1], token.type, token.tag)
        text = "\n".join(lines[span.start : span.end]) if token.type == "ordered_list_open" else ""
        if spans and spans[-1].kind == "paragraph_open" and span.kind in ("fence", "code_block"):
            spans[-1] = spans[-1]._replace(end=span.end)
        elif token.type == "bullet_list_open" or not _is_one_piece(text):
            continue
        elif token.type == "heading_open" and span.end - span.start > 1 and lines[span.end - 1].strip() == "---":
            # Strictly an underlined heading, but people write it as a line between two notes.
            spans.append(_Span(span.start, span.end - 1, "paragraph_open"))
        else:
            spans.append(span)
        inside = span.end
    return spans


def _is_one_piece(steps: str) -> bool:
    """Numbered items with bullets of their own are sections, and not steps."""
    longest = ITEM_TOGETHER if re.search(r"^\s+[-+*] ", steps, re.MULTILINE) else STEPS_TOGETHER
    return len(steps) <= longest and not _HAS_A_BOX.search(steps)


class _Cutter:
    """For a file, or for what is inside an item or a callout."""

    def __init__(self, above: tuple[str, ...], depth: int) -> None:
        self._above, self._depth = above, depth
        self._lead_in: tuple[str, ...] = ()
        self._previous = ""

    def blocks(self, spans: list[_Span], lines: list[str], first_line: int) -> Iterator[Block]:
        for at, span in enumerate(spans):
            own, line = lines[span.start : span.end], first_line + span.start
            text = "\n".join(own).strip()
            if _COMMENT.fullmatch(text):
                continue
            # A line leads into one list or one table, and not into what follows that.
            is_another = self._previous in _LISTS and (self._previous == "table_open") != (span.kind == "table_open")
            if span.kind not in _LISTS or is_another:
                self._lead_in = ()
            self._previous = span.kind
            above, leads = self._above + self._lead_in, any(each.kind in _LISTS for each in spans[at + 1 : at + 2])
            if span.kind == "heading_open":
                text = " ".join(own[:-1]) if len(own) > 1 else re.sub(r"^ *#+| #+$", "", own[0])
                if not self._depth:
                    yield Block(line, text.strip(), heading_level=int(span.tag[1]))
                else:
                    self._above += (text.strip(),)
            elif not self._depth and leads and (bold := _BOLD.fullmatch(text)):
                yield Block(line, bold[2], heading_level=BOLD_LEVEL)
            elif span.kind == "paragraph_open" and leads:
                yield from self._leading(text, line)
            elif span.kind == "list_item_open":
                yield from self._item(own, line, above)
            elif span.kind == "table_open":
                header = f"{' | '.join(cells(own[0]))}:"
                rows = (Block(line + at, row.strip(), (*above, header)) for at, row in enumerate(own) if at > 1)
                yield from (row for row in rows if any(cells(row.text)))
            elif (callout := _CALLOUT.fullmatch(own[0])) and self._depth < DEEPEST:
                yield from self._callout(callout, own, line)
            elif text and span.kind != "hr":
                yield Block(line, text, above)

    def _leading(self, text: str, line: int) -> Iterator[Block]:
        """A paragraph above a list. If it is a lead-in and no more, it is no piece of its own."""
        last = text[[0, *(start for start, _ in sentences(text))][-1] :]
        bare = " ".join(last.split()).strip("*_ ")
        announces = bare.endswith((":", "："))
        if announces or self._depth or _POINTS_ON.search(bare):
            self._lead_in = (bare.rstrip(":：.*_")[-LONGEST_LEAD_IN:] + ":",)
        if not announces or last != text or len(bare) > LONGEST_LEAD_IN:
            yield Block(line, text, self._above)

    def _item(self, own: list[str], line: int, above: tuple[str, ...]) -> Iterator[Block]:
        number = ""
        if bullet := _BULLET.match(own[0]):
            first, number = own[0][bullet.end() :], f"{bullet[1]} " if bullet[1] else ""
            if box := _BOX.match(first):
                first, above = first[box.end() :], (*above, _BOXES.get(box[1], "To do:"))
            own = [first, *(each.expandtabs(4).removeprefix(" " * bullet.end()) for each in own[1:])]
        text, has_items = "\n".join(own).strip(), any(map(_BULLET.match, own[1:])) and self._depth < DEEPEST
        if has_items and (len(text) > ITEM_TOGETHER or _HAS_A_BOX.search(text)):
            yield from _Cutter(above, self._depth + 1).blocks(_spans(own), own, line)
        elif text:
            yield Block(line, number + text, above)

    def _callout(self, callout: re.Match[str], own: list[str], line: int) -> Iterator[Block]:
        kind, title = callout[1].capitalize(), callout[2]
        inner = [re.sub(r"^ *> ?", "", each) for each in own[1:]]
        if any(inner):
            label = f"{kind}, {title}:" if title else f"{kind}:"
            yield from _Cutter((*self._above, label), self._depth + 1).blocks(_spans(inner), inner, line + 1)
        elif title:
            yield Block(line, title, (*self._above, f"{kind}:"))
