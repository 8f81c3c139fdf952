"""Replies for looking the store over and putting it right."""

from datetime import datetime

from hmr.records.memories import Links, Memory, Question, Record, Related, Warned


class Event(Record):
    at: datetime
    memory: Memory
    links: Links


class Activity(Warned):
    events: list[Event]
    next_cursor: str | None


class Doubt(Question):
    old: Memory
    new: Memory


class Doubts(Warned):
    doubts: list[Doubt]
    next_cursor: str | None


class Undone(Warned):
    undone: bool = True


class BulkDone(Warned):
    done: bool
    memories: int
    spared: int
    """The immutable memories that match too."""
    samples: list[Related] = []
    undo_id: str | None = None


class PreviewLine(Record):
    text: str
    heading: bool
    memory: Memory | None


class Preview(Warned):
    text: str
    lines: list[PreviewLine]
    would_save: list[str]
    """What the prompt tells HMR to remember."""
