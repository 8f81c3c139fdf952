"""What one write began and closed. Every row that it touched carries its moment."""

import json
from collections.abc import Collection
from typing import Literal

from hmr.store.claims import Claim, Link
from hmr.store.database import Database
from hmr.store.marks import Mark
from hmr.store.questions import QuestionRow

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
