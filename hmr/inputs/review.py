"""Inputs for looking the store over and putting it right."""

from typing import Annotated, Any, Literal, Self

from pydantic import ConfigDict, Field, field_validator, model_validator

from hmr.inputs.fields import MAX_BATCH, MAX_CONTENT, AnyCase, Input, Label, Limit, Text
from hmr.inputs.memories import InProject, MemoryFilters


class FindActivity(InProject):
    project_only: bool = False
    limit: Limit = 25
    cursor: Annotated[str, Field(pattern=r"^-?[0-9]{1,18}-[0-9]{1,9}$")] | None = None


class FindDoubts(InProject):
    limit: Limit = 25
    cursor: Label = None


class FindPreview(InProject):
    """Without a prompt, the start of a conversation."""

    prompt: Annotated[str, Field(max_length=MAX_CONTENT)] | None = None


class UndoChange(Input):
    undo_id: Text


class Bulk(Input):
    """For the memories named, or all that match. Without `confirm` they are only counted."""

    # As with Forget, a slip must not widen what is changed.
    model_config = ConfigDict(extra="forbid")

    action: Annotated[Literal["forget", "archive", "unarchive", "pin", "unpin", "move"], AnyCase]
    ids: list[Text] = Field(default=[], max_length=MAX_BATCH, fail_fast=True)
    matching: MemoryFilters | None = None
    to: Label = None
    confirm: bool = False
    at_most: int | None = Field(default=None, ge=0)

    @field_validator("matching", mode="before")
    @classmethod
    def _has_no_blank(cls, filters: Any) -> Any:
        values = filters.values() if isinstance(filters, dict) else ()
        if any(isinstance(value, str) and not value.strip() for value in values):
            raise ValueError("a filter is blank. Give it a value, or leave it out")
        return filters

    @model_validator(mode="after")
    def _says_which(self) -> Self:
        if bool(self.ids) == bool(self.matching):
            raise ValueError("give either ids or matching")
        if self.matching and self.matching.model_extra:
            raise ValueError(f"matching: {next(iter(self.matching.model_extra))[:60]!r} is not a filter")
        if self.matching and self.confirm and self.at_most is None:
            raise ValueError("at_most: count what matches first, then give that number")
        if self.action == "move" and self.confirm and "to" not in self.model_fields_set:
            raise ValueError('to: name the project, or give "" for none')
        return self
