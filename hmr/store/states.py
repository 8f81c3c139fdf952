"""Tasks: the state that each was last saved in, and the states before."""

import json
from collections.abc import Iterator
from typing import Any

from hmr.errors import NotFound
from hmr.inputs import SaveState
from hmr.records import State
from hmr.store.database import Database
from hmr.text.names import fold, new_id
from hmr.times import to_datetime

_SAID = "saved_at, goal, plan, context"
_OPEN = "finished_at IS NULL"


def add(db: Database, state: SaveState, saved_at: int, runtime_id: str | None = None) -> int:
    fields = {"id": runtime_id or new_id("rt"), "scope": fold(state.project), "project": state.project}
    return db.insert("states", fields | _columns(state, saved_at))


def advance(db: Database, key: int, state: SaveState, saved_at: int) -> None:
    """Gives a task its next state, and opens it if it was finished."""
    db.run(f"INSERT OR IGNORE INTO earlier_states SELECT key, {_SAID} FROM states WHERE key = ?", [key])
    db.table("states").update(key, _columns(state, saved_at) | {"finished_at": None})


def add_earlier(db: Database, key: int, state: SaveState, saved_at: int) -> bool:
    """False if it is here already."""
    sql = "INSERT OR IGNORE INTO earlier_states VALUES (:key, :saved_at, :goal, :plan, :context)"
    return bool(db.run(sql, _columns(state, saved_at) | {"key": key}))


def finish(db: Database, key: int, now: int) -> bool:
    return bool(db.run(f"UPDATE states SET finished_at = ? WHERE key = ? AND {_OPEN}", [now, key]))


def get(db: Database, key: int) -> State:
    return next(_select(db, "key = ?", [key]))[1]


def earlier(db: Database, key: int) -> Iterator[State]:
    """Oldest first."""
    sql = f"SELECT {_SAID} FROM earlier_states WHERE state = ? ORDER BY saved_at"
    task = get(db, key)
    return (_state(task.runtime_id, task.project, None, *row) for lot in db.stream(sql, [key], 20) for row in lot)


def keys(db: Database) -> list[int]:
    """Oldest first."""
    return db.column("SELECT key FROM states ORDER BY saved_at, key")


def count(db: Database) -> int:
    return db.table("states").count


def key_of(db: Database, runtime_id: str | None) -> int | None:
    key: int | None = db.value("SELECT key FROM states WHERE id = ?", [runtime_id])
    return key


def find(db: Database, runtime_id: str) -> int:
    if key := key_of(db, runtime_id):
        return key
    raise NotFound(f"No saved state has the id {runtime_id[:80]!r}. List the states to find its id.")


def erase(db: Database, runtime_id: str) -> None:
    db.table("states").delete_where("id = ?", [runtime_id])


def last_changed_at(db: Database) -> int:
    return db.value("SELECT max(coalesce(finished_at, saved_at)) FROM states") or 0


def goal_of(goal: str | None) -> str:
    """Equal for goals that differ only in case, spacing or a full stop."""
    return " ".join((goal or "").casefold().split()).rstrip(".")


def open_goals(db: Database, project: str | None, *, everywhere: bool = False) -> list[tuple[int, int, str, str]]:
    """The key, time, scope and goal of a project's open tasks, newest first."""
    sql = f"""SELECT key, saved_at, scope, goal FROM states WHERE {_OPEN} AND (? OR scope = ?)
              ORDER BY saved_at DESC, key DESC"""
    return [(key, at, scope, goal_of(goal)) for key, at, scope, goal in db.rows(sql, [everywhere, fold(project)])]


def newest(
    db: Database, project: str | None, status: str | None, before: tuple[int, int] | None = None
) -> Iterator[tuple[int, State]]:
    """With their keys. `before` is a time and a key."""
    conditions: list[tuple[object, str, list[Any]]] = [
        (project, "scope = ?", [fold(project)]),
        (status, _OPEN if status == "open" else f"NOT {_OPEN}", []),
        (before, "(saved_at, key) < (?, ?)", [*(before or ())]),
    ]
    where = " AND ".join(sql for given, sql, _ in conditions if given)
    return _select(db, where or "1", [value for given, _, values in conditions if given for value in values])


def to_resume(db: Database, project: str | None) -> State | None:
    """A project with no open task of its own resumes one that has no project, never another project's."""
    found = next(newest(db, project, "open"), None) or next(_select(db, f"scope = '' AND {_OPEN}", []), None)
    return found[1] if found else None


def _columns(state: SaveState, saved_at: int) -> dict[str, Any]:
    said = {"goal": state.goal, "plan": json.dumps(state.plan), "context": json.dumps(state.context)}
    return said | {"saved_at": saved_at}


def _select(db: Database, where: str, parameters: list[Any]) -> Iterator[tuple[int, State]]:
    # The keys come first, so that a caller who stops early leaves no statement open.
    for key in db.column(f"SELECT key FROM states WHERE {where} ORDER BY saved_at DESC, key DESC", parameters):
        yield key, _state(*db.rows(f"SELECT id, project, finished_at, {_SAID} FROM states WHERE key = ?", [key])[0])


def _state(
    runtime_id: str, project: str | None, finished_at: int | None, saved_at: int, goal: str, plan: str, context: str
) -> State:
    return State(
        runtime_id=runtime_id,
        goal=goal,
        plan=json.loads(plan),
        context=json.loads(context),
        project=project,
        saved_at=to_datetime(saved_at),
        finished_at=to_datetime(finished_at) if finished_at else None,
    )
