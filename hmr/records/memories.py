"""Replies about memories and facts."""

from datetime import datetime
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from hmr.inputs import MemoryType, Status, Tier

# A citation shows this much of its memory's `source`, or a reply with many facts would repeat all of it for each.
SOURCE_CHARS = 1000


class Record(BaseModel):
    model_config = ConfigDict(defer_build=True)


class Warned(Record):
    warnings: list[str] = []


def when_set() -> Any:
    return Field(default=None, exclude_if=lambda value: value is None)


class Citation(Record):
    memory_id: str
    quote: str
    start: int
    end: int
    source: str | None
    context: str | None = when_set()


class Fact(Record):
    id: str
    project: str | None
    subject: str
    namespace: str | None
    key: str
    value: str
    many: bool
    origin: Literal["named", "rules", "model"]
    valid_from: datetime
    valid_to: datetime | None
    recorded_at: datetime
    status: Status
    citation: Citation


class Question(Record):
    id: str
    text: str
    kind: str
    memory_ids: list[str]


class Memory(Record):
    id: str
    type: MemoryType
    content: str
    title: str
    summary: str
    tags: list[str]
    confidence: float | None
    metadata: dict[str, Any]
    namespace: str | None
    project: str | None
    source: str | None
    speaker: str | None
    session: str | None
    occurred_at: datetime
    recorded_at: datetime
    edited_at: datetime | None
    valid_from: datetime
    valid_to: datetime | None
    tier: Tier
    pinned: bool
    immutable: bool
    trusted: bool
    status: Status
    superseded_by: str | None
    superseded_reason: str | None
    outdated_by: str | None = None
    context: str | None = when_set()
    """For a piece of an imported note, the headings and the lead-in above it. Show it wherever the piece is shown."""
    facts: list[Fact]


class Edited(Warned, Memory):
    questions_to_consider: list[Question] = []


class Ruled(Edited):
    undo_id: str | None = None


class Related(Record):
    """A glimpse of a memory. `content` is its opening."""

    id: str
    content: str
    occurred_at: datetime


class Saved(Edited):
    created: bool
    superseded: list[str] = []
    related: list[Related] = []


class SavedBatch(Warned):
    results: list[Saved]


class Deleted(Warned, Memory):
    deleted: bool = True


class Via(Record):
    """The memory from which a second hop led here, and the name that the two share."""

    memory_id: str
    name: str


class Placed(Record):
    """Why a hit is not where its own signals put it. `memory_id` is the memory whose place it took."""

    reason: Literal["pinned", "successor", "newer", "restates"]
    memory_id: str | None = None


class Hit(Memory):
    """A recalled memory. `content` is the stored text from `start` to `end`."""

    score: float
    truncated: bool
    start: int
    end: int
    times_said: int = 1
    """It stands for this many memories that say the same."""
    explain: dict[str, float] | None = when_set()
    via: Via | None = when_set()
    placed: Placed | None = when_set()


class Recalled(Warned):
    memories: list[Hit]
    faded_memories: list[Hit]
    questions_to_consider: list[Question]
    reasoning: str
    as_of: datetime | None


class Answer(Warned):
    answer: str | None
    short_answer: str | None = None
    citations: list[Citation]
    confidence: float
    as_of: datetime | None
    questions_to_consider: list[Question]


class Links(Record):
    """The memories beside one. Each has its text cut short, and no facts."""

    successor: Memory | None
    replaced: list[Memory]
    restatements: list[Memory]
    first_said: str
    """An id that all its restatements share."""
    times_said: int


class Page(Warned):
    memories: list[Memory]
    next_cursor: str | None
    links: dict[str, Links] | None = when_set()


class Versions(Record):
    versions: list[Memory]


class SavedFact(Warned, Fact):
    created: bool
    superseded: list[Fact]
    questions_to_consider: list[Question]


class Facts(Warned):
    facts: list[Fact]


class SlotTimeline(Record):
    project: str | None
    subject: str
    namespace: str | None
    key: str
    periods: int
    facts: list[Fact]


class Timelines(Warned):
    timelines: list[SlotTimeline]
    next_cursor: str | None


class LabelCount(Record):
    name: str
    count: int


class Labels(Warned):
    projects: list[LabelCount]
    namespaces: list[LabelCount]
    tiers: list[LabelCount]


class Change(Record):
    at: datetime
    old: Fact | None
    new: Fact | None


class Replacement(Record):
    at: datetime
    old: Memory
    new: Memory


class Changes(Warned):
    changes: list[Change]
    replaced: list[Replacement]


class Questions(Warned):
    questions: list[Question]


class Settled(Warned):
    memories: list[Memory]
    outcome: str = ""
    undo_id: str | None = None


class Briefing(Warned):
    text: str
    memory_ids: list[str]


ActionKind = Literal["promote", "archive", "ask", "retire", "mark", "group"]


class Action(Record):
    action: ActionKind
    memory_ids: list[str]
    reason: str


class Consolidated(Warned):
    run_id: str | None
    dry_run: bool
    actions: list[Action]
    next_cursor: str | None = when_set()
