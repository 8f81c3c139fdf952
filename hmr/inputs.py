"""What callers send. The library, the routes and the tools all take these."""

from datetime import datetime
from functools import partial
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    AliasChoices,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    JsonValue,
    model_validator,
)

from hmr.times import read_time

MAX_CONTENT = 1_000_000
MAX_QUERY = 20_000
MAX_BATCH = 1_000
MAX_TOP_K = 200


def _lower(value: object) -> object:
    return value.strip().lower() if isinstance(value, str) else value


def _listed(value: object) -> object:
    return [value] if isinstance(value, str) else value


def _spelled(value: object) -> object:
    """A port or a yes-or-no is a natural value, and JSON spells it without quotes."""
    return str(value).lower() if isinstance(value, bool | int | float) else value


def _not_blank(text: str) -> str:
    if not text.strip():
        raise ValueError("must not be empty")
    return text


def _blank_is_none(text: str | None) -> str | None:
    return text if text and text.strip() else None


_AnyCase = BeforeValidator(_lower)
MemoryType = Annotated[
    Literal[
        "concept",
        "decision",
        "preference",
        "execution",
        "reflection",
        "task",
        "project",
        "runtime",
        "workflow",
        "agent_memory",
    ],
    _AnyCase,
]
Tier = Annotated[Literal["core", "long_term", "short_term"], _AnyCase]
Status = Annotated[Literal["current", "superseded", "ended", "future", "pending", "archived"], _AnyCase]
Resolution = Annotated[Literal["replace", "keep_old", "keep_both"], _AnyCase]
Time = Annotated[datetime, BeforeValidator(read_time)]
EndTime = Annotated[datetime, BeforeValidator(partial(read_time, end=True))]
Strings = Annotated[list[str], Field(fail_fast=True), BeforeValidator(_listed)]
Text = Annotated[str, Field(min_length=1, max_length=MAX_CONTENT), AfterValidator(_not_blank)]
Value = Annotated[Text, BeforeValidator(_spelled)]
Label = Annotated[Annotated[str, Field(max_length=MAX_CONTENT)] | None, AfterValidator(_blank_is_none)]
Name = Annotated[str, Field(max_length=300), AfterValidator(_not_blank)]
Mark = Annotated[str, Field(max_length=4096)]
Confidence = Annotated[float, Field(ge=0, le=1)]
Object = dict[str, JsonValue]
Limit = Annotated[int, Field(ge=1, le=MAX_BATCH)]


