"""Reads a cell or a JSON value as the value of a memory's field."""

import re
import unicodedata
from contextlib import suppress
from typing import Any, get_args

from hmr.importers.dates import when
from hmr.importers.items import as_keyword, as_object
from hmr.importers.turns import joined, parts_of
from hmr.inputs.fields import MemoryType, Tier

TIMES = ("occurred_at", "valid_from", "valid_to")
FLAGS = ("pinned", "immutable", "trusted", "archived")
MEMORY_TYPES = get_args(get_args(MemoryType)[0])

_CHOICES = {"memory_type": MEMORY_TYPES, "tier": get_args(get_args(Tier)[0])}
_BLANKS = {"", "-", "n/a", "#n/a", "na", "nan", "nat", "null", "none"}
_TRUTH = {
    **dict.fromkeys(["true", "yes", "y", "x", "1", "1.0"], True),
    **dict.fromkeys(["false", "no", "n", "0", "0.0"], False),
}


def is_blank(field: str, value: object) -> bool:
    # "None" is a missing date or number, but it could be somebody's text or tag.
    if isinstance(value, str) and field in (*TIMES, *FLAGS, "confidence", "tier"):
        return value.strip().lower() in _BLANKS
    return value is None or value == ""


def converted(field: str, value: Any, order: str | None) -> Any:
    """Raises ValueError if the field cannot hold the value."""
    if field in TIMES:
        return when(value, order)
    if field == "content":
        return str(value) if type(value) in (int, float) else joined(parts_of(value))
    if (result := _plain_value(field, value)) is None:
        raise ValueError(f"{field} cannot be {str(value)[:40]!r}.")
    return result


def tags_of(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    return [tag for part in re.split(r"[,;|]|\s(?=#)", value.strip("[]")) if (tag := part.strip(" '\"#"))]


def _plain_value(field: str, value: Any) -> Any:
    if field in FLAGS:
        return _TRUTH.get(str(value).strip().lower())
    if field in _CHOICES:
        return value if as_keyword(value) in _CHOICES[field] else None
    if field == "confidence":
        return fraction_of(value)
    if field == "metadata":
        return value if isinstance(value, dict) else None
    if field == "facts":
        # The daemon checks the rest of each fact.
        are_facts = isinstance(value, list) and all({"key", "value"} & set(as_object(fact)) for fact in value)
        return value if are_facts else None
    if field == "tags":
        labels = [*map(_label, tags if isinstance(tags := tags_of(value), list) else [tags])]
        return None if None in labels else labels
    return _label(value)


def _label(value: object) -> str | None:
    return str(value) if type(value) in (str, int, float) else None


def fraction_of(value: object) -> float | None:
    text = unicodedata.normalize("NFKC", str(value)).strip()
    with suppress(ValueError):
        if 0 <= (number := float(text.replace(",", ".").removesuffix("%")) / (100 if text.endswith("%") else 1)) <= 1:
            return number
    return None
