"""What waits for a background job. It is queued in the write that causes it, so it survives a restart."""

import json
from collections.abc import Collection, Iterable
from typing import Literal

from hmr.store.database import Database

# Who has yet to read a memory: the rules, the language model, or the judge, for which bulk saves queue apart.
# In `pieces` wait the notes that an earlier release read without their headings.
Queue = Literal["rules", "model", "judge", "judge_bulk", "pieces"]
_BESIDES = "reader = ? AND memory NOT IN (SELECT value FROM json_each(?))"


def add(db: Database, queue: Queue, memory: int) -> None:
    db.run("INSERT OR IGNORE INTO unread VALUES (?, ?)", [memory, queue])


def remove(db: Database, queue: Queue, memory: int) -> bool:
    return bool(db.run("DELETE FROM unread WHERE memory = ? AND reader = ?", [memory, queue]))


def first(db: Database, queue: Queue, limit: int, besides: Collection[int]) -> list[int]:
    sql = f"SELECT memory FROM unread WHERE {_BESIDES} ORDER BY memory LIMIT ?"
    return db.column(sql, [queue, json.dumps(list(besides)), limit])


def newest(db: Database, queue: Queue, limit: int) -> list[int]:
    return db.column("SELECT memory FROM unread WHERE reader = ? ORDER BY memory DESC LIMIT ?", [queue, limit])


def count(db: Database, queue: Queue, besides: Collection[int]) -> int:
    return int(db.value(f"SELECT count(*) FROM unread WHERE {_BESIDES}", [queue, json.dumps(list(besides))]))


def among(db: Database, queue: Queue, memories: Iterable[int]) -> set[int]:
    sql = "SELECT memory FROM json_each(?) CROSS JOIN unread ON memory = value WHERE reader = ?"
    return set(db.column(sql, [json.dumps(list(memories)), queue]))


def add_erased(db: Database, ids: Iterable[str]) -> None:
    """Erased memories, states and checkouts, which the daemon's own backups and the database's log may still hold."""
    db.table("erased").insert_all(({"id": each} for each in ids), ignore=True)


def first_erased(db: Database, limit: int) -> list[str]:
    return [row["id"] for row in db.table("erased").rows_where(limit=limit)]


def count_erased(db: Database) -> int:
    return int(db.value("SELECT count(*) FROM erased"))


def remove_erased(db: Database, ids: Collection[str]) -> None:
    db.table("erased").delete_where("id IN (SELECT value FROM json_each(?))", [json.dumps(list(ids))])
