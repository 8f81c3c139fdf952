"""The records of a JSON or JSON Lines file, one in memory at a time.

ijson, the usual library, stops at a NaN or a raw tab in a string, and turns half an emoji into "?" without a word.
"""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Set
from typing import Any, NamedTuple, TextIO

from hmr.importers.decoding import MAX_LINE
from hmr.importers.items import BadFile, Fields, Item, Problem
from hmr.importers.sources import CHUNK, TOO_LONG, Source
from hmr.parsing import MAX_DEPTH, is_too_deep

MAX_VALUE = 64 << 20
LINE_SUFFIXES = (".jsonl", ".ndjson")
# The names under which a file's outermost object holds its records.
WRAPPERS = {"results", "memories", "items", "records", "data", "conversations", "entities", "relations", "messages"}
# Blank space, and the comment lines and code fences that come with pasted JSON.
FILLER = re.compile(r"(?:\s+|(?://|```)[^\n]*(?:\n|\Z))*+")

_TOO_DEEP = f"is nested deeper than the limit of {MAX_DEPTH}."
_CUT_SHORT = "the file is cut short here. What came before was read."
_PART_OF_A_WORD = re.compile(r"[\w.+\\-]{0,12}")
# Python and pandas write NaN for a missing number.
_DECODER = json.JSONDecoder(parse_constant=lambda _: None, strict=False)


class Value(NamedTuple):
    place: str
    value: Any


def values_of(source: Source, wrappers: Set[str] = WRAPPERS) -> Iterator[Value | Problem]:
    read = _by_line if _is_lines(source) else _by_value
    with source.text() as text:
        for found in read(text, wrappers):
            yield Problem(found.place, _TOO_DEEP) if isinstance(found, Value) and is_too_deep(found.value) else found


def read_objects(
    source: Source, read: Callable[[str, Fields], Iterable[Item]], wrappers: Set[str] = WRAPPERS
) -> Iterator[Item]:
    for found in values_of(source, wrappers):
        if isinstance(found, Problem):
            yield found
        elif isinstance(found.value, dict):
            yield from read(found.place, found.value)
        else:
            yield Problem(found.place, "is not a JSON object.")


def valid_objects(source: Source, wrappers: Set[str] = WRAPPERS) -> Iterator[tuple[str, Fields]]:
    """Skips errors silently. Use it for a first pass: `read_objects` reports them on the second."""
    try:
        for found in values_of(source, wrappers):
            if isinstance(found, Value) and isinstance(found.value, dict):
                yield found
    except BadFile:
        return


def object_in(cell: object) -> Fields:
    """The JSON object in a database's cell. Raises ValueError if there is none."""
    try:
        value = _DECODER.decode(cell) if isinstance(cell, str) else None
    except RecursionError:
        raise ValueError(_TOO_DEEP) from None
    except ValueError as error:
        raise ValueError(_not_json(error)) from None
    if not isinstance(value, dict):
        raise ValueError("is not a JSON object.")
    return value


def has_keys(head: str, *names: str) -> bool:
    """Whether the start of a file has all of these as keys, at any depth."""
    return all(re.search(rf'"{name}"\s*:', head) for name in names)


def _is_lines(source: Source) -> bool:
    head = source.head()
    first, *others = head[_end_of(FILLER, head) :].split("\n", 20)[:20]
    if first.startswith("[") or first.rstrip().endswith(("[", "{")):
        return False
    return source.suffix in LINE_SUFFIXES or any(re.fullmatch(r"\{.*\},?\s*", line) for line in others)


def _by_line(text: TextIO, wrappers: Set[str]) -> Iterator[Value | Problem]:
    for number, line in enumerate(iter(lambda: text.readline(MAX_LINE + 1), ""), 1):
        place = f"line {number}"
        if len(line) > MAX_LINE:
            yield Problem(place, TOO_LONG)
            while line and not line.endswith("\n"):
                line = text.readline(CHUNK)
        elif not FILLER.fullmatch(line):
            yield from _one_line(place, line, wrappers)


def _one_line(place: str, line: str, wrappers: Set[str]) -> Iterator[Value | Problem]:
    try:
        # Files joined end to end have a byte-order mark at each seam.
        value = _DECODER.decode(line.lstrip("\ufeff").rstrip().removesuffix(","))
    except RecursionError:
        yield Problem(place, _TOO_DEEP)
    except ValueError as error:
        unfinished = not line.endswith("\n") and line.startswith("{") and not line.endswith("}")
        yield Problem(place, _CUT_SHORT if unfinished else _not_json(error))
    else:
        wrapped = isinstance(value, dict) and set(value) <= wrappers and {*map(type, value.values())} == {list}
        members = [member for each in value.values() for member in each] if wrapped else [value]
        yield from (Value(place, member) for member in members)


