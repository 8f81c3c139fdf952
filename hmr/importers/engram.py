"""What `engram export` writes: sessions, the observations that agents saved, the user's prompts, and relations."""

from collections.abc import Iterator

from hmr.importers.dates import when_in_utc
from hmr.importers.field_values import MEMORY_TYPES
from hmr.importers.items import (
    Fields,
    Item,
    LeftOut,
    Options,
    Record,
    as_keyword,
    as_text,
    attempt,
    present,
    required_text,
)
from hmr.importers.json_values import has_keys, read_objects, valid_objects
from hmr.importers.sources import Source

_LISTS = {"sessions", "observations", "prompts", "relations"}


def recognises(head: str) -> bool:
    lists = ("sessions", "directory", "started_at"), ("observations", "session_id", "scope")
    return has_keys(head, "exported_at") and any(has_keys(head, *names) for names in lists)


def read(source: Source, options: Options) -> Iterator[Item]:
    return read_objects(source, _Export(source).read, _LISTS)


class _Export:
    """A first pass finds each session's folder, and the observations that later ones replaced."""

    def __init__(self, source: Source) -> None:
        self._folders: dict[str, str] = {}
        self._superseded: set[str] = set()
        for _, record in valid_objects(source, _LISTS):
            if "directory" in record:
                self._folders[as_text(record.get("id"))] = as_text(record["directory"])
            elif _supersedes(record):
                self._superseded.add(as_text(record.get("target_id")))
        self._superseded.discard("")

    def read(self, place: str, record: Fields) -> Iterator[Item]:
        folder = None if _is_general(record) else self._folders.get(as_text(record.get("session_id"))) or None
        for item in attempt(place, self._fields, record):
            yield item._replace(folder=folder) if isinstance(item, Record) else item

    def _fields(self, record: Fields) -> Fields | LeftOut:
        if "content" not in record and {"started_at", "relation", "exported_at"} & set(record):
            return LeftOut("records of sessions and relations")
        shared = {
            "content": required_text(record.get("content"), "content"),
            "source": "engram",
            "project": None if _is_general(record) else as_text(record.get("project")),
            "occurred_at": (created := when_in_utc(record.get("created_at"))),
        }
        if "title" not in record and "type" not in record:
            return shared | {"speaker": "user", "session": as_text(record.get("session_id"))}
        kind, updated = as_keyword(record.get("type")), when_in_utc(record.get("updated_at"))
        # A revision replaces the text, so the text that is here holds only from then.
        revised = created and updated and updated > created and record.get("revision_count") != 1
        return shared | {
            "title": as_text(record.get("title")),
            "memory_type": kind if kind in MEMORY_TYPES else None,
            "tags": [kind] if kind and kind not in MEMORY_TYPES else [],
            "valid_from": updated if revised else None,
            "pinned": record.get("pinned") is True or None,
            "archived": bool(record.get("deleted_at")) or as_text(record.get("sync_id")) in self._superseded or None,
            "metadata": present(
                {"engram_id": record.get("sync_id") or record.get("id"), "topic_key": record.get("topic_key")}
            ),
        }


def _supersedes(relation: Fields) -> bool:
    """A verdict can itself be superseded."""
    verdict = relation.get("relation"), relation.get("judgment_status")
    return verdict == ("supersedes", "judged") and not relation.get("superseded_at")


def _is_general(record: Fields) -> bool:
    return as_keyword(record.get("scope")) in ("personal", "global")
