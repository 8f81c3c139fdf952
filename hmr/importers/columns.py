"""Turns a row or an object into a memory, whatever its writer called the fields."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import lru_cache

from hmr.importers.dates import order_of
from hmr.importers.field_values import TIMES, converted, is_blank
from hmr.importers.items import Fields, Item, LeftOut, Notice, Options, as_keyword, as_object, attempt, present
from hmr.importers.turns import NON_SPEAKERS, ROLES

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

# What a chat log calls its text. Beside a `note` or a `description`, a role is more likely somebody's job.
_SAID = ("content", "text", "message", "body")
# On another scale, such as 1 to 5, a few values fit by chance.
_SCALES = ("confidence", "tier")
_STRICT = (*TIMES, "trusted")
_CLOCK = re.compile(r"\d\d?:\d\d.{0,20}")


@lru_cache(maxsize=1024)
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


class Layout:
    """What a file's columns mean, judged by a first pass over their values. Any other column goes to `metadata`."""

    def __init__(self, rows: Iterable[tuple[str, Fields]], source: str, options: Options) -> None:
        self._source, self._text_column = source, options.text_column
        self._fits: Counter[tuple[str, str, bool]] = Counter()
        self._roles: set[str] = set()
        self._holds_messages = False
        times = self._surveyed(rows)
        self.date_order = options.date_order or order_of(times)
        for _ in times:  # With the order given, nothing has read them yet.
            pass
        self._foreign = {name: field for field, name, _ in self._fits if self._is_foreign(field, name)}
        only_roles, dialogue = "other" not in self._roles, {"user", "assistant"} <= self._roles
        self._is_chat = (only_roles or dialogue) if self._holds_messages else (only_roles and dialogue)
        self._roles_are_jobs = not (self._is_chat or self._holds_messages or self._roles <= {"user", "assistant"})

    def notices(self) -> Iterator[Notice]:
        for name, field in self._foreign.items():
            yield Notice("", f"the column `{name}` went to metadata, because its values don't fit HMR's `{field}`.")

    def read(self, place: str, row: Fields) -> Iterator[Item]:
        return attempt(place, self._memory, row)

    def _memory(self, row: Fields) -> Fields | LeftOut:
        matched = match(tuple(filter(self._is_ours, row)), self._text_column)
        role = "" if self._roles_are_jobs else _role(row, matched)
        if self._is_chat and role in NON_SPEAKERS:
            return NON_SPEAKERS[role]
        rest = present({name: value for name, value in row.items() if name not in matched.values()})
        extra = {plain(name): name for name in rest}
        given = {field: row[name] for field, name in matched.items() if not is_blank(field, row[name])}
        if "occurred_at" in given:
            given["occurred_at"] = _with_time_of_day(given["occurred_at"], matched["occurred_at"], rest, extra)
        fields: Fields = {"source": self._source}
        for field, value in given.items():
            try:
                fields[field] = converted(field, value, self.date_order)
            except ValueError:
                # In these columns an odd value is a slip, and without it the row would pass for new or trusted.
                if field == "content" or field in _STRICT:
                    raise
                rest[matched[field]] = value
        if not fields.get("content", "").strip():
            raise ValueError(f"has no text in `{matched.get('content', self._text_column or 'content')}`.")
        if "speaker" in given:
            said_by = "assistant" if ROLES.get(role) == "assistant" else fields.get("speaker", role)
            fields["speaker"] = ROLES.get(as_keyword(said_by), said_by)
        if _is_retired(as_keyword(rest.get(extra.get("status", ""))), fields):
            fields.setdefault("archived", True)
        return fields | {"metadata": rest | as_object(fields.get("metadata"))}

    def _surveyed(self, rows: Iterable[tuple[str, Fields]]) -> Iterator[tuple[str, object]]:
        """Notes what each row holds, and passes its times on."""
        for place, row in rows:
            matched = match(tuple(row), self._text_column)
            self._holds_messages |= plain(matched.get("content", "")) in _SAID
            if role := _role(row, matched):
                self._roles.add("system" if role in NON_SPEAKERS else ROLES.get(role, "other"))
            for field, name in matched.items():
                if field in TIMES:
                    yield place, row[name]
                # One value that fits settles any column but a scale.
                open_question = field in _SCALES or (field in _STRICT and not self._fits[field, name, True])
                if open_question and not is_blank(field, row[name]):
                    self._fits[field, name, _fits(field, row[name])] += 1

    def _is_foreign(self, field: str, name: str) -> bool:
        fits, misfits = self._fits[field, name, True], self._fits[field, name, False]
        return fits < misfits if field in _SCALES else not (fits or _is_exact_time(field, name))

    def _is_ours(self, name: str) -> bool:
        return name not in self._foreign and not (self._roles_are_jobs and plain(name) == "role")


def _role(row: Fields, matched: dict[str, str]) -> str:
    """A `role` column counts even where `speaker` has the name. ChatGPT's own logs put it inside `author`."""
    column = next((name for name in row if plain(name) == "role" and row[name]), matched.get("speaker"))
    value = row[column] if column else None
    return as_keyword(value.get("role") if isinstance(value, dict) else value)


def _fits(field: str, value: object) -> bool:
    """The order of day and month is not known yet, so either will do."""
    for order in ("dmy", "mdy", "ymd") if field in TIMES else (None,):
        with suppress(ValueError):
            converted(field, value, order)
            return True
    return False


def _is_exact_time(field: str, name: str) -> bool:
    """A column with our own name for a time means what we do, so a bad value there is an error."""
    return field in TIMES and plain(name) == plain(field)


def _with_time_of_day(day: object, column: str, rest: Fields, extra: dict[str, str]) -> object:
    if not isinstance(day, str):
        return day
    if ":" not in day and _CLOCK.fullmatch(str(rest.get(extra.get("time", "")))):
        day = f"{day} {rest.pop(extra['time'])}"
    return f"{day}Z" if "utc" in column.lower() and re.search(r"^[^+]*[ T]\d\d?:[\d:.]+$", day) else day


def _is_retired(status: str, fields: Fields) -> bool:
    """With an end date, a superseded memory is history that can still be asked about."""
    return status in ("archived", "deleted") or (status == "superseded" and "valid_to" not in fields)
