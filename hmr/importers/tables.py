"""Formats with one memory in each row: CSV as spreadsheets save it, and flat JSON objects."""

import csv
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from hmr.importers import columns
from hmr.importers.cells import unguarded
from hmr.importers.dates import when
from hmr.importers.decoding import MAX_LINE
from hmr.importers.items import BadFile, Fields, Item, LeftOut, Options, Problem, Record, attempt
from hmr.importers.json_values import read_objects, valid_objects
from hmr.importers.sources import Source

SUFFIXES = (".csv", ".tsv")
HEADER_WITHIN = 30

_OWN_COLUMNS = {"id", "occurredat", "content", "status", "tier"}
_TOTAL = re.compile(r"(?:grand |sub)?totals?:?|sum", re.IGNORECASE)
# In a table of one column, a comma is just a comma.
_NO_SEPARATOR = "\x1f"


class Header(NamedTuple):
    known: int
    line: int
    separator: str
    names: list[str]


def find_header(head: str, options: Options) -> Header | None:
    """The row that names the most known columns, the text among them. Titles above it are passed over."""
    lines = head.split("\n")[:HEADER_WITHIN]
    found = [header for separator in ",;\t|" for header in _candidates(lines, separator, options)]
    best = max(found, key=lambda header: (header.known, len(header.names), -header.line), default=None)
    return best._replace(separator=_NO_SEPARATOR) if best and len(best.names) == 1 else best


def recognises(record: Fields, options: Options) -> bool:
    return record.get("record") == "state" or "content" in columns.match(tuple(record), options.text_column)


def read_json(source: Source, options: Options) -> Iterator[Item]:
    layout = columns.Layout(valid_objects(source), str(source.path), options)

    def read(place: str, record: Fields) -> Iterator[Item]:
        if record.get("record") == "state":
            return attempt(place, lambda: record | {"saved_at": when(record.get("saved_at"), layout.date_order)})
        return layout.read(place, record)

    yield from layout.notices()
    yield from read_objects(source, read)


def read_csv(source: Source, options: Options) -> Iterator[Item]:
    if not (header := find_header(head := source.head(), options)):
        raise BadFile("changed while it was being read.")
    layout = columns.Layout(_valid_rows(source, header), str(source.path), options)
    yield from layout.notices()
    if titles := sum(bool(re.search(r"\w", line)) for line in head.split("\n")[: header.line - 1]):
        yield LeftOut("lines above a table's header", titles)
    for row in _rows(source, header):
        yield from layout.read(row.place, row.fields) if isinstance(row, Record) else [row]


def _candidates(lines: list[str], separator: str, options: Options) -> Iterator[Header]:
    widest = 0
    for number, line in enumerate(lines, 1):
        try:
            names = [name.strip() for name in next(csv.reader([line], delimiter=separator, skipinitialspace=True))]
        except csv.Error:
            continue
        matched = columns.match(tuple(names), options.text_column)
        # If an earlier row is as wide, that one is the header, and a lone "note" here is a value.
        if "content" in matched and (len(matched) > 1 or sum(map(bool, names)) > widest):
            yield Header(len(matched), number, separator, names)
        widest = max(widest, sum(map(bool, names)))


def _valid_rows(source: Source, header: Header) -> Iterator[tuple[str, Fields]]:
    with suppress(BadFile):
        yield from ((row.place, row.fields) for row in _rows(source, header) if isinstance(row, Record))


def _rows(source: Source, header: Header) -> Iterator[Item]:
    own = set(map(columns.plain, header.names)) >= _OWN_COLUMNS
    names = _distinct(header.names)
    for place, cells, ended in _cells(source, header, own):
        if isinstance(cells, csv.Error):
            yield Problem(place, _complaint(cells))
            continue
        cells = [unguarded(cell) if own else cell.strip() for cell in cells]
        filled = [cell for cell in cells if cell.strip()]
        if not filled or filled == ["```"]:
            yield LeftOut("blank rows")
        elif cells == header.names:
            yield LeftOut("repeats of a table's header")
        elif _TOTAL.fullmatch(filled[0]) and not any(re.search(r"[^\W\d]", cell) for cell in filled[1:]):
            yield LeftOut("rows of totals")
        elif any(cells[len(names) :]):
            yield Problem(place, f"has more cells than the header. Put quotes around text with {header.separator!r}.")
        elif len(cells) < len(names) and not ended:
            yield Problem(place, "the file is cut short here. What came before was read.")
        else:
            yield Record(place, dict(zip(names, cells, strict=False)))


def _cells(source: Source, header: Header, own: bool) -> Iterator[tuple[str, list[str] | csv.Error, bool]]:
    """Each row's place, its cells, and whether a line end follows it."""
    ended = True

    def lines() -> Iterator[str]:
        nonlocal ended
        for line in islice(source.lines(keep_line_ends=own), header.line, None):
            ended = line.endswith(("\n", "\r"))
            yield line

    csv.field_size_limit(MAX_LINE)
    reader = csv.reader(lines(), delimiter=header.separator, skipinitialspace=not own, strict=True)
    while True:
        place = f"line {header.line + reader.line_num + 1}"
        try:
            yield place, next(reader), ended
        except csv.Error as error:
            yield place, error, True
        except StopIteration:
            return


def _distinct(names: list[str]) -> list[str]:
    distinct: dict[str, None] = {}
    for number, name in enumerate(names, 1):
        distinct[name if name and name not in distinct else f"{name or 'column'} {number}"] = None
    return list(distinct)


def _complaint(error: csv.Error) -> str:
    if "end of data" in str(error):
        return "a quote opens here and never closes, or the file is cut short. What came before was read."
    return f"is not valid CSV ({error}). A quote inside quotes must be doubled."
