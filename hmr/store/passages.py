"""Passages, the pieces of a memory that are searched, with their vectors and keywords."""

import json
from bisect import bisect_left
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from typing import Any, Literal, NamedTuple

from hmr.store import memories
from hmr.store.database import Database
from hmr.store.memories import MemoryRow
from hmr.text.context import in_context
from hmr.times import FOREVER

VectorTable = Literal["vectors", "next_vectors"]
# FTS5 indexes about this many passages afresh in the time that it takes to erase one in place.
_REBUILDS_PER_ERASURE = 50
# A shorter beginning of a word tells nothing.
_TELLING_BYTES = 4


class Passage(NamedTuple):
    start: int
    end: int
    length: int
    whole: bool
    asks: bool
    personal: bool
    date_start: int
    date_end: int
    other_date_start: int
    other_date_end: int
    terms: str


def add(db: Database, memory: MemoryRow, passages: Iterable[Passage]) -> list[int]:
    """Earlier passages stay, closed, so that a past version can still be found by its own words."""
    now = memory.known_from
    db.run("UPDATE passages SET known_to = ? WHERE memory = ? AND known_to = ?", [now, memory.key, FOREVER])
    owner = {"memory": memory.key, "known_from": now, "known_to": FOREVER}
    return [db.insert("passages", owner | passage._asdict()) for passage in passages]


@contextmanager
def erasing(db: Database, owners: list[int]) -> Iterator[None]:
    """Delete these memories inside it, and the keyword index keeps no trace of their words."""
    lots = _among(db, "SELECT terms FROM passages", "memory", owners)
    erased = [terms for lot in lots for (terms,) in lot]
    rebuild = len(erased) > _REBUILDS_PER_ERASURE and len(erased) * _REBUILDS_PER_ERASURE > count(db)
    if rebuild:
        db.run("INSERT INTO keywords (keywords, rank) VALUES ('secure-delete', 0)")
    yield
    if rebuild or _heads_a_page(db, {term.encode() for terms in erased for term in terms.split()}):
        db.run("INSERT INTO keywords (keywords) VALUES ('rebuild')")
        db.run("INSERT INTO keywords (keywords, rank) VALUES ('secure-delete', 1)")


def _heads_a_page(db: Database, erased: set[bytes]) -> bool:
    """FTS5 finds a page by the beginning of its first term, and even `secure-delete` leaves that in place."""
    ordered = sorted(erased)
    for head in db.column("SELECT substr(term, 2) FROM keywords_idx WHERE length(term) > ?", [_TELLING_BYTES]):
        if (at := bisect_left(ordered, head)) < len(ordered) and ordered[at].startswith(head):
            sql = "SELECT CAST(term AS BLOB) FROM occurrences WHERE term >= CAST(? AS TEXT) LIMIT 1"
            if not (db.value(sql, [head]) or b"").startswith(head):
                return True
    return False


def text_to_embed(memory: MemoryRow, start: int, end: int) -> str:
    words = memory.content[start:end]
    if memory.is_piece:
        return in_context(memory.context and memory.context[-200:], words)
    return f"{memory.title[:200]}\n{words}" if memory.title and not words.startswith(memory.title) else words


def texts(db: Database, keys: Iterable[int]) -> Iterator[tuple[int, str]]:
    """The text to embed for each passage that still exists."""
    owner, version = None, None
    for key in keys:
        for memory, since, start, end in db.rows(
            "SELECT memory, known_from, start, end FROM passages WHERE key = ?", [key]
        ):
            if owner is None or version != (memory, since):
                owner, version = memories.get(db, memory, since), (memory, since)
            yield key, text_to_embed(owner, start, end)


def count(db: Database) -> int:
    return db.table("passages").count


def keys_after(db: Database, key: int, limit: int = -1) -> list[int]:
    """Keys only grow, so these were added later."""
    return db.column("SELECT key FROM passages WHERE key > ? ORDER BY key LIMIT ?", [key, limit])


def put_vectors(db: Database, table: VectorTable, codes: Iterable[tuple[int, bytes]]) -> None:
    # A passage may have been erased while it was being embedded.
    for key, code in codes:
        db.run(f"INSERT OR REPLACE INTO {table} SELECT key, ? FROM passages WHERE key = ?", [code, key])


def drop_next_vectors(db: Database) -> None:
    db.table("next_vectors").delete_where()


def adopt_next_vectors(db: Database) -> None:
    db.table("vectors").delete_where()
    db.run("INSERT INTO vectors SELECT * FROM next_vectors")
    drop_next_vectors(db)


def vectors(db: Database, keys: Collection[int] | None = None) -> Iterator[list[tuple[int, bytes]]]:
    """In lots: of these passages, or of all."""
    return _among(db, "SELECT passage, code FROM vectors", "passage", keys)


def attributes(
    db: Database, integers: Iterable[str], others: Iterable[str], owners: Collection[int] | None = None
) -> Iterator[list[tuple[str, str]]]:
    """In lots, columns of each passage (`p.`), its memory (`m.`) and its standing (`s.`): of these memories, or of all.

    A row is two texts: the key and the integers between spaces, and the others as a JSON array. numpy and json read
    those far sooner than the driver hands over thirty values.
    """
    sql = f"""SELECT concat_ws(' ', p.key, {", ".join(integers)}), json_array({", ".join(others)})
              FROM passages p CROSS JOIN memories m ON m.key = p.memory CROSS JOIN standings s ON s.memory = p.memory"""
    return _among(db, sql, "p.memory", owners)


def terms(db: Database, keys: Collection[int]) -> Iterator[tuple[int, str]]:
    return (row for lot in _among(db, "SELECT key, terms FROM passages", "key", keys) for row in lot)


def occurrences(db: Database, term: str) -> str:
    """A passage's key for each time that it has the term, in order and between commas."""
    return db.value("SELECT group_concat(doc) FROM occurrences WHERE term = ?", [term]) or ""


def _among(db: Database, sql: str, column: str, keys: Collection[int] | None) -> Iterator[list[Any]]:
    if keys is None:
        return db.stream(sql)
    return db.stream(f"{sql} WHERE {column} IN (SELECT value FROM json_each(?))", [json.dumps(list(keys))])