def _by_value(text: TextIO, wrappers: Set[str]) -> Iterator[Value]:
    cursor = _Cursor(text)
    while opening := cursor.peek():
        if opening == "[":
            yield from _array(cursor)
        elif opening == "{":
            yield from _object(cursor, wrappers)
        else:
            cursor.expect("[")


def _array(cursor: "_Cursor") -> Iterator[Value]:
    for number in cursor.members("[", "]"):
        yield Value(f"line {cursor.line}, record {number}", cursor.value())


def _object(cursor: "_Cursor", wrappers: Set[str]) -> Iterator[Value]:
    """Either one record, or a wrapper whose lists are streamed."""
    place, wraps, start = f"line {cursor.line}", False, cursor.offset
    fields: Fields = {}
    for _ in cursor.members("{", "}"):
        name = str(cursor.value())
        cursor.expect(":")
        if name in wrappers and cursor.peek() == "[" and not {"content", "text", "memory"} & set(fields):
            wraps = True
            yield from _array(cursor)
        else:
            fields[name] = cursor.value()
            if not wraps:
                cursor.check_size(cursor.offset - start)
    if not wraps:
        yield Value(place, fields)


class _Cursor:
    """Runs the standard decoder over a window of the file.

    ijson is not used because it stops at a NaN, a trailing comma or a raw tab, and its errors give no line number.
    """

    def __init__(self, text: TextIO) -> None:
        self._text, self._window, self._at = text, "", 0
        self.line, self.offset = 1, 0

    def peek(self) -> str:
        while True:
            end = _end_of(FILLER, self._window, self._at)
            if end + 3 <= len(self._window) or not self._widen():
                self._advance(end)
                return self._window[end : end + 1]

    def expect(self, mark: str) -> None:
        if self.peek() != mark:
            cut = self.offset and self._is_near_edge(self._at) and not self._widen()
            raise self._stop(_CUT_SHORT if cut else f"is not JSON: expecting '{mark}'. Reading stopped here.")
        self._advance(self._at + 1)

    def members(self, opening: str, closing: str) -> Iterator[int]:
        self.expect(opening)
        number = 0
        while self.peek() != closing:
            yield (number := number + 1)
            if self.peek() != closing:
                self.expect(",")
        self.expect(closing)

    def value(self) -> Any:
        self.peek()
        while True:
            try:
                value, end = _DECODER.raw_decode(self._window, self._at)
            except json.JSONDecodeError as error:
                if not (error.msg.startswith("Unterminated") or self._is_near_edge(error.pos)):
                    self._advance(error.pos)
                    raise self._stop(f"{_not_json(error)} Reading stopped here.") from None
                if not self._widen():
                    self._advance(len(self._window))
                    raise self._stop(_CUT_SHORT) from None
            except RecursionError:
                raise self._stop(f"{_TOO_DEEP} Reading stopped here.") from None
            except ValueError as error:
                raise self._stop(f"{_not_json(error)} Reading stopped here.") from None
            else:
                # A number at the edge may go on.
                if not self._is_near_edge(end) or not self._widen():
                    self._advance(end)
                    return value

    def check_size(self, size: int) -> None:
        if size >= MAX_VALUE:
            raise self._stop(f"one record is over the limit of {MAX_VALUE >> 20} MiB. Reading stopped here.")

    def _is_near_edge(self, position: int) -> bool:
        return bool(_PART_OF_A_WORD.fullmatch(self._window, position))

    def _widen(self) -> bool:
        held = len(self._window) - self._at
        self.check_size(held)
        if more := self._text.read(max(CHUNK, min(held, MAX_VALUE - held))):
            self._window, self._at = self._window[self._at :] + more, 0
        return bool(more)

    def _advance(self, position: int) -> None:
        self.line += self._window.count("\n", self._at, position)
        self.offset += position - self._at
        self._at = position

    def _stop(self, detail: str) -> BadFile:
        return BadFile(detail, f"line {self.line}")


def _end_of(pattern: re.Pattern[str], text: str, start: int = 0) -> int:
    return found.end() if (found := pattern.match(text, start)) else start


def _not_json(error: ValueError) -> str:
    reason = error.msg.removesuffix(" at") if isinstance(error, json.JSONDecodeError) else "a number is too long"
    return f"is not JSON: {reason[0].lower()}{reason[1:]}."
