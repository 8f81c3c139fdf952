"""What the conversation formats share."""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from hashlib import sha256
from typing import Any, NamedTuple

from hmr.importers.dates import when_in_utc
from hmr.importers.items import Fields, Item, LeftOut, Problem, Record, as_keyword, as_object, as_text, present
from hmr.text.private import with_private_words, without_echoes

ATTACHMENTS = LeftOut("images and attachments")
BOOKKEEPING = LeftOut("log entries that are not messages")
BRANCHES = LeftOut("messages that were rewound or replaced")
ECHOES = LeftOut("parts of answers that repeat private words")
EMPTY = LeftOut("empty messages")
INJECTED = LeftOut("texts that an agent's program added")
SUBAGENTS = LeftOut("subagents' messages")
SUMMARIES = LeftOut("summaries of earlier turns")
SYSTEM = LeftOut("system messages")
THINKING = LeftOut("blocks of thinking")
TOOLS = LeftOut("tool calls and their output")

ROLES = {
    **dict.fromkeys(["user", "human", "me"], "user"),
    **dict.fromkeys(["assistant", "ai", "bot", "model", "gpt", "chatgpt"], "assistant"),
}
NON_SPEAKERS = {"system": SYSTEM, "developer": SYSTEM, "tool": TOOLS, "function": TOOLS}

Part = str | LeftOut


class Turn(NamedTuple):
    speaker: str
    parts: list[Part]
    time: object

    @property
    def text(self) -> str:
        return joined(self.parts)


TurnOf = Callable[[Fields], Turn | LeftOut]


class Conversation:
    """Makes records of turns. A transcript sets `folder` and `details` as it learns them."""

    def __init__(self, source: str, id: object, title: object = None, started: object = None) -> None:
        self._source, self._title, self._time = source, as_text(title), started
        self.session = as_text(id) or sha256(json.dumps([title, started]).encode()).hexdigest()[:16]
        self.place = f"conversation {self._title or self.session!r}"
        self.folder = ""
        self.details: Fields = {}
        self._private_words: frozenset[str] = frozenset()

    def read(self, messages: Iterable[Any], turn_of: TurnOf) -> Iterator[Item]:
        for number, message in enumerate(messages, 1):
            yield from self.read_one(f"{self.place}, message {number}", message, turn_of)

    def read_one(self, place: str, message: object, turn_of: TurnOf) -> Iterator[Item]:
        """`turn_of` raises ValueError for a bad message."""
        items: list[Item]
        try:
            if not isinstance(message, dict):
                raise ValueError("is not a JSON object.")
            turn = turn_of(message)
            items = [turn] if isinstance(turn, LeftOut) else self._items(place, turn)
        except ValueError as error:
            items = [Problem(place, str(error))]
        yield from items

    def _items(self, place: str, turn: Turn) -> list[Item]:
        left_out: list[Item] = [part for part in turn.parts if isinstance(part, LeftOut)]
        text = turn.text
        if turn.speaker == "user":
            self._private_words = with_private_words(self._private_words, text)
        elif (kept := without_echoes(self._private_words, text)) != text:
            text, left_out = kept.strip(), [*left_out, ECHOES]
        if not text:
            return left_out or [EMPTY]
        # A turn without a time of its own was said no earlier than the one before it.
        self._time = when_in_utc(turn.time or self._time or None)
        title = without_echoes(self._private_words, self._title)  # A model wrote it, from the first prompt.
        details = {"conversation": title, "folder": re.split(r"[\\/]", self.folder)[-1], **self.details}
        fields = {
            "content": text,
            "speaker": turn.speaker,
            "session": self.session,
            "occurred_at": self._time,
            "source": self._source,
            "metadata": present(details),
        }
        return [*left_out, Record(place, present(fields), self.folder or None)]


class Injections:
    """What a program sends in the user's name: `inside` a message, or as a whole one that starts like `whole`."""

    def __init__(self, *, inside: str, whole: str) -> None:
        self._inside, self._whole = re.compile(inside, re.DOTALL), re.compile(rf"\s*(?:{whole})", re.DOTALL)

    def removed_from(self, parts: Iterable[Part]) -> list[Part]:
        return [piece for part in parts for piece in (self._split(part) if isinstance(part, str) else [part])]

    def _split(self, text: str) -> list[Part]:
        typed, count = self._inside.subn("", text)
        if self._whole.match(typed):
            return [INJECTED]
        return [typed.strip(), INJECTED._replace(times=count)] if count else [text]


def tagged(names: str) -> str:
    """A pattern for an element with one of these names. A tag that is merely mentioned has no end, and stays."""
    return rf"<(?P<tag>{names})(?: [^<>]*+)?>(?:(?!</?(?P=tag)[ >]).)*+</(?P=tag)>"


def speaker_of(role: object) -> str | LeftOut:
    if (name := as_keyword(role)) in NON_SPEAKERS:
        return NON_SPEAKERS[name]
    if name not in ROLES:
        raise ValueError(f"has the role {name[:40]!r}, which is neither the user nor the assistant.")
    return ROLES[name]


def speaker_in(turn_of: TurnOf, message: Fields) -> str | None:
    """Who says something in a message. For a first pass, which leaves bad messages to the second."""
    try:
        turn = turn_of(message)
    except ValueError:
        return None
    return turn.speaker if isinstance(turn, Turn) and turn.text else None


def parts_of(content: object) -> list[Part]:
    """The text of each of a message's blocks, or why it has none."""
    if isinstance(content, str):
        return [content]
    if not isinstance(content, list):
        raise ValueError("has no text or list of blocks in `content`.")
    return [part_of(as_object(block)) for block in content]


def part_of(block: Fields) -> Part:
    if (kind := as_keyword(block.get("type"))) in ("text", "input_text", "output_text"):
        return as_text(block.get("text"))
    if "thinking" in kind or kind == "reasoning":
        return THINKING
    if kind == "injected_prompt_block":
        return INJECTED
    return TOOLS if "tool" in kind or "_call" in kind else ATTACHMENTS


def joined(parts: Iterable[Part]) -> str:
    return "\n\n".join(part for part in parts if isinstance(part, str) and part.strip())


def branch_to(leaf: str, parents: Mapping[str, str]) -> list[str]:
    """The ids from the root to a leaf. Edited prompts and regenerated answers lie on other branches."""
    branch: dict[str, None] = {}
    while leaf in parents and leaf not in branch:
        branch[leaf] = None
        leaf = parents[leaf]
    return list(reversed(branch))
