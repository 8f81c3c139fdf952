"""Which file each piece of a note came from, and what imports have done to it since."""

import hashlib
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

from hmr.records import KnownFile
from hmr.store import memories
from hmr.store.database import Database
from hmr.store.memories import MemoryRow
from hmr.text.names import path_digest

_FILE = "(SELECT key FROM files WHERE name = ?)"


def known(db: Database) -> dict[str, KnownFile]:
    sql = """SELECT name, path, stamp, intact, (SELECT count(*) FROM pieces WHERE file = key AND ended_by IS NULL)
             FROM files"""
    return {name: KnownFile(path=p, stamp=s, intact=bool(i), pieces=n) for name, p, s, i, n in db.rows(sql)}


def stamp_of(db: Database, path: str) -> str | None:
    found: str | None = db.value("SELECT stamp FROM files WHERE name = ? AND intact", [path_digest(path)])
    return found


def set_stamp(db: Database, path: str, stamp: str | None) -> None:
    sql = "INSERT INTO files (name, stamp, intact) VALUES (?1, ?2, 1) ON CONFLICT DO UPDATE SET stamp = ?2, intact = 1"
    db.run(sql, [path_digest(path), stamp])


def pieces_of(db: Database, path: str) -> list[int]:
    return db.column(f"SELECT memory FROM pieces WHERE file = {_FILE} AND ended_by IS NULL", [path_digest(path)])


def add_piece(db: Database, path: str, memory: int, content: str) -> None:
    name = path_digest(path)
    db.run("INSERT INTO files (name, path) VALUES (?1, ?2) ON CONFLICT DO UPDATE SET path = ?2", [name, path])
    sql = f"INSERT INTO pieces VALUES ({_FILE}, ?, ?, NULL) ON CONFLICT DO UPDATE SET ended_by = NULL"
    db.run(sql, [name, memory, _digest(content)])


def end_piece(db: Database, path: str, memory: int, run: int) -> None:
    db.run(f"UPDATE pieces SET ended_by = ? WHERE file = {_FILE} AND memory = ?", [run, path_digest(path), memory])


def holders(db: Database, memory: int) -> list[bool]:
    """For each file that has had this piece, whether it still does. Copies of a file share their memories."""
    return [bool(each) for each in db.column("SELECT ended_by IS NULL FROM pieces WHERE memory = ?", [memory])]


def paths_with(db: Database, content: str, limit: int) -> list[str]:
    sql = "SELECT path FROM pieces JOIN files ON key = file WHERE words = ? AND ended_by IS NULL LIMIT ?"
    return db.column(sql, [_digest(content), limit])


def note_edit(db: Database, row: MemoryRow, run: int | None) -> None:
    db.run("INSERT OR IGNORE INTO import_edits VALUES (?, ?, ?)", [row.key, row.known_from, run])


def edits_by(db: Database, run: int) -> list[tuple[int, int]]:
    """Memories and the times of their versions, newest first."""
    return db.rows("SELECT memory, at FROM import_edits WHERE import = ? ORDER BY at DESC", [run])


def take_back(db: Database, run: int) -> None:
    """Its files are read again by the next import, and hold what they held before."""
    ended, edited = "ended_by = ?1", "memory IN (SELECT memory FROM import_edits WHERE import = ?1)"
    db.run(f"UPDATE files SET intact = 0 WHERE key IN (SELECT file FROM pieces WHERE {ended} OR {edited})", [run])
    db.run(f"UPDATE pieces SET ended_by = NULL WHERE {ended}", [run])


def edits_of(db: Database, row: MemoryRow) -> Iterator[tuple[int, bool, dict[str, tuple[Any, Any]]]]:
    """For each later version, oldest first: when it began, whether an import made it, and each column's two values."""
    versions = memories.versions(db, row) if row.known_from > row.recorded_at else []
    imported = db.column("SELECT at FROM import_edits WHERE memory = ?", [row.key]) if versions else []
    for old, new in pairwise(versions):
        columns = zip(MemoryRow._fields, old, new, strict=True)
        differing = {name: (was, now) for name, was, now in columns if was != now and name != "known_from"}
        yield new.known_from, new.known_from in imported, differing


def _digest(content: str) -> bytes:
    return hashlib.sha256(content.encode()).digest()[:8]
