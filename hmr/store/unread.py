"""Memories that are saved, and still wait to be read for facts by the rules or by a language model."""

import json
from collections.abc import Iterable
from typing import Literal

from hmr.store.database import Database

Reader = Literal["rules", "model"]


def add(db: Database, reader: Reader, memory: int) -> None:
    db.run("INSERT OR IGNORE INTO unread VALUES (?, ?)", [memory, reader])


def remove(db: Database, reader: Reader, memory: int) -> bool:
    return bool(db.run("DELETE FROM unread WHERE memory = ? AND reader = ?", [memory, reader]))


def first(db: Database, reader: Reader, limit: int) -> list[int]:
    return db.column("SELECT memory FROM unread WHERE reader = ? ORDER BY memory LIMIT ?", [reader, limit])


def count(db: Database, reader: Reader) -> int:
    return int(db.value("SELECT count(*) FROM unread WHERE reader = ?", [reader]))


def among(db: Database, memories: Iterable[int]) -> set[int]:
    sql = "SELECT memory FROM json_each(?) CROSS JOIN unread ON memory = value WHERE reader = 'rules'"
    return set(db.column(sql, [json.dumps(list(memories))]))
