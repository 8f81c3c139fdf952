"""Saved task states."""

import json
from collections.abc import Iterator
from typing import Any

from hmr.errors import NotFound
from hmr.inputs import SaveState
from hmr.records import State
from hmr.store.database import Database
from hmr.text.names import fold, new_id
from hmr.times import to_datetime


def add(db: Database, state: SaveState, saved_at: int, runtime_id: str | None = None) -> int:
    fields = {"id": runtime_id or new_id("rt"), "saved_at": saved_at, "scope": fold(state.project)}
    said = {"goal": state.goal, "plan": json.dumps(state.plan), "context": json.dumps(state.context)}
    return db.insert("states", fields | said | {"project": state.project})


def get(db: Database, key: int) -> State:
    return _select(db, "key = ?", [key], 1)[0]


def every(db: Database) -> Iterator[State]:
    return (get(db, key) for key in db.column("SELECT key FROM states ORDER BY saved_at, key"))


def count(db: Database) -> int:
    return db.table("states").count


def exists(db: Database, runtime_id: str | None) -> bool:
    return bool(db.value("SELECT 1 FROM states WHERE id = ?", [runtime_id]))


def erase(db: Database, runtime_id: str) -> None:
    db.table("states").delete_where("id = ?", [runtime_id])


def find(db: Database, runtime_id: str) -> State:
    for state in _select(db, "id = ?", [runtime_id], 1):
        return state
    raise NotFound(f"No saved state has the id {runtime_id[:80]!r}. List the states to find its id.")


def last_saved_at(db: Database) -> int:
    return db.value("SELECT max(saved_at) FROM states") or 0


def newest(db: Database, project: str | None, limit: int) -> list[State]:
    return _select(db, "scope = ?", [fold(project)], limit) if project else _select(db, "1", [], limit)


def to_resume(db: Database, project: str | None) -> State | None:
    """A project with no state of its own resumes one that has no project, never another project's."""
    return next(iter(newest(db, project, 1) or _select(db, "scope = ''", [], 1)), None)


def _select(db: Database, where: str, parameters: list[Any], limit: int) -> list[State]:
    sql = (
        f"SELECT id, goal, plan, context, project, saved_at FROM states WHERE {where} ORDER BY saved_at DESC, key DESC"
    )
    return [
        State(
            runtime_id=runtime_id,
            goal=goal,
            plan=json.loads(plan),
            context=json.loads(context),
            project=project,
            saved_at=to_datetime(saved_at),
        )
        for runtime_id, goal, plan, context, project, saved_at in db.rows(f"{sql} LIMIT ?", [*parameters, limit])
    ]
