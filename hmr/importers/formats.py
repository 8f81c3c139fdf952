"""The import formats, and how a file's format is detected: by its content first, then by its ending."""

import re
from collections.abc import Callable, Iterator
from itertools import islice
from typing import NamedTuple

from hmr.importers import (
    chatgpt,
    claude,
    claude_code,
    claude_parts,
    codex,
    databases,
    engram,
    gemini,
    legacy_store,
    mcp_memory,
    mem0,
    notes,
    openclaw,
    opencode,
    own_markdown,
    tables,
)
from hmr.importers.items import BadFile, Fields, Item, Options, Problem, Record
from hmr.importers.json_values import FILLER, LINE_SUFFIXES, read_objects, values_of
from hmr.importers.sources import Source
from hmr.importers.withheld import without_withheld_text

LOOK_AHEAD = 50

Read = Callable[[Source, Options], Iterator[Item]]


class Format(NamedTuple):
    name: str
    read: Read


class Unrecognised(BadFile):
    """Skipped when the file is in a folder, and an error when it was named directly."""


def _read_own_export(source: Source, options: Options) -> Iterator[Item]:
    """Passes the lines of `hmr export` on unchanged: the daemon interprets them."""
    place, ended = "", False
    for item in read_objects(source, lambda place, record: [Record(place, record)]):
        place = getattr(item, "place", place)
        if isinstance(item, Record):
            ended = item.fields.get("record") == "end"
        yield item
    if not ended:
        yield Problem(place, "the export is cut short: it has no end line. What came before was read.")


def _each_record(read: Callable[[str, Fields], Iterator[Item]]) -> Read:
    return lambda source, _: read_objects(source, read)


def _foreign(name: str, read: Read) -> Format:
    """HMR's own exports hold what the user chose to store, so only they are read whole."""
    return Format(name, lambda source, options: without_withheld_text(read(source, options)))


OWN_EXPORT = Format("HMR export", _read_own_export)
LEGACY_STORE = _foreign("original HMR store", legacy_store.read)
OBJECTS = _foreign("JSON records", tables.read_json)
TABLE = _foreign("CSV", tables.read_csv)
NOTES = Format("notes", notes.read)

_CLAUDE_PARTS = _foreign("Claude export", claude_parts.read)
_BY_TABLES = [
    (opencode.TABLES, _foreign("OpenCode history", opencode.read)),
    (openclaw.TABLES, _foreign("OpenClaw history", openclaw.read_database)),
]
# These are known by the object that holds their records.
_BY_HEAD: list[tuple[Callable[[str], bool], Format]] = [
    (gemini.recognises, _foreign("Gemini CLI transcript", gemini.read)),
    (engram.recognises, _foreign("engram export", engram.read)),
    (claude_parts.is_manifest, _CLAUDE_PARTS),
]
_BY_RECORD: list[tuple[Callable[[Fields], bool], Format]] = [
    (lambda record: (record.get("record"), record.get("format")) == ("header", "hmr-export"), OWN_EXPORT),
    (chatgpt.recognises, _foreign("ChatGPT export", _each_record(chatgpt.read_record))),
    (claude.recognises, _foreign("Claude export", claude.read)),
    (claude_code.recognises, _foreign("Claude Code transcript", claude_code.read)),
    (codex.recognises, _foreign("Codex transcript", codex.read)),
    (openclaw.recognises, _foreign("OpenClaw transcript", openclaw.read_file)),
    (legacy_store.recognises, LEGACY_STORE),
    (mem0.recognises, _foreign("mem0", mem0.read)),
    (mcp_memory.recognises, _foreign("MCP memory graph", _each_record(mcp_memory.read_record))),
]
JSON_SUFFIXES = (".json", *LINE_SUFFIXES)
_CONTROL = re.compile("[\x00-\x08\x0e-\x1a]")
_JSON_START = re.compile(r'\s*(?:\[\s*)?\{\s*"')


def detect(source: Source, options: Options) -> Format:
    if claude_parts.is_zipped_part(source):
        return _CLAUDE_PARTS
    if databases.is_database(source):
        return _of_database(source)
    head = source.head()
    if not head.strip():
        raise Unrecognised("is empty.")
    if len(_CONTROL.findall(head)) > 2 + len(head) // 50 or head.startswith("%PDF"):
        raise Unrecognised("is not text. Unpack it, or save it as text, CSV or JSON.")
    if own_markdown.recognises(head):
        return Format("HMR export as Markdown", own_markdown.read)
    # A note may well begin with a fenced example of JSON.
    start = head if source.suffix in notes.SUFFIXES else FILLER.sub("", head, count=1)
    if source.suffix in JSON_SUFFIXES or _JSON_START.match(start):
        return _of_json(source, head, options)
    header = None if source.suffix.startswith(".m") else tables.find_header(head, options)
    if header and (source.suffix in tables.SUFFIXES or (header.known > 1 and header.line <= 5)):
        return TABLE
    if source.suffix in (*notes.SUFFIXES, ""):
        return NOTES
    if source.suffix in tables.SUFFIXES:
        wanted = options.text_column or "content, text, memory or note"
        raise Unrecognised(f"has no header with a column called {wanted}. Name the text's column with --text-column.")
    raise Unrecognised("is in no format that HMR knows. To import it as plain text, give it the ending .txt.")


def _of_database(source: Source) -> Format:
    with databases.opened(source) as database:
        if format := next((format for needed, format in _BY_TABLES if needed <= database.tables), None):
            return format
    raise Unrecognised("is a database, but neither OpenCode's nor OpenClaw's.")


def _of_json(source: Source, head: str, options: Options) -> Format:
    general, problem, empty = False, None, True
    try:
        for found in islice(values_of(source), LOOK_AHEAD):
            empty = False
            if isinstance(found, Problem):
                problem = problem or found
            elif isinstance(found.value, dict):
                if format := next((format for fits, format in _BY_RECORD if fits(found.value)), None):
                    return format
                general = general or tables.recognises(found.value, options)
    except BadFile as error:
        problem = problem or error.problem
    # This comes second, because a transcript's tool calls or an export's metadata can have any keys.
    if format := next((format for fits, format in _BY_HEAD if fits(head)), None):
        return format
    if general:
        return OBJECTS
    if problem:
        raise BadFile(problem.detail, problem.place)
    if empty:
        raise Unrecognised("holds no records.")
    wanted = options.text_column or "content, text, memory or note"
    raise Unrecognised(f"is JSON, but its records have no field called {wanted}. Name the text's with --text-column.")
