"""The lines of an export, and of an import. docs/export.md describes them.

A released field is never renamed or removed. A change that older releases would misread raises VERSION.
"""

import json
from collections.abc import Iterator
from datetime import date
from typing import Annotated, Any, Literal, get_args

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, PlainSerializer

from hmr import __version__
from hmr.errors import BadInput
from hmr.inputs import Confidence, Ingest, Label, Mark, MemoryType, Name, Object, SaveState, Text, Tier, Time
from hmr.parsing import validated
from hmr.records import SOURCE_CHARS, ActionKind
from hmr.store import imports, marks, memories, reasons, states
from hmr.store.claims import ClaimState
from hmr.store.database import Database
from hmr.store.memories import MemoryRow
from hmr.store.queues import Queue
from hmr.times import FOREVER, read_time, to_datetime, to_moment

FORMAT = "hmr-export"
VERSION = 1


def _moment(value: object) -> int:
    return to_moment(read_time(value))


def _spelled(moment: int) -> str | None:
    return None if moment >= FOREVER else to_datetime(moment).isoformat().replace("+00:00", "Z")


Moment = Annotated[int, BeforeValidator(_moment), PlainSerializer(_spelled)]
EndMoment = Annotated[
    int, BeforeValidator(lambda value: FOREVER if value is None else _moment(value)), PlainSerializer(_spelled)
]
Id = Annotated[str, Field(pattern=r"^[A-Za-z]+_[A-Za-z0-9_-]{1,64}$")]
Count = Annotated[int, Field(ge=0, lt=2**31)]


class Line(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False, hide_input_in_errors=True, defer_build=True)

    record: str


class Header(Line):
    record: Literal["header"] = "header"
    format: str = FORMAT
    version: int = VERSION
    written_by: str | None = None
    exported_at: Moment | None = None


class End(Line):
    record: Literal["end"] = "end"


class Version(Line):
    """One version of a memory."""

    record: Literal["memory"] = "memory"
    id: Id
    version: Count
    previous: Moment | None
    """The `known_from` of the version before."""
    content: Text
    type: MemoryType
    title: Label
    summary: Label
    tags: list[str]
    confidence: Confidence | None
    metadata: Object
    namespace: Label
    project: Label
    source: Label
    speaker: Label
    session: Label
    occurred_at: Moment
    recorded_at: Moment
    known_from: Moment
    valid_from: Moment
    valid_to: EndMoment
    tier: Tier
    pinned: bool
    immutable: bool
    trusted: bool
    archived: bool
    follows_facts: bool
    import_digest: Annotated[str, Field(pattern=r"^[0-9a-f]{32}$")] | None = None

    def row(self) -> MemoryRow:
        fields = {name: getattr(self, name) for name in MemoryRow._fields[1:]}
        return MemoryRow(key=0, **fields)._replace(tags=json.dumps(self.tags), metadata=json.dumps(self.metadata))


class Believed(Line):
    """What the store believed from `known_from` to `known_to`."""

    known_from: Moment
    known_to: EndMoment


class FactLine(Believed):
    record: Literal["fact"] = "fact"
    id: Id
    memory: Id
    memory_known_from: Moment
    """Of the memory's last version."""
    project: Label
    subject: Text
    namespace: Label
    key: Text
    value: Text
    many: bool
    valid_from: Moment
    valid_to: EndMoment
    recorded_at: Moment
    state: ClaimState
    origin: Literal["named", "rules", "model"]
    kind: Label
    corrects: bool
    corrected_by: Id | None
    source: Label
    start: Count
    quote: str


class LinkLine(Believed):
    record: Literal["link"] = "link"
    old: Id
    new: Id
    claim: Id | None
    at: Moment
    pending: bool
    reason: str


class QuestionLine(Believed):
    record: Literal["question"] = "question"
    id: Id
    kind: Literal["guarded", "change", "near_repeat"]
    old: Id
    new: Id
    claim: Id | None
    resolution: Literal["replace", "keep_old", "keep_both", "withdrawn"] | None


class MarkLine(Believed):
    record: Literal["mark"] = "mark"
    kind: marks.Kind
    memory: Id
    by: Id | None


class Mention(Line):
    record: Literal["mention"] = "mention"
    memory: Id
    day: date


class ActionLine(Line):
    record: Literal["action"] = "action"
    run: Id
    action: ActionKind
    memory: Id
    question: Id | None
    """The question that it raised, or the later memory of a judged pair."""


