"""Inputs for tasks, projects and hooks."""

from typing import Annotated, Literal, Self

from pydantic import (
    Field,
    model_validator,
)

from hmr.inputs.fields import MAX_CONTENT, MAX_QUERY, AnyCase, Input, Label, Limit, Mark, Name, Object, Strings, Text
from hmr.inputs.memories import InProject


class SaveState(InProject):
    goal: Label = None
    plan: Strings = []
    context: Object = {}
    runtime_id: Label = None

    @model_validator(mode="after")
    def _holds_something(self) -> Self:
        only_reopens = self.runtime_id and not self.model_fields_set & {"goal", "plan", "context"}
        if not (self.goal or self.plan or self.context or only_reopens):
            raise ValueError("give at least one of goal, plan and context")
        return self


class RestoreState(InProject):
    runtime_id: Label = None


class ListStates(InProject):
    status: Annotated[Literal["open", "finished"], AnyCase] | None = None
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
    dry_run: bool = False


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
