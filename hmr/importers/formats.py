"""Tells a file's format from its content. Its name only settles what the content leaves open."""

import re
from collections.abc import Callable, Iterator
from itertools import islice
from typing import NamedTuple

from hmr.importers import chatgpt, claude, claude_code, graph, mem0, notes, objects, original, own_export, tables
from hmr.importers.items import BadFile, Fields, Item, Options, Problem
from hmr.importers.json_values import FILLER, LINE_SUFFIXES, values_of
from hmr.importers.sources import Source
from hmr.importers.text import head_of, is_binary

LOOK_AHEAD = 50


class Format(NamedTuple):
    name: str
    read: Callable[[Source, Options], Iterator[Item]]


class Unrecognised(BadFile):
    """In a folder such a file is passed over. Named by itself, it is refused."""


OWN_EXPORT = Format("HMR export", own_export.read)
ORIGINAL = Format("original HMR store", original.read)
OBJECTS = Format("JSON records", objects.read)
TABLE = Format("CSV", tables.read)
NOTES = Format("notes", notes.read)

_BY_RECORD: list[tuple[Callable[[Fields], bool], Format]] = [
    (own_export.recognises, OWN_EXPORT),
    (chatgpt.recognises, Format("ChatGPT export", chatgpt.read)),
    (claude.recognises, Format("Claude export", claude.read)),
    (claude_code.recognises, Format("Claude Code transcript", claude_code.read)),
    (original.recognises, ORIGINAL),
    (mem0.recognises, Format("mem0", mem0.read)),
    (graph.recognises, Format("MCP memory graph", graph.read)),
]
JSON_SUFFIXES = (".json", *LINE_SUFFIXES)
_JSON_START = re.compile(r'\s*(?:\[\s*)?\{\s*"')


def detect(source: Source, options: Options) -> Format:
    head = head_of(source)
    if not head.strip():
        raise Unrecognised("is empty.")
    if is_binary(head) or head.startswith("%PDF"):
        raise Unrecognised("is not text. Unpack it, or save it as text, CSV or JSON.")
    # A note may well begin with a fenced example of JSON.
    start = head if source.suffix in notes.SUFFIXES else FILLER.sub("", head, count=1)
    if source.suffix in JSON_SUFFIXES or _JSON_START.match(start):
        return _of_json(source, options)
    header = None if source.suffix.startswith(".m") else tables.find_header(head, options)
    if header and (source.suffix in tables.SUFFIXES or (header.known > 1 and header.line <= 5)):
        return TABLE
    if source.suffix in (*notes.SUFFIXES, ""):
        return NOTES
    if source.suffix in tables.SUFFIXES:
        wanted = options.text_column or "content, text, memory or note"
        raise Unrecognised(f"has no header with a column called {wanted}. Name the text's column with --text-column.")
    raise Unrecognised("is in no format that HMR knows. To import it as plain text, give it the ending .txt.")


def _of_json(source: Source, options: Options) -> Format:
    general, problem, empty = False, None, True
    try:
        for found in islice(values_of(source), LOOK_AHEAD):
            empty = False
            if isinstance(found, Problem):
                problem = problem or found
            elif isinstance(found.value, dict):
                if format := next((format for fits, format in _BY_RECORD if fits(found.value)), None):
                    return format
                general = general or objects.recognises(found.value, options)
    except BadFile as error:
        problem = problem or error.problem
    if general:
        return OBJECTS
    if problem:
        raise BadFile(problem.detail, problem.place)
    if empty:
        raise Unrecognised("holds no records.")
    wanted = options.text_column or "content, text, memory or note"
    raise Unrecognised(f"is JSON, but its records have no field called {wanted}. Name the text's with --text-column.")