class Unread(Line):
    record: Literal["unread"] = "unread"
    memory: Id
    reader: Queue


class StateLine(SaveState):
    record: Literal["state"] = "state"
    runtime_id: Id | None = None
    saved_at: Time | None = None
    finished_at: Time | None = None


class EarlierState(SaveState):
    record: Literal["earlier_state"] = "earlier_state"
    runtime_id: Id
    saved_at: Time


class RepositoryLine(Line):
    record: Literal["repository"] = "repository"
    project: Text
    hooks: bool
    name: Name
    path: Mark
    inode: Mark
    remote: Mark
    first_commit: Mark


class Note(Ingest):
    """A line with no `record`: a memory from elsewhere."""

    archived: bool = False


History = FactLine | LinkLine | QuestionLine | MarkLine | Mention | ActionLine | Unread | EarlierState | RepositoryLine
_RECORDS: list[type[BaseModel]] = [Header, End, Version, StateLine, *get_args(History)]
_KINDS = {kind.model_fields["record"].default: kind for kind in _RECORDS}


def read_line(fields: dict[str, Any]) -> BaseModel:
    if (record := fields.get("record")) is None:
        return validated(Note, fields)
    if not isinstance(record, str) or record not in _KINDS:
        raise BadInput(f"record: must be one of {', '.join(_KINDS)}, or absent for a plain memory.")
    return validated(_KINDS[record], fields)


_MEMORY_IDS = ("memory", "corrected_by", "old", "new", "by")
# A row that was closed at the moment it was added was never believed.
_BELIEVED = "WHERE known_from < known_to ORDER BY t.key"
_TABLES: list[tuple[type[Line], str]] = [
    (FactLine, f"claims t {_BELIEVED}"),
    (LinkLine, f"links t {_BELIEVED}"),
    (QuestionLine, "questions t ORDER BY t.key"),
    (MarkLine, f"marks t {_BELIEVED}"),
    (Mention, "mentions t"),
    (ActionLine, "actions t ORDER BY t.key"),
    (Unread, "unread t"),
    (RepositoryLine, "repositories t ORDER BY t.key"),
]


def every_line(db: Database, now: int) -> Iterator[BaseModel]:
    """A line refers only to lines before it."""
    yield Header.model_construct(written_by=__version__, exported_at=now)
    for present in memories.every(db):
        digest = imports.digest_of(db, present.key)
        previous = None
        for number, row in enumerate(memories.versions(db, present), 1):
            parsed = {"tags": json.loads(row.tags), "metadata": json.loads(row.metadata)}
            placed = {"version": number, "previous": previous, "import_digest": digest and digest.hex()}
            yield _line(Version, row._asdict() | parsed | placed)
            previous = row.known_from
    for kind, source in _TABLES:
        names = [name for name in kind.model_fields if name != "record"]
        for lot in db.stream(f"SELECT {', '.join(map(_column, names))} FROM {source}"):
            lines = (_line(kind, dict(zip(names, row, strict=True))) for row in lot)
            yield from (_worded(db, line) if isinstance(line, LinkLine) else line for line in lines)
    for key in states.keys(db):
        yield StateLine(**dict(states.get(db, key)))
        yield from (EarlierState(**state.model_dump(exclude={"finished_at"})) for state in states.earlier(db, key))
    yield End()


def _worded(db: Database, line: LinkLine) -> LinkLine:
    old, new = (memories.find(db, id).key for id in (line.old, line.new))
    return line.model_copy(update={"reason": reasons.worded(db, line.reason, old, new)})


def _column(name: str) -> str:
    if name in _MEMORY_IDS:
        return f"(SELECT id FROM memories WHERE key = t.{name})"
    if name == "memory_known_from":
        return "(SELECT known_from FROM memories WHERE key = t.memory)"
    if name == "source":
        return f"(SELECT substr(source, 1, {SOURCE_CHARS}) FROM memories WHERE key = t.memory)"
    return "t.name" if name == "key" else f"t.{name}"


def _line(kind: type[Line], row: dict[str, Any]) -> Line:
    """SQLite has no truth values and no dates."""
    readers: dict[object, Any] = {bool: bool, date: date.fromordinal}
    fields = {
        name: readers[field.annotation](row[name]) if field.annotation in readers else row[name]
        for name, field in kind.model_fields.items()
        if name in row
    }
    return kind.model_construct(**fields)
