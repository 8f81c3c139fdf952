"""What callers get back."""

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


def _when_set() -> Any:
    return Field(default=None, exclude_if=lambda value: value is None)


class Citation(Record):
    memory_id: str
    quote: str
    start: int
    end: int
    source: str | None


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
    facts: list[Fact]


class Edited(Warned, Memory):
    questions_to_consider: list[Question] = []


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


class Hit(Memory):
    """A recalled memory. `content` is the stored text from `start` to `end`."""

    score: float
    truncated: bool
    start: int
    end: int
    times_said: int = 1
    """It stands for this many memories that say the same."""
    explain: dict[str, float] | None = _when_set()
    via: Via | None = _when_set()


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


class Page(Warned):
    memories: list[Memory]
    next_cursor: str | None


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
    next_cursor: str | None = _when_set()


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


class LineError(Record):
    line: int
    detail: str


class Imported(Warned):
    import_id: str | None
    dry_run: bool
    imported: dict[str, int]
    skipped: int
    failed: int
    errors: list[LineError]


class ImportRun(Record):
    id: str
    label: str | None
    started_at: datetime
    finished: bool
    memories: int
    states: int


class Imports(Record):
    imports: list[ImportRun]


class UndoneImport(Warned):
    import_id: str
    memories: int
    states: int


class Forgotten(Warned):
    erased: bool
    memories: int
    states: int
    spared: int
    """The immutable memories that match too."""
    samples: list[Related]


class Backup(Warned):
    path: str
    bytes: int
    encrypted: bool


class Progress(Record):
    done: int
    total: int


HealthCode = Literal["damaged", "index_mismatch", "model_unavailable"]


class Health(Record):
    status: Literal["starting", "ok", "degraded"]
    version: str
    embedding_provider: str
    embedding_model: str
    total_memories: int
    synced: bool
    warning: str | None = _when_set()
    code: HealthCode | None = _when_set()
    reindex: Progress | None = _when_set()


class Reindexed(Warned):
    reindexed: bool = True
    memory_count: int
    embedding_provider: str
    message: str


class SetAside(Record):
    """Background work that failed and will be tried again: for one memory, or without `memory_id` the whole job."""

    job: str
    memory_id: str | None
    problem: str
    attempts: int
    retry_at: datetime


class ModelStatus(Record):
    state: Literal["loading", "ready", "unavailable", "off"]
    detail: str


class Report(Health):
    pid: int
    storage_path: str
    counts: dict[str, int]
    disk_bytes: int
    fingerprint: dict[str, str | int] | None
    index: dict[str, int]
    encryption: dict[str, str | bool | None]
    background: dict[str, int]
    backups: list[str]
    set_aside: list[SetAside] = []
    judge: ModelStatus | None = None
    reader: ModelStatus | None = None
    advice: str | None = _when_set()
