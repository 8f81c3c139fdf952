"""Replies for looking the store over and putting it right."""

from hmr.records.memories import Memory, Question, Record, Related, Warned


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
