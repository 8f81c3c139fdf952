"""Turns a row or an object into a memory, whatever its writer called the fields."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Any, get_args

from hmr.importers.dates import when
from hmr.importers.items import Fields, as_keyword, as_object, present
from hmr.importers.turns import NON_SPEAKERS, ROLES, joined, texts_of
from hmr.inputs import MemoryType

# Without spaces, hyphens and underscores. Where a file has two for one field, the earlier wins.
NAMES = {
    "content": "content text memory note body message fact observation statement entry notes memories comment"
    " description",
    "occurred_at": "occurredat timestamp datetime date createdat created createtime createdtime createdon creationdate"
    " datecreated sentat when day time ts",
    "valid_from": "validfrom",
    "valid_to": "validto validuntil expires expiresat expirationdate",
    "speaker": "speaker role author sender who saidby",
    "session": "session sessionid conversationid conversation threadid thread chatid",
    "memory_type": "memorytype type kind",
    "tags": "tags tag labels label keywords categories",
    "namespace": "namespace category",
    "title": "title heading",
    **{name: name for name in ("source", "project", "summary", "confidence", "tier", "metadata", "facts")},
    **{name: name for name in ("pinned", "immutable", "trusted", "archived")},
}
TIMES = ("occurred_at", "valid_from", "valid_to")
MEMORY_TYPES = get_args(get_args(MemoryType)[0])

_BLANKS = {"", "-", "n/a", "#n/a", "na", "nan", "nat", "null", "none"}
_CLOCK = re.compile(r"\d\d?:\d\d.{0,20}")


def plain(name: str) -> str:
    """A column's name without its case, punctuation, or a remark like "(UTC)"."""
    return re.sub(r"\(.*\)|[\W_]", "", unicodedata.normalize("NFKC", name[:100]).casefold())


@lru_cache(maxsize=64)
def match(names: tuple[str, ...], text_column: str | None = None) -> dict[str, str]:
    """For each field of a memory, the name that stands for it."""
    spelled = {plain(name): name for name in reversed(names)}
    matched = {"content": spelled.pop(plain(text_column))} if text_column and plain(text_column) in spelled else {}
    for field, synonyms in NAMES.items():
        known = [spelled[synonym] for synonym in synonyms.split() if synonym in spelled]
        if known and not (text_column and field == "content"):
            matched[field] = known[0]
    return matched


def times_in(rows: Iterable[tuple[str, Fields]]) -> Iterator[tuple[str, object]]:
    for place, row in rows:
        yield from ((place, row[name]) for field, name in match(tuple(row)).items() if field in TIMES)


def memory_of(row: Fields, source: str, order: str | None, text_column: str | None) -> Fields | None:
    """Unknown columns go to `metadata`. Returns None for a system or tool message."""
    matched = match(tuple(row), text_column)
    rest = present({name: value for name, value in row.items() if name not in matched.values()})
    fields = {field: row[name] for field, name in matched.items() if not _is_blank(field, row[name])}
    extra = {plain(name): name for name in rest}
    role = as_keyword(rest.get(extra.get("role", ""), fields.get("speaker")))
    if role in NON_SPEAKERS:
        return None
    if "speaker" in fields:
        said_by = fields["speaker"]
        fields["speaker"] = "assistant" if ROLES.get(role) == "assistant" else ROLES.get(as_keyword(said_by), said_by)
    if "occurred_at" in fields:
        fields["occurred_at"] = _with_time_of_day(fields["occurred_at"], matched["occurred_at"], rest, extra)
    if "memory_type" in fields and as_keyword(fields["memory_type"]) not in MEMORY_TYPES:
        rest[matched["memory_type"]] = fields.pop("memory_type")
    if not isinstance(fields.get("metadata", {}), dict):
        rest[matched["metadata"]] = fields.pop("metadata")
    if _is_retired(as_keyword(rest.get(extra.get("status", ""))), fields):
        fields.setdefault("archived", True)
    fields = {field: _converted(field, value, order) for field, value in fields.items()}
    if not fields.get("content", "").strip():
        raise ValueError(f"has no text in `{matched.get('content', text_column or 'content')}`.")
    return {"source": source} | fields | {"metadata": rest | as_object(fields.get("metadata"))}


def tags_of(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    return [tag for part in re.split(r"[,;|]|\s(?=#)", value.strip("[]")) if (tag := part.strip(" '\"#"))]


def _is_blank(field: str, value: object) -> bool:
    # "None" is a missing date or number, but it could be somebody's text or tag.
    if isinstance(value, str) and field in (*TIMES, "confidence", "pinned", "immutable", "trusted", "archived", "tier"):
        return value.strip().lower() in _BLANKS
    return value is None or value == ""


def _with_time_of_day(day: object, column: str, rest: Fields, extra: dict[str, str]) -> object:
    if not isinstance(day, str):
        return day
    if ":" not in day and _CLOCK.fullmatch(str(rest.get(extra.get("time", "")))):
        day = f"{day} {rest.pop(extra['time'])}"
    return f"{day}Z" if "utc" in column.lower() and re.search(r"^[^+]*[ T]\d\d?:[\d:.]+$", day) else day


def _is_retired(status: str, fields: Fields) -> bool:
    """With an end date, a superseded memory is history that can still be asked about."""
    return status in ("archived", "deleted") or (status == "superseded" and "valid_to" not in fields)


def _converted(field: str, value: Any, order: str | None) -> Any:
    """The daemon checks the result, and names the field if it is wrong."""
    if field in TIMES:
        return when(value, order)
    if field == "content":
        return str(value) if type(value) in (int, float) else joined(texts_of(value))
    if field == "tags":
        return tags_of(value)
    if field == "confidence" and isinstance(value, str):
        return _fraction(value)
    if field in ("pinned", "immutable", "trusted", "archived") and isinstance(value, str):
        return _flag(field, value)
    return str(value) if type(value) is int and field in ("speaker", "project", "title", "source") else value


def _fraction(text: str) -> float:
    try:
        return float(text.replace(",", ".").removesuffix("%")) / (100 if text.endswith("%") else 1)
    except ValueError:
        raise ValueError(f"confidence: {text[:40]!r} is not a number from 0 to 1.") from None


def _flag(field: str, text: str) -> bool:
    if (word := text.strip().lower()) not in ("true", "yes", "y", "x", "1", "false", "no", "n", "0"):
        raise ValueError(f"{field}: {text[:40]!r} is neither true nor false.")
    return word in ("true", "yes", "y", "x", "1")
