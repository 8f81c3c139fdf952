"""Inputs that export, import, forget and back up."""

from typing import Annotated, Literal, Self

from pydantic import (
    ConfigDict,
    Field,
    model_validator,
)

from hmr.inputs.fields import MAX_BATCH, AnyCase, Input, Label, Mark, Object, Status, Text, Time, Value


class Export(Input):
    format: Annotated[Literal["jsonl", "markdown", "csv"], AnyCase] = "jsonl"


class Import(Input):
    """Requests with one `label` make one import, until one comes without `more`."""

    label: Label = None
    more: bool = False
    dry_run: bool = False
    projects_inferred: bool = False
    """The user named no project, so a line that an earlier import placed otherwise is here already."""


class FilePieces(Input):
    """A file as it now is. Its `path` is only a name here: nothing is read from it."""

    path: Mark
    stamp: Mark | None = None
    pieces: list[Object] = []
    whole: bool = True
    """False if part of it could not be read. Then nothing of it is ended."""


class Sync(Import):
    files: list[FilePieces] = Field(max_length=MAX_BATCH)
    missing: list[Mark] = []
    """Known files that are no longer at their paths. One of `files` may be one of these, renamed."""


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
        if not (self.project or self.goes_by_more_than_project):
            raise ValueError("give at least one of project, source, import_id, session, status and before")
        return self

    @property
    def goes_by_more_than_project(self) -> bool:
        return any((self.source, self.import_id, self.session, self.status, self.before))


class TakeBackup(Input):
    replace_all: bool = False
