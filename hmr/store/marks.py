"""Marks on memories that still hold: outdated by a later one, restated by one, or confirmed by the user."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from hmr.store.claims import NOW
from hmr.store.database import Database
from hmr.times import FOREVER

Kind = Literal["outdated", "restated", "confirmed"]
MOST_WORDINGS = 500
_KNOWN = "known_from <= :known AND :known < known_to"


class Mark(NamedTuple):
    key: int
    kind: Kind
    memory: int
    by: int | None
    known_from: int


_COLUMNS = ", ".join(Mark._fields)
_UNASKED = f"""kind = 'outdated' AND known_to = {FOREVER} AND NOT EXISTS (
    SELECT 1 FROM questions WHERE old = m.memory AND new = m.by AND resolution IS NOT 'withdrawn')"""


def add(db: Database, kind: Kind, memory: int, by: int | None, known_from: int, known_to: int = FOREVER) -> bool:
    """False if nothing changed. One that an earlier export brought is closed, if it has been closed since."""
    fields = {"kind": kind, "memory": memory, "by": by, "known_from": known_from, "known_to": known_to}
    same = "kind = :kind AND memory = :memory AND by IS :by AND known_from = :known_from"
    if db.value(f"SELECT 1 FROM marks WHERE {same}", fields):
        return bool(db.run(f"UPDATE marks SET known_to = :known_to WHERE {same} AND :known_to < known_to", fields))
    return bool(db.insert("marks", fields))


def close(db: Database, mark: Mark, now: int) -> None:
    db.table("marks").update(mark.key, {"known_to": now})


def of_memory(db: Database, memory: int, known_at: int = NOW) -> list[Mark]:
    """At either end of it, oldest first."""
    sql = f"SELECT {_COLUMNS} FROM marks WHERE (memory = :key OR by = :key) AND {_KNOWN} ORDER BY key"
    return [Mark(*row) for row in db.rows(sql, {"key": memory, "known": known_at})]


def unasked_outdated(db: Database, now: int) -> Iterator[Mark]:
    """The judge's likely changes to memories that hold, where no question was put. Newest first."""
    sql = f"""SELECT {_COLUMNS} FROM marks m WHERE {_UNASKED} AND EXISTS (
                  SELECT 1 FROM standings s WHERE s.memory = m.memory AND listed AND holds_to > ?
              ) ORDER BY key DESC"""
    return (Mark(*row) for row in db.rows(sql, [now]))


def open_outdated(db: Database, key: int) -> Mark | None:
    sql = f"SELECT {_COLUMNS} FROM marks m WHERE key = ? AND {_UNASKED}"
    return next((Mark(*row) for row in db.rows(sql, [key])), None)


def confirmed_at(db: Database, memory: int) -> int:
    """When the user last ruled that it holds, or 0."""
    return max((mark.known_from for mark in of_memory(db, memory) if mark.kind == "confirmed"), default=0)


def wordings(db: Database, memory: int, known_at: int = NOW) -> list[int]:
    """The memory and all that restate it, directly or through each other, in the order saved."""
    sql = f"""WITH RECURSIVE said (one) AS (
                  VALUES (:key) UNION SELECT iif(memory = one, by, memory) FROM said CROSS JOIN marks
                  ON (memory = one OR by = one) AND kind = 'restated' AND {_KNOWN} LIMIT {MOST_WORDINGS}
              ) SELECT one FROM said ORDER BY one"""
    return db.column(sql, {"key": memory, "known": known_at})
