"""Replies about tasks and projects."""

from datetime import datetime
from typing import Any, Literal

from hmr.records.memories import Record, Warned


class State(Record):
    runtime_id: str
    goal: str | None
    plan: list[str]
    context: dict[str, Any]
    project: str | None
    saved_at: datetime
    finished_at: datetime | None = None


class SavedState(Warned, State):
    created: bool = True


class DeletedState(Warned, State):
    deleted: bool = True


class Restored(State):
    restored: Literal[True] = True


class NothingRestored(Record):
    restored: Literal[False] = False


class States(Warned):
    states: list[State]
    next_cursor: str | None = None


class Checkout(Record):
    path: str
    remote: str | None


class Project(Warned):
    name: str
    memories: int
    states: int
    hooks: bool
    repositories: list[Checkout]


class Projects(Record):
    projects: list[Project]


class Identified(Warned):
    project: str | None
    """None asks the caller to send `first_commit` too."""
    hooks: bool = True