class Input(BaseModel):
    model_config = ConfigDict(extra="allow", allow_inf_nan=False, hide_input_in_errors=True, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _read_nulls(cls, fields: Any) -> Any:
        if isinstance(fields, dict):
            return {name: value for name, value in fields.items() if value is not None}
        return fields

    def notices(self) -> list[str]:
        """Warnings about the request itself."""
        unknown = [name[:60] for name in self.model_extra or ()]
        return [f"Ignored unknown fields: {', '.join(unknown[:50])}."] if unknown else []


class StatedFact(Input):
    """A fact that a memory states."""

    subject: Text = "user"
    namespace: Label = None
    key: Text
    value: Value
    valid_from: Time | None = None
    valid_to: Time | None = None
    many: bool | None = None
    quote: Label = None


class Described(Input):
    """The fields of a memory that its writer sets."""

    memory_type: MemoryType = "concept"
    title: Label = None
    summary: Label = None
    tags: Strings = []
    confidence: Confidence | None = None
    metadata: Object = {}
    namespace: Label = None
    project: Label = None
    source: Label = None
    speaker: Label = None
    session: Annotated[Label, BeforeValidator(_spelled)] = None
    occurred_at: Time | None = None
    valid_from: Time | None = None
    valid_to: Time | None = None
    tier: Tier = "long_term"
    pinned: bool = False
    immutable: bool = False
    trusted: bool = True


class Ingest(Described):
    content: Text
    facts: list[StatedFact] = Field(default=[], max_length=MAX_BATCH, fail_fast=True)
    supersedes: Label = None
    confirm: bool = False

    @classmethod
    def of(cls, request: Self | str) -> Self:
        return cls(content=request) if isinstance(request, str) else request

    def notices(self) -> list[str]:
        nested = (f"facts: {notice}" for fact in self.facts for notice in fact.notices())
        return [*super().notices(), *dict.fromkeys(nested)]


class IngestBatch(Input):
    items: list[Ingest] = Field(max_length=MAX_BATCH, fail_fast=True)


class Patch(Described):
    """Changes the fields named. Null puts a field back to its default."""

    content: Text | None = None
    archived: bool = False
    facts: list[StatedFact] = Field(default=[], max_length=MAX_BATCH, fail_fast=True)

    @model_validator(mode="before")
    @classmethod
    def _read_nulls(cls, fields: Any) -> Any:
        if not isinstance(fields, dict):
            return fields
        if fields.get("content", "") is None:
            raise ValueError("content cannot be cleared; DELETE erases a memory")
        known = cls.model_fields
        return {
            name: known[name].default if value is None and name in known else value for name, value in fields.items()
        }


class SaveFact(StatedFact):
    project: Label = None
    tier: Tier | None = None
    source: Label = None
    pinned: bool = False
    immutable: bool = False
    correction: bool = False
    confirm: bool = False
    trusted: bool = True

    @model_validator(mode="after")
    def _is_trusted(self) -> Self:
        if not self.trusted:
            raise ValueError("trusted: untrusted text yields no facts. Save it as a memory instead")
        return self


class Viewpoint(Input):
    """Where a reader stands: on both clocks, and in a project."""

    project: Label = None
    as_of: EndTime | None = None
    known_at: EndTime | None = None


class Filters(Viewpoint):
    namespace: Label = None
    tags: Strings = []
    without_tag: Label = None
    memory_type: MemoryType | None = Field(default=None, validation_alias=AliasChoices("memory_type", "type"))
    include_untrusted: bool = False


class Recall(Filters):
    query: Annotated[str, Field(min_length=1, max_length=MAX_QUERY), AfterValidator(_not_blank)]
    top_k: int = Field(default=5, ge=1, le=MAX_TOP_K)
    asked_at: Time | None = None
    effort: Annotated[Literal["fast", "deep"], _AnyCase] = "fast"
    max_chars: int = Field(default=12_000, ge=1)
    min_score: Confidence = 0
    explain: bool = False
    strategy: Label = Field(default=None, description="Accepted for older clients. There is one ranker.")

    @classmethod
    def of(cls, request: Self | str) -> Self:
        return cls(query=request) if isinstance(request, str) else request


class ListMemories(Filters):
    pinned: bool | None = None
    tier: Tier | None = None
    status: Status | None = None
    limit: Limit = 50
    cursor: Label = None


class InSlots(Viewpoint):
    subject: Label = None
    namespace: Label = None
    key: Label = None


class FindFacts(InSlots):
    limit: Limit | None = None


class FactHistory(InSlots):
    key: Text


class FindTimelines(Viewpoint):
    subject: Label = None
    namespace: Label = None
    contains: Annotated[str, Field(max_length=MAX_QUERY)] | None = None
    limit: Limit = 50
    cursor: Label = None


class FindChanges(Input):
    since: Time | None = None
    until: EndTime | None = None
    project: Label = None

    @model_validator(mode="after")
    def _is_in_order(self) -> Self:
        if self.since and self.until and self.until < self.since:
            raise ValueError("until is before since")
        return self


class InProject(Input):
    project: Label = None


class FindQuestions(InProject):
    limit: Limit | None = None


class Context(InProject):
    max_chars: int = Field(default=4_000, ge=1)


class Replace(Input):
    by: Text
    confirm: bool = False


class Settle(Input):
    resolution: Resolution


class Consolidate(Input):
    dry_run: bool = False
    judge: bool = False
    cursor: Annotated[str, Field(pattern=r"^run_[0-9a-f]{1,32}-[0-9]{1,12}$")] | None = None


class Undo(Input):
    run_id: Label = None


class SaveState(InProject):
    goal: Label = None
    plan: Strings = []
    context: Object = {}
    runtime_id: Label = None

    @model_validator(mode="after")
    def _holds_something(self) -> Self:
        if not (self.goal or self.plan or self.context):
            raise ValueError("give at least one of goal, plan and context")
        return self


class RestoreState(InProject):
    runtime_id: Label = None


class ListStates(InProject):
    status: Annotated[Literal["open", "finished"], _AnyCase] | None = None
    query: Annotated[str, Field(max_length=MAX_QUERY)] | None = None
    limit: Limit = 20
    cursor: Annotated[str, Field(pattern=r"^(-?[0-9]{1,18}-[0-9]{1,12})?$")] | None = None


class Repository(Input):
    """A git checkout, as seen from inside it. `first_commit` is absent if it wasn't looked up, and '' for none."""

    name: Name
    path: Mark
    inode: Mark = ""
    remote: Mark = ""
    first_commit: Mark | None = None


class RenameProject(Input):
    project: Text
    to: Name


class MergeProjects(Input):
    project: Text
    into: Text


class SwitchHooks(Input):
    project: Text
    hooks: bool


class HookEvent(InProject):
    """What a host's hook saw. `text` is the prompt, or at a turn's end the agent's last message."""

    event: Literal["start", "prompt", "turn_end", "compacted"]
    session_id: Mark = ""
    text: Annotated[str, Field(max_length=MAX_CONTENT)] = ""
    resumed: bool = False
    tool_calls: int = Field(default=0, ge=0)
    capture_days: int = Field(default=0, ge=0, le=36_500)


class Export(Input):
    format: Annotated[Literal["jsonl", "markdown", "csv"], _AnyCase] = "jsonl"


class Import(Input):
    """Requests with one `label` make one import, until one comes without `more`."""

    label: Label = None
    more: bool = False
    dry_run: bool = False


class UndoImport(Input):
    import_id: Label = None


class Forget(Input):
    """What matches every filter. Without `confirm` it is only counted."""

    # A filter that was misspelt or blank would otherwise widen what is erased.
    model_config = ConfigDict(extra="forbid")

    project: Text | None = None
    source: Text | None = None
    import_id: Text | None = None
    session: Value | None = None
    status: Status | None = None
    before: Time | None = None
    confirm: bool = False
    at_most: int | None = Field(default=None, ge=0)

    @model_validator(mode="after")
    def _has_a_filter(self) -> Self:
        if not any((self.project, self.source, self.import_id, self.session, self.status, self.before)):
            raise ValueError("give at least one of project, source, import_id, session, status and before")
        return self


class TakeBackup(Input):
    replace_all: bool = False
