"""Questions for the user about a pair of memories. They are worded when read, so an erased memory leaves no words."""

import json
from collections.abc import Iterable
from typing import Any, NamedTuple

from hmr.errors import NotFound
from hmr.store.claims import NOW
from hmr.store.database import Database
from hmr.text.names import new_id
from hmr.times import FOREVER


class QuestionRow(NamedTuple):
    id: str
    kind: str
    old: int
    new: int
    claim: str | None
    """The id of the claim that waits on the answer, if one does."""
    resolution: str | None


def add(db: Database, kind: str, old: int, new: int, claim: str | None, now: int) -> QuestionRow:
    row = QuestionRow(new_id("q"), kind, old, new, claim, None)
    db.insert("questions", row._asdict() | {"known_from": now, "known_to": FOREVER})
    return row


def put(db: Database, row: QuestionRow, known_from: int, known_to: int) -> bool:
    """Adds an exported question, or closes it if it is here and open. False if nothing changed."""
    sql = f"""INSERT INTO questions ({", ".join(row._fields)}, known_from, known_to) VALUES (?, ?, ?, ?, ?, ?, ?, ?)
              ON CONFLICT (id) DO UPDATE SET known_to = excluded.known_to, resolution = excluded.resolution
              WHERE known_to = {FOREVER} AND excluded.known_to < {FOREVER}"""
    return bool(db.run(sql, [*row, known_from, known_to]))


def close(db: Database, question: QuestionRow, resolution: str, now: int) -> None:
    db.run("UPDATE questions SET known_to = ?, resolution = ? WHERE id = ?", [now, resolution, question.id])


def find(db: Database, question_id: str) -> QuestionRow:
    for row in _select(db, "id = ?", [question_id]):
        return row
    raise NotFound(f"No question has the id {question_id[:80]!r}. List the open questions to find its id.")


def unsettled(db: Database) -> list[QuestionRow]:
    return _select(db, "known_to = ?", [FOREVER])


def count_open(db: Database) -> int:
    return db.table("questions").count_where("known_to = ?", [FOREVER])


def about(db: Database, memories: Iterable[int], known_at: int = NOW) -> list[QuestionRow]:
    among = "IN (SELECT value FROM json_each(?1))"
    where = f"(old {among} OR new {among}) AND known_from <= ?2 AND ?2 < known_to"
    return _select(db, where, [json.dumps(list(memories)), known_at])


def was_asked(db: Database, one: int, other: int) -> bool:
    where = "(old = ?1 AND new = ?2 OR old = ?2 AND new = ?1) AND resolution IS NOT 'withdrawn'"
    return bool(_select(db, where, [one, other]))


def _select(db: Database, where: str, parameters: list[Any]) -> list[QuestionRow]:
    sql = f"SELECT {', '.join(QuestionRow._fields)} FROM questions WHERE {where} ORDER BY key"
    return [QuestionRow(*row) for row in db.rows(sql, parameters)]
