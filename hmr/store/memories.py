"""Memories and their earlier versions."""

import hashlib
import json
from collections.abc import Iterator
from typing import NamedTuple

from hmr.errors import NotFound
from hmr.inputs import MemoryType, Tier
from hmr.store.database import Database
from hmr.times import FOREVER


class MemoryRow(NamedTuple):
    key: int
    id: str
    type: MemoryType
    tier: Tier
    pinned: bool
    immutable: bool
    trusted: bool
    archived: bool
    follows_facts: bool
    """It says nothing beyond its facts, so it holds only while one of them does."""
    confidence: float | None
    occurred_at: int
    recorded_at: int
    known_from: int
    valid_from: int
    valid_to: int
    namespace: str | None
    project: str | None
    source: str | None
    speaker: str | None
    session: str | None
    title: str | None
    summary: str | None
    tags: str
    metadata: str
    content: str

    @property
    def guarded(self) -> bool:
        """Not to be replaced without the user's word."""
        return self.tier == "core" or bool(self.immutable)

    @property
    def digest(self) -> bytes:
        """Equal for exact repeats."""
        said = [self.content, self.project, self.namespace, self.session, self.speaker, bool(self.trusted)]
        return hashlib.sha256(json.dumps(said).encode()).digest()[:16]

    def differs(self, other: "MemoryRow", names: tuple[str, ...]) -> bool:
        return any(getattr(self, name) != getattr(other, name) for name in names)


_SELECT = f"SELECT {', '.join(MemoryRow._fields)} FROM memories"
_ASSIGNMENTS = ", ".join(f"{name} = :{name}" for name in (*MemoryRow._fields[2:], "digest"))


def add(db: Database, row: MemoryRow) -> MemoryRow:
    return row._replace(key=db.insert("memories", row._asdict() | {"key": None, "digest": row.digest}))


def revise(db: Database, old: MemoryRow, new: MemoryRow) -> None:
    # A version keeps only what the edit changed, so pinning a long note doesn't copy it.
    undo = {name: was for name, was, now in zip(MemoryRow._fields, old, new, strict=True) if was != now}
    db.insert("versions", {"memory": old.key, "known_to": new.known_from, "fields": json.dumps(undo)})
    db.run(f"UPDATE memories SET {_ASSIGNMENTS} WHERE key = :key", new._asdict() | {"digest": new.digest})


def erase(db: Database, key: int) -> None:
    db.run("DELETE FROM memories WHERE key = ?", [key])


def get(db: Database, key: int, known_at: int = FOREVER) -> MemoryRow:
    row = MemoryRow(*db.rows(f"{_SELECT} WHERE key = ?", [key])[0])
    return row if row.known_from <= known_at else versions(db, row, known_at)[0]


def every(db: Database) -> Iterator[MemoryRow]:
    """In the order saved."""
    return (MemoryRow(*row) for lot in db.stream(f"{_SELECT} ORDER BY key", size=20) for row in lot)


def with_id(db: Database, memory_id: str) -> MemoryRow | None:
    return next((MemoryRow(*row) for row in db.rows(f"{_SELECT} WHERE id = ?", [memory_id])), None)


def find(db: Database, memory_id: str) -> MemoryRow:
    if row := with_id(db, memory_id):
        return row
    raise NotFound(f"No memory has the id {memory_id[:80]!r}. Recall or list memories to find its id.")


def id_of(db: Database, key: int) -> str:
    return str(db.value("SELECT id FROM memories WHERE key = ?", [key]))


def versions(db: Database, row: MemoryRow, since: int = -FOREVER) -> list[MemoryRow]:
    """Oldest first, from the version known at `since` to the present one."""
    found = [row]
    sql = "SELECT fields FROM versions WHERE memory = ? AND known_to > ? ORDER BY known_to DESC, rowid DESC"
    for fields in db.column(sql, [row.key, since]):
        found.append(found[-1]._replace(**json.loads(fields)))
    return found[::-1]


def version_times(db: Database, memory_id: str) -> list[int]:
    """When each version began, oldest first."""
    sql = """SELECT known_from FROM memories WHERE id = ?1 UNION ALL
             SELECT coalesce(fields ->> 'known_from', known_to) FROM versions
             WHERE memory = (SELECT key FROM memories WHERE id = ?1) ORDER BY 1"""
    return db.column(sql, [memory_id])


def with_same_words(db: Database, row: MemoryRow) -> list[MemoryRow]:
    """Newest first."""
    return [MemoryRow(*found) for found in db.rows(f"{_SELECT} WHERE digest = ? ORDER BY key DESC", [row.digest])]


def exists(db: Database, key: int) -> bool:
    return bool(db.value("SELECT 1 FROM memories WHERE key = ?", [key]))


def set_follows_facts(db: Database, key: int, follows: bool) -> None:
    """Not an edit: it is set when the facts are drawn, and means nothing before."""
    db.run("UPDATE memories SET follows_facts = ?1 WHERE key = ?2 AND follows_facts != ?1", [follows, key])
