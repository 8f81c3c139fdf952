"""Reads a caller's JSON into an input, within the limits, or says what is wrong with it."""

from typing import Any, TypeVar

import pydantic_core
from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from hmr.errors import BadInput, NotJson, TooLarge

MAX_DEPTH = 64
_TOO_DEEP = f"The JSON is nested deeper than the limit of {MAX_DEPTH}. Flatten it."

Model = TypeVar("Model", bound=BaseModel)


def json_object(text: str, what: str) -> dict[str, Any]:
    """`what` names the text in an error."""
    try:
        fields = pydantic_core.from_json(text.encode(), allow_inf_nan=False, cache_strings=False)
    except UnicodeEncodeError:
        raise NotJson(f"The {what} is not UTF-8. Save or send it as UTF-8.") from None
    except ValueError as error:
        if "recursion limit" in str(error):
            raise TooLarge(_TOO_DEEP) from None
        raise NotJson(f"The {what} is not JSON: {error}.") from None
    if not isinstance(fields, dict):
        raise BadInput(f"{what}: must be a JSON object of named fields.")
    if is_too_deep(fields):
        raise TooLarge(_TOO_DEEP)
    return fields


def validated(model: type[Model], fields: dict[str, Any]) -> Model:
    try:
        return model.model_validate(fields)
    except ValidationError as error:
        problems = error.errors(include_url=False, include_input=False)
    too_long = any(problem["type"].endswith("too_long") for problem in problems)
    raise (TooLarge if too_long else BadInput)("; ".join(map(_describe, problems[:5])))


def _describe(problem: ErrorDetails) -> str:
    place = "".join(f"[{part}]" if isinstance(part, int) else f".{part[:60]}" for part in problem["loc"])
    return f"{place.removeprefix('.') or 'request'}: {problem['msg'].removeprefix('Value error, ')}"


def is_too_deep(value: Any) -> bool:
    level = [[value]]
    for _ in range(MAX_DEPTH + 1):
        members = (member for each in level for member in (each.values() if isinstance(each, dict) else each))
        if not (level := [member for member in members if type(member) in (dict, list)]):
            return False
    return True
