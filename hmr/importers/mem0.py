"""What mem0's `get_all` returns, hosted or not."""

from bisect import insort
from collections.abc import Iterator
from datetime import datetime, timedelta

from hmr.importers import mcp_memory
from hmr.importers.dates import when_in_utc
from hmr.importers.field_values import fraction_of
from hmr.importers.items import (
    BadFile,
    Fields,
    Item,
    LeftOut,
    Notice,
    Options,
    Record,
    as_keyword,
    as_list,
    as_object,
    as_text,
    attempt,
    present,
    required_text,
)
from hmr.importers.json_values import read_objects, valid_objects
from hmr.importers.sources import Source
from hmr.importers.turns import NON_SPEAKERS

SORTED_AT_ONCE = 2_000

_IDS = ("user_id", "agent_id", "app_id", "actor_id")


def recognises(record: Fields) -> bool:
    return "memory" in record and bool({"hash", "run_id", "categories", *_IDS} & set(record))


def read(source: Source, options: Options) -> Iterator[Item]:
    users = filter(None, (as_text(record.get("user_id")) for _, record in valid_objects(source)))
    first = next(users, None)
    if shared := any(user != first for user in users):
        yield Notice("", "holds several users' memories, so each `user_id` is kept as a speaker of its own.")
    yield from _by_time(read_objects(source, lambda place, record: attempt(place, _fields, record, shared)))


def _by_time(items: Iterator[Item]) -> Iterator[Item]:
    """Dumps are unsorted, but turns must be saved in order. Sorting within a window keeps memory bounded."""
    held: list[Record] = []
    try:
        for item in items:
            if not isinstance(item, Record):
                yield item
                continue
            insort(held, item, key=lambda record: record.fields.get("occurred_at", ""))
            if len(held) > SORTED_AT_ONCE:
                yield held.pop(0)
    except BadFile as error:
        yield error.problem
    yield from held


def _fields(record: Fields, shared: bool) -> Fields | LeftOut:
    if "relationship" in record:
        target = record.get("target") or record.get("destination")
        return mcp_memory.relation(record.get("source"), record["relationship"], target) | {"source": "mem0"}
    if (role := as_keyword(record.get("role") or record.get("attributed_to"))) in NON_SPEAKERS:
        return NON_SPEAKERS[role]
    metadata = as_object(record.get("metadata"))
    tags = [*as_list(record.get("categories")), metadata.get("category"), *as_list(metadata.get("tags"))]
    return {
        "content": required_text(record.get("memory"), "memory"),
        "speaker": "assistant" if role == "assistant" else _person(record, shared),
        "session": as_text(record.get("run_id")),
        "source": "mem0",
        "project": as_text(metadata.get("project")),
        "tags": list(dict.fromkeys(filter(None, map(as_text, tags)))),
        "pinned": metadata.get("pinned") is True or None,
        "immutable": record.get("immutable") is True or None,
        "confidence": fraction_of(metadata.get("confidence")),
        "metadata": metadata | present({"mem0_id": record.get("id")} | {name: record.get(name) for name in _IDS}),
        **_period(record),
    }


def _person(record: Fields, shared: bool) -> str:
    user, actor = as_text(record.get("user_id")), as_text(record.get("actor_id"))
    if actor and actor != user:
        return actor
    return user if shared and user else "user"


def _period(record: Fields) -> Fields:
    created, updated = when_in_utc(record.get("created_at")), when_in_utc(record.get("updated_at"))
    # An update replaces the text, so the text that is here holds only from then.
    start = max(created or "", updated or "")
    period = {"occurred_at": created or updated, "valid_from": start if created and start != created else None}
    if not (end := when_in_utc(record.get("expiration_date"))):
        return period
    if isinstance(day := record["expiration_date"], str) and ":" not in day and not end.startswith("9999"):
        end = (datetime.fromisoformat(end) + timedelta(days=1)).isoformat()  # Its last day still counts.
    return period | ({"valid_to": end} if end > start else {"archived": True})
