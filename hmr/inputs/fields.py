"""The limits, the types of fields, and the base of every input."""

from datetime import datetime
from functools import partial
from typing import Annotated, Any, Literal

from pydantic import (
    AfterValidator,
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


def spelled(value: object) -> object:
    """A port or a yes-or-no is a natural value, and JSON spells it without quotes."""
    return str(value).lower() if isinstance(value, bool | int | float) else value


def not_blank(text: str) -> str:
    if not text.strip():
        raise ValueError("must not be empty")
    return text


def blank_is_none(text: str | None) -> str | None:
    return text if text and text.strip() else None


AnyCase = BeforeValidator(_lower)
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
    AnyCase,
]
Tier = Annotated[Literal["core", "long_term", "short_term"], AnyCase]
Status = Annotated[Literal["current", "superseded", "ended", "future", "pending", "archived"], AnyCase]
Resolution = Annotated[Literal["replace", "keep_old", "keep_both"], AnyCase]
Time = Annotated[datetime, BeforeValidator(read_time)]
EndTime = Annotated[datetime, BeforeValidator(partial(read_time, end=True))]
Strings = Annotated[list[str], Field(fail_fast=True), BeforeValidator(_listed)]
Text = Annotated[str, Field(min_length=1, max_length=MAX_CONTENT), AfterValidator(not_blank)]
Value = Annotated[Text, BeforeValidator(spelled)]
Label = Annotated[Annotated[str, Field(max_length=MAX_CONTENT)] | None, AfterValidator(blank_is_none)]
Name = Annotated[str, Field(max_length=300), AfterValidator(not_blank)]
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
