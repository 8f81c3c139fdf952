"""Claude's export: its conversations, and the summaries that Claude keeps of them."""

from collections.abc import Iterator
from typing import Any

from hmr.importers.items import Fields, Item, Problem, Record, as_object, as_text
from hmr.importers.turns import Conversation, Turn, branch_to, joined, speaker_of, texts_of


def recognises(record: Fields) -> bool:
    return bool({"chat_messages", "conversations_memory", "project_memories"} & set(record))


def read_record(place: str, record: Fields) -> Iterator[Item]:
    if isinstance(messages := record.get("chat_messages"), list):
        conversation = Conversation("claude", record.get("uuid"), record.get("name"), record.get("created_at"))
        yield from conversation.read(_kept(messages, as_text(record.get("current_leaf_message_uuid"))), _turn)
    elif "conversations_memory" in record or "project_memories" in record:
        for summary in [record.get("conversations_memory"), *as_object(record.get("project_memories")).values()]:
            if as_text(summary).strip():
                yield Record(place, {"content": summary, "speaker": "assistant", "source": "claude memory"})
    else:
        yield Problem(place, "is a conversation without `chat_messages`.")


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


def _turn(message: Fields) -> Turn | None:
    if not (speaker := speaker_of(message.get("sender"))):
        return None
    # Where there are blocks, `text` is a flattened copy with the thinking and tool calls mixed in.
    return Turn(speaker, joined(texts_of(message.get("content") or message.get("text", []))), message.get("created_at"))
