"""The store of HMR 1 and 2: a JSON file for each memory and each saved state."""

import re
from collections.abc import Iterator
from pathlib import PurePosixPath

from hmr.importers.dates import when_in_utc
from hmr.importers.items import (
    Fields,
    Item,
    LeftOut,
    Options,
    Problem,
    as_keyword,
    as_object,
    as_text,
    attempt,
    present,
    required_text,
)
from hmr.importers.json_values import read_objects, valid_objects
from hmr.importers.sources import Source

# The title that was made up for a memory saved without one, like "Concept 05:43".
_DEFAULT_TITLE = re.compile(r"(\w+) \d\d:\d\d")
_KEPT_AS_METADATA = ("linked_memories", "boundary", "scope", "status", "evidence")


def recognises(record: Fields) -> bool:
    return bool({"semantic_summary", "temporal_weight", "active_goal"} & set(record))


def store_of(path: PurePosixPath) -> PurePosixPath | None:
    """The store's folder, if the path is one that only such a store has."""
    if path.suffix != ".json":
        return None
    if path.name == "schema_version.json":
        return path.parent
    if path.match("runtimes/rt_*.json"):
        return path.parents[1]
    return path.parents[2] if path.match("memories/*/mem_*.json") else None


def holds_records(inside: PurePosixPath) -> bool:
    return inside.parts[0] in ("memories", "runtimes") and inside.suffix == ".json"


def saved_at(source: Source) -> str:
    """File names are random, and the newest state must come in last."""
    for _, record in valid_objects(source):
        return as_text(record.get("updated_at" if "runtime_id" in record else "created_at"))
    return ""


def read(source: Source, options: Options) -> Iterator[Item]:
    if not source.size:
        yield Problem("", "is empty.")
    yield from read_objects(source, lambda place, record: attempt(place, _fields, record))


def _fields(record: Fields) -> Fields | LeftOut:
    return _state(record) if "runtime_id" in record and "content" not in record else _memory(record)


def _memory(record: Fields) -> Fields:
    kind, title, confidence = as_keyword(record.get("type")), as_text(record.get("title")), record.get("confidence")
    made_up = (found := _DEFAULT_TITLE.fullmatch(title)) and found[1].lower() == kind
    kept = {"hmr_id": record.get("id")} | {name: record.get(name) for name in _KEPT_AS_METADATA}
    return {
        "content": required_text(record.get("content"), "content"),
        "memory_type": kind,
        "title": None if made_up else title,
        "tags": record.get("tags"),
        "confidence": min(max(confidence, 0), 1) if isinstance(confidence, int | float) else confidence,
        "occurred_at": when_in_utc(record.get("created_at")),
        "source": as_text(record.get("source")) or "hmr",
        "archived": as_keyword(record.get("status")) in ("superseded", "deleted") or None,
        "metadata": as_object(record.get("metadata")) | present(kept),
    }


def _state(record: Fields) -> Fields | LeftOut:
    context = as_object(record.get("current_context"))
    context.pop("__sm2_states__", None)  # Its review schedule, which it never showed to callers.
    state = present({"goal": record.get("active_goal"), "plan": record.get("current_plan"), "context": context})
    if not state:
        return LeftOut("empty saved states")
    saved = when_in_utc(record.get("updated_at") or record.get("created_at"))
    return {"record": "state", **state, "runtime_id": record["runtime_id"], "saved_at": saved}
