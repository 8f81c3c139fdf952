"""Claude's export: its conversations, and the summaries and memory files that Claude keeps of them."""

from collections.abc import Iterator
from typing import Any

from hmr.importers.dates import when_in_utc
from hmr.importers.items import (
    Fields,
    Item,
    LeftOut,
    Notice,
    Options,
    Problem,
    Record,
    as_list,
    as_object,
    as_text,
    attempt,
)
from hmr.importers.json_values import read_objects
from hmr.importers.sources import Source
from hmr.importers.turns import ATTACHMENTS, BRANCHES, Conversation, Turn, branch_to, parts_of, speaker_of

_MEMORIES = {"conversations_memory", "project_memories", "memory_files"}
_BY_CLAUDE = {"speaker": "assistant", "source": "claude memory"}


def recognises(record: Fields) -> bool:
    return "chat_messages" in record or not _MEMORIES.isdisjoint(record)


def read(source: Source, options: Options | None = None) -> Iterator[Item]:
    accounts = set()

    def read_one(place: str, record: Fields) -> Iterator[Item]:
        accounts.add(as_text(as_object(record.get("account")).get("uuid")))
        return _read_record(place, record)

    yield from read_objects(source, read_one)
    if len(accounts - {""}) > 1:
        yield Notice("", "is a team's export. The prompts of all its accounts are read as yours.")


def _read_record(place: str, record: Fields) -> Iterator[Item]:
    if isinstance(messages := record.get("chat_messages"), list):
        conversation = Conversation("claude", record.get("uuid"), record.get("name"), record.get("created_at"))
        kept = _kept(messages, as_text(record.get("current_leaf_message_uuid")))
        yield from conversation.read(kept, _turn)
        if others := len(messages) - len(kept):
            yield BRANCHES._replace(times=others)
    elif not _MEMORIES.isdisjoint(record):
        for summary in [record.get("conversations_memory"), *as_object(record.get("project_memories")).values()]:
            if as_text(summary).strip():
                yield Record(place, {"content": summary, **_BY_CLAUDE})
        for number, file in enumerate(as_list(record.get("memory_files")), 1):
            yield from attempt(f"{place}, memory file {number}", _memory_file, as_object(file))
    else:
        yield Problem(place, "is a conversation without `chat_messages`.")


def _memory_file(file: Fields) -> Fields | LeftOut:
    """It stays whole, because only its path says whom or what its lines are about."""
    if not isinstance(content := file.get("content"), str):
        raise ValueError("has no text in `content`.")
    if not content.strip():
        return LeftOut("empty files")
    title = as_text(file.get("path")).strip("/").removesuffix(".md")
    return {"content": content, "title": title, "occurred_at": when_in_utc(file.get("updated_at")), **_BY_CLAUDE}


def _kept(messages: list[Any], leaf: str) -> list[Any]:
    """Older exports name no parents, and hold one branch only."""
    by_id = {as_text(as_object(message).get("uuid")): as_object(message) for message in messages}
    by_id.pop("", None)
    parents: dict[str, str] = {}
    for previous, id in zip(["", *by_id], by_id, strict=False):
        parents[id] = as_text(by_id[id].get("parent_message_uuid", previous))
    if not set(parents.values()) & set(by_id):
        return messages
    if leaf not in by_id:
        forks = set(parents.values())
        leaves = [id for id in reversed(by_id) if id not in forks] or list(by_id)
        leaf = max(leaves, key=lambda id: as_text(by_id[id].get("created_at")))
    branch = branch_to(leaf, parents)
    # Messages without an id are kept, so that they are imported or reported.
    return [by_id[id] for id in branch] + [each for each in messages if not as_text(as_object(each).get("uuid"))]


def _turn(message: Fields) -> Turn | LeftOut:
    if isinstance(speaker := speaker_of(message.get("sender")), LeftOut):
        return speaker
    # Where there are blocks, `text` is a flattened copy with the thinking and tool calls mixed in.
    parts = parts_of(message.get("content") or message.get("text", []))
    uploads = as_list(message.get("files")) or as_list(message.get("attachments"))
    return Turn(speaker, parts + [ATTACHMENTS] * len(uploads), message.get("created_at"))
