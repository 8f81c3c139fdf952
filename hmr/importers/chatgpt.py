"""ChatGPT's export: each conversation is a tree of messages."""

import re
from collections.abc import Iterator

from hmr.importers.items import Fields, Item, LeftOut, Problem, as_keyword, as_list, as_object, as_text
from hmr.importers.turns import ATTACHMENTS, BRANCHES, THINKING, TOOLS, Conversation, Turn, branch_to, speaker_of

# The app draws these as links to search results, which the text alone cannot reach.
_CITATION = re.compile(" ?\ue200(?:file)?cite\ue202[^\ue200\ue201]*\ue201")


def recognises(record: Fields) -> bool:
    return isinstance(record.get("mapping"), dict) and "content" not in record


def read_record(place: str, record: Fields) -> Iterator[Item]:
    if not isinstance(mapping := record.get("mapping"), dict):
        yield Problem(place, "is a conversation without `mapping`.")
        return
    id = record.get("conversation_id") or record.get("id")
    conversation = Conversation("chatgpt", id, record.get("title"), record.get("create_time"))
    nodes = {key: as_object(node) for key, node in mapping.items()}
    listed = {as_text(child): key for key, node in nodes.items() for child in as_list(node.get("children"))}
    parents = {key: as_text(node.get("parent")) or listed.get(key, "") for key, node in nodes.items()}
    if (leaf := as_text(record.get("current_node"))) not in nodes:
        leaf = _newest_leaf(nodes, parents, list(listed))
    branch = branch_to(leaf, parents)
    if len(branch) < len(nodes) and (not branch or parents[branch[0]] or not nodes[branch[0]]):
        yield Problem(conversation.place, "a link between its messages is broken. Those before it were not read.")
    messages = [nodes[key]["message"] for key in branch if nodes[key].get("message") is not None]
    yield from conversation.read(messages, _turn)
    if others := sum(node.get("message") is not None for node in nodes.values()) - len(messages):
        yield BRANCHES._replace(times=others)


def _newest_leaf(nodes: dict[str, Fields], parents: dict[str, str], listed: list[str]) -> str:
    rank = {key: at for at, key in enumerate([*nodes, *listed])}

    def age(key: str) -> tuple[float, int]:
        time = as_object(nodes[key].get("message")).get("create_time")
        return time if isinstance(time, int | float) else 0, rank[key]

    return max(set(nodes) - set(parents.values()), key=age, default="")


def _turn(message: Fields) -> Turn | LeftOut:
    if isinstance(speaker := speaker_of(as_object(message.get("author")).get("role")), LeftOut):
        return speaker
    content = as_object(message.get("content"))
    if unsaid := _unsaid(message, as_keyword(content.get("content_type"))):
        return unsaid
    if not isinstance(parts := content.get("parts"), list):
        raise ValueError("has no `parts` in its content.")
    # Of the parts that are objects, only a voice transcript has text.
    texts = [part if isinstance(part, str) else as_text(as_object(part).get("text")) for part in parts]
    uploads = [ATTACHMENTS for part, text in zip(parts, texts, strict=True) if isinstance(part, dict) and not text]
    return Turn(speaker, [_CITATION.sub("", "\n".join(filter(None, texts))), *uploads], message.get("create_time"))


def _unsaid(message: Fields, kind: str) -> LeftOut | None:
    metadata = as_object(message.get("metadata"))
    if as_keyword(message.get("recipient")) not in ("all", ""):
        return TOOLS
    if message.get("channel") == "analysis" or kind in ("thoughts", "reasoning_recap"):
        return THINKING
    hidden = metadata.get("is_visually_hidden_from_conversation") or metadata.get("is_user_system_message")
    if hidden or message.get("weight") == 0 or kind.endswith("editable_context"):
        return LeftOut("hidden messages")
    return None if kind in ("text", "multimodal_text", "") else TOOLS
