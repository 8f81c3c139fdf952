"""Finds rows by when they were written. Every row that one write begins or closes carries its moment."""

import json
from collections.abc import Collection
from typing import Literal

from hmr.store.claims import Claim, Link
from hmr.store.database import Database
from hmr.store.marks import Mark
from hmr.store.questions import QuestionRow
from hmr.times import FOREVER

Row = Claim | Link | Mark | QuestionRow
_TABLES: tuple[tuple[type[Row], str, str], ...] = (
    (Claim, "claims", "memory"),
    (Link, "links", "old"),
    (Mark, "marks", "memory"),
    (QuestionRow, "questions", "new"),
)


def rows_at(db: Database, edge: Literal["known_from", "known_to"], moment: int, memories: Collection[int]) -> list[Row]:
    """The rows of these memories that began, or were closed, at that moment. One that did both is left out."""
    found: list[Row] = []
    for kind, table, owner in _TABLES:
        sql = f"""SELECT {", ".join(kind._fields)} FROM {table} WHERE {owner} IN (SELECT value FROM json_each(?))
                  AND {edge} = ? AND known_from < known_to ORDER BY key"""
        found += [kind(*row) for row in db.rows(sql, [json.dumps(list(memories)), moment])]
    return found


def withdraw_answers(db: Database, moment: int, memories: Collection[int]) -> None:
    """The questions that were settled then no longer count as asked."""
    sql = "UPDATE questions SET resolution = 'withdrawn' WHERE new IN (SELECT value FROM json_each(?)) AND known_to = ?"
    db.run(sql, [json.dumps(list(memories)), moment])


def latest_replacements(db: Database) -> list[tuple[int, int]]:
    """Each memory that a link or the judge's mark puts in another's place, and when that was last recorded."""
    sql = """SELECT new, max(known_from) FROM (
                 SELECT new, known_from FROM links WHERE known_to = ?1 AND NOT pending
                 UNION ALL SELECT by, known_from FROM marks WHERE known_to = ?1 AND kind = 'outdated' AND by NOT NULL
             ) GROUP BY new"""
    return db.rows(sql, [FOREVER])
