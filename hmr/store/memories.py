"""Memories, their earlier versions, and what is derived from each or noted about it."""

import hashlib
import json
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from hmr.errors import NotFound
from hmr.inputs import MemoryType, Tier
from hmr.store.database import Database
from hmr.text.context import JOINT, context_of
from hmr.times import FOREVER, local_day

# The `source` and tag of a turn that the hook kept, and the `source` of a note that the user told it to remember.
CAPTURED, DICTATED = "hmr capture", "hmr prompt"
# `MemoryRow.is_piece`, of the table `m`.
IS_PIECE = f"""(m.speaker IS NULL AND m.title NOT NULL
    AND instr(m.source || '.', substr(m.session, 1, instr(m.session || '{JOINT}', '{JOINT}') - 1) || '.'))"""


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
    def is_turn(self) -> bool:
        """Part of a conversation: a record of what was said, where a note says how things are."""
        return bool(self.session and self.speaker)

    @property
    def is_piece(self) -> bool:
        """Cut from a file of notes. Its `session` starts with the file's name, and only keeps repeats apart."""
        stem = self.session and self.session.partition(JOINT)[0]
        return bool(stem and self.title and self.source and not self.speaker and f"{stem}." in f"{self.source}.")

    @property
    def context(self) -> str | None:
        return context_of(self.source or "", self.title or "") or None if self.is_piece else None

    @property
    def conversation(self) -> str | None:
        return None if self.is_piece else self.session

    @property
    def is_captured(self) -> bool:
        """It is erased when it ends, so nothing may come to rest on it."""
        return self.source == CAPTURED and self.is_turn

    @property
    def provisional(self) -> bool:
        """It is promoted if it keeps coming up."""
        return self.tier == "short_term" and not self.immutable

    @property
    def digest(self) -> bytes:
        """Equal for exact repeats."""
        said = [self.content, self.project, self.namespace, self.session, self.speaker, bool(self.trusted)]
        return hashlib.sha256(json.dumps(said).encode()).digest()[:16]

    def differs(self, other: "MemoryRow", names: tuple[str, ...]) -> bool:
        return any(getattr(self, name) != getattr(other, name) for name in names)


_MOST_TELLINGS = 100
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
    """Call it inside `passages.erasing`."""
    db.run("DELETE FROM memories WHERE key = ?", [key])


def get(db: Database, key: int, known_at: int = FOREVER) -> MemoryRow:
    row = MemoryRow(*db.rows(f"{_SELECT} WHERE key = ?", [key])[0])
    return row if row.known_from <= known_at else versions(db, row, known_at)[0]


def every(db: Database) -> Iterator[MemoryRow]:
    """In the order saved."""
    return (MemoryRow(*row) for lot in db.stream(f"{_SELECT} ORDER BY key", size=20) for row in lot)


def latest_openings(db: Database, count: int) -> list[str]:
    return db.column("SELECT substr(content, 1, 300) FROM memories ORDER BY key DESC LIMIT ?", [count])


def key_after(db: Database, key: int) -> int | None:
    found: int | None = db.value("SELECT min(key) FROM memories WHERE key > ?", [key])
    return found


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


def with_same_words(db: Database, row: MemoryRow, same: Sequence[str]) -> Iterator[MemoryRow]:
    """Those that also have the `same` values in these columns, newest first."""
    where = " AND ".join(f"{name} = ?" for name in ("digest", *same))
    values = [getattr(row, name) for name in ("digest", *same)]
    return (get(db, key) for key in db.column(f"SELECT key FROM memories WHERE {where} ORDER BY key DESC", values))


def matching(db: Database, projects: list[str] | None, before: int | None, **equal: str | None) -> list[int]:
    """The keys of those that have every value given."""
    given = {name: value for name, value in equal.items() if value is not None}
    where = [f"{name} = :{name}" for name in given]
    where += ["project IN (SELECT value FROM json_each(:projects))"] * (projects is not None)
    where += ["occurred_at < :before"] * (before is not None)
    sql = f"SELECT key FROM memories WHERE {' AND '.join(where) or 1} ORDER BY key"
    return db.column(sql, given | {"projects": json.dumps(projects), "before": before})


def immutable(db: Database) -> list[int]:
    return db.column("SELECT key FROM memories WHERE immutable")


def short_term(db: Database) -> list[int]:
    where = "tier = 'short_term' AND NOT (pinned OR immutable OR archived)"
    return [row["key"] for row in db.table("memories").rows_where(where, select="key")]


def expired(db: Database, now: int, limit: int) -> list[MemoryRow]:
    """Captured turns that have ended."""
    where = f"source = '{CAPTURED}' AND valid_to <= ? AND session NOT NULL AND speaker NOT NULL AND NOT immutable"
    return [MemoryRow(*row) for row in db.rows(f"{_SELECT} WHERE {where} LIMIT ?", [now, limit])]


def exists(db: Database, key: int) -> bool:
    return bool(db.value("SELECT 1 FROM memories WHERE key = ?", [key]))


def set_follows_facts(db: Database, key: int, follows: bool) -> None:
    """Not an edit: it is set when the facts are drawn, and means nothing before."""
    db.run("UPDATE memories SET follows_facts = ?1 WHERE key = ?2 AND follows_facts != ?1", [follows, key])


def set_standing(db: Database, key: int, listed: bool, holds_from: int, holds_to: int, now: int) -> None:
    sql = """INSERT INTO standings VALUES (?1, ?2, ?3, ?4, ?5) ON CONFLICT DO UPDATE
             SET listed = ?2, holds_from = ?3, holds_to = ?4, changed_at = max(changed_at, ?5)"""
    db.run(sql, [key, listed, holds_from, holds_to, now])


def add_mention(db: Database, key: int, day: int) -> bool:
    """False if that day was noted already."""
    return bool(db.run("INSERT OR IGNORE INTO mentions VALUES (?, ?)", [key, day]))


def days_mentioned(db: Database, row: MemoryRow) -> set[int]:
    """The days, as ordinals, on which these words were lately said or recalled."""
    sql = "SELECT occurred_at FROM memories WHERE digest = ? ORDER BY occurred_at DESC LIMIT ?"
    said = {local_day(moment).toordinal() for moment in db.column(sql, [row.digest, _MOST_TELLINGS])}
    return said.union(db.column("SELECT day FROM mentions WHERE memory = ?", [row.key]))


def cached_statements(db: Database, key: int, stamp: str) -> str | None:
    found: str | None = db.value("SELECT statements FROM readings WHERE memory = ? AND stamp = ?", [key, stamp])
    return found


def cache_statements(db: Database, key: int, stamp: str, statements: str) -> None:
    db.run("INSERT OR REPLACE INTO readings VALUES (?, ?, ?)", [key, stamp, statements])
