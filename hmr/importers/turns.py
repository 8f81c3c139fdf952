"""What the conversation formats share."""

import json
from collections.abc import Callable, Iterator, Mapping
from hashlib import sha256
from typing import Any, NamedTuple

from hmr.importers.dates import when_in_utc
from hmr.importers.items import Fields, Item, as_keyword, as_list, as_object, as_text, attempt, present

ROLES = {
    **dict.fromkeys(["user", "human", "me"], "user"),
    **dict.fromkeys(["assistant", "ai", "bot", "model", "gpt", "chatgpt"], "assistant"),
}
NON_SPEAKERS = {"system", "developer", "tool", "function"}


class Turn(NamedTuple):
    speaker: str
    text: str
    time: object


class Conversation:
    def __init__(self, source: str, id: object, title: object, started: object) -> None:
        self._source, self._title, self._time = source, as_text(title), started
        self._session = as_text(id) or sha256(json.dumps([title, started]).encode()).hexdigest()[:16]
        self.place = f"conversation {self._title or self._session!r}"

    def read(self, messages: list[Any], turn_of: Callable[[Fields], Turn | None]) -> Iterator[Item]:
        for number, message in enumerate(messages, 1):
            yield from attempt(f"{self.place}, message {number}", self._fields, message, turn_of)

    def _fields(self, message: object, turn_of: Callable[[Fields], Turn | None]) -> Fields | None:
        if not isinstance(message, dict):
            raise ValueError("is not a JSON object.")
        if not (turn := turn_of(message)) or not turn.text.strip():
            return None
        # A turn without a time of its own was said no earlier than the one before it.
        self._time = when_in_utc(turn.time or self._time or None)
        return {
            "content": turn.text,
            "speaker": turn.speaker,
            "session": self._session,
            "occurred_at": self._time,
            "source": self._source,
            "metadata": present({"conversation": self._title}),
        }


def speaker_of(role: object) -> str | None:
    """None for a tool or the system."""
    if (name := as_keyword(role)) in NON_SPEAKERS:
        return None
    if name not in ROLES:
        raise ValueError(f"has the role {name[:40]!r}, which is neither the user nor the assistant.")
    return ROLES[name]


def texts_of(content: object) -> list[str]:
    """The text blocks of a message, without its thinking, tool calls, tool results and images."""
    if isinstance(content, str):
        return [content]
    if not isinstance(content, list):
        raise ValueError("has no text or list of blocks in `content`.")
    blocks = map(as_object, as_list(content))
    return [as_text(block.get("text")) for block in blocks if as_keyword(block.get("type")) == "text"]


def joined(texts: list[str]) -> str:
    return "\n\n".join(text for text in texts if text.strip())


def branch_to(leaf: str, parents: Mapping[str, str]) -> list[str]:
    """The ids from the root to a leaf. Edited prompts and regenerated answers lie on other branches."""
    branch: dict[str, None] = {}
    while leaf in parents and leaf not in branch:
        branch[leaf] = None
        leaf = parents[leaf]
    return list(reversed(branch))
