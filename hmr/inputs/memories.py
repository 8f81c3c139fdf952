"""Inputs that save, find and correct memories and facts."""

from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    AliasChoices,
    BeforeValidator,
    Field,
    model_validator,
)

from hmr.inputs.fields import (
    MAX_BATCH,
    MAX_QUERY,
    MAX_TOP_K,
    AnyCase,
    Confidence,
    EndTime,
    Input,
    Label,
    Limit,
    MemoryType,
    Object,
    Resolution,
    Status,
    Strings,
    Text,
    Tier,
    Time,
    Value,
    not_blank,
    spelled,
)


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
    session: Annotated[Label, BeforeValidator(spelled)] = None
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
    if_unchanged_since: Time | None = None
    read_facts: bool = True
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
    query: Annotated[str, Field(min_length=1, max_length=MAX_QUERY), AfterValidator(not_blank)]
    top_k: int = Field(default=5, ge=1, le=MAX_TOP_K)
    asked_at: Time | None = None
    effort: Annotated[Literal["fast", "deep"], AnyCase] = "fast"
    max_chars: int = Field(default=12_000, ge=1)
    min_score: Confidence = 0
    explain: bool = False
    strategy: Label = Field(default=None, description="Accepted for older clients. There is one ranker.")

    @classmethod
    def of(cls, request: Self | str) -> Self:
        return cls(query=request) if isinstance(request, str) else request


class MemoryFilters(Filters):
    query: Annotated[str, Field(max_length=MAX_QUERY)] | None = None
    project_only: bool = False
    import_id: Label = None
    pinned: bool | None = None
    tier: Tier | None = None
    status: Status | None = None


class ListMemories(MemoryFilters):
    links: bool = False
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
