"""Streams the whole store. From its JSON Lines, an import restores everything."""

import json
from collections.abc import Generator, Iterator
from contextlib import suppress
from datetime import date
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from hmr import __version__
from hmr.errors import Damaged, DiskFull, Unavailable
from hmr.store import connections, imports, memories, states
from hmr.store.database import Database
from hmr.store.keys import Key
from hmr.transfer import lines, readable
from hmr.workspace import Workspace

CHUNK_BYTES = 32_000
_MEMORY_IDS = ("memory", "corrected_by", "old", "new")
# A row that was closed at the moment it was added was never believed.
_BELIEVED = "WHERE known_from < known_to ORDER BY t.key"
_TABLES: list[tuple[type[lines.Line], str]] = [
    (lines.FactLine, f"claims t {_BELIEVED}"),
    (lines.LinkLine, f"links t {_BELIEVED}"),
    (lines.QuestionLine, "questions t ORDER BY t.key"),
    (lines.Mention, "mentions t"),
    (lines.ActionLine, "actions t ORDER BY t.key"),
    (lines.Unread, "unread t"),
]


def export(workspace: Workspace, database: Path, key: Key | None, form: str) -> Generator[bytes, None, None]:
    """The store as it stood when the first chunk was asked for. It holds no lock, so the store goes on serving."""
    write = {"jsonl": _as_json_lines, "markdown": readable.as_markdown, "csv": readable.as_csv}[form]
    chunk = bytearray()
    try:
        with connections.frozen(database, key) as db:
            for text in write(db, workspace.clock.now()):
                chunk += text.encode()
                if len(chunk) >= CHUNK_BYTES:
                    yield bytes(chunk)
                    chunk.clear()
                    workspace.db.pace.give_way()
        yield bytes(chunk)
    except Damaged:
        workspace.db.damaged = True
        raise
    finally:
        with suppress(Unavailable, DiskFull):  # What was erased meanwhile could not leave the log.
            workspace.db.empty_log()


def _as_json_lines(db: Database, now: int) -> Iterator[str]:
    for record in _records(db, now):
        yield record.model_dump_json() + "\n"


def _records(db: Database, now: int) -> Iterator[BaseModel]:
    """A line refers only to lines before it."""
    yield lines.Header.model_construct(written_by=__version__, exported_at=now)
    for present in memories.every(db):
        digest = imports.digest_of(db, present.key)
        previous = None
        for number, row in enumerate(memories.versions(db, present), 1):
            parsed = {"tags": json.loads(row.tags), "metadata": json.loads(row.metadata)}
            placed = {"version": number, "previous": previous, "import_digest": digest and digest.hex()}
            yield _line(lines.Version, row._asdict() | parsed | placed)
            previous = row.known_from
    for kind, source in _TABLES:
        names = [name for name in kind.model_fields if name != "record"]
        for lot in db.stream(f"SELECT {', '.join(map(_column, names))} FROM {source}"):
            yield from (_line(kind, dict(zip(names, row, strict=True))) for row in lot)
    yield from (lines.StateLine(**dict(state)) for state in states.every(db))
    yield lines.End()


def _column(name: str) -> str:
    if name in _MEMORY_IDS:
        return f"(SELECT id FROM memories WHERE key = t.{name})"
    if name == "memory_known_from":
        return "(SELECT known_from FROM memories WHERE key = t.memory)"
    return "t.name" if name == "key" else f"t.{name}"


def _line(kind: type[lines.Line], row: dict[str, Any]) -> lines.Line:
    """SQLite has no truth values and no dates."""
    readers: dict[object, Any] = {bool: bool, date: date.fromordinal}
    fields = {
        name: readers[field.annotation](row[name]) if field.annotation in readers else row[name]
        for name, field in kind.model_fields.items()
        if name in row
    }
    return kind.model_construct(**fields)
