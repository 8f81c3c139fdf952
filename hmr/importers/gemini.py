"""Gemini CLI's sessions: a log in which a message is written again whenever it changes, or one JSON object."""

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import count

from hmr.importers import turns
from hmr.importers.items import Fields, Item, LeftOut, Options, as_keyword, as_list, as_object, as_text
from hmr.importers.json_values import has_keys, read_objects, valid_objects
from hmr.importers.sources import Source
from hmr.importers.turns import Conversation, Injections, Part, Turn, joined, tagged

_INJECTIONS = Injections(
    inside=tagged("hook_context|session_context|state_snapshot") + r"|--- Content from referenced files ---.*",
    whole=r"(?:System: )?Please continue\.\Z|/[\w:-]+(?:\s|\Z)|I ran the following shell command:|<scratchpad>"
    r"|Here is (?:a summary of changes in )?the user's editor context|This is the Gemini CLI\. We are setting up",
)
_ANSWER_TO_A_SUMMARY = "Got it. Thanks for the additional context!"
_WORKSPACE = re.compile(r"<session_context>.*?Workspace Directories:\W*?\n *- ([^\n]+)", re.DOTALL)


def recognises(head: str) -> bool:
    return has_keys(head, "sessionId", "projectHash", "startTime")


def read(source: Source, options: Options) -> Iterator[Item]:
    return read_objects(source, _Session(source).read, frozenset())


class _Session:
    """A first pass finds the last version of each message. What compression removed was still said, so it stays."""

    def __init__(self, source: Source) -> None:
        header: Fields = {}
        latest: dict[str, int] = {}
        self._rewound: set[int] = set()
        folder, numbers = _project_root(source), count()
        for _, entry in valid_objects(source, frozenset()):
            if "projectHash" in entry or "$set" in entry:
                header |= as_object(entry.get("$set", entry)) | {"messages": None}
            if (target := as_text(entry.get("$rewindTo"))) in latest:
                while target in latest:
                    self._rewound.add(latest.popitem()[1])
            for message in map(as_object, _messages(entry)):
                number = next(numbers)
                # A snapshot of the history repeats messages that are already in the log.
                if (id := as_text(message.get("id")) or f"#{number}") not in latest or "$set" not in entry:
                    latest[id] = number
                folder = folder or _workspace(message)
        self._kept, self._numbers = set(latest.values()), count()
        self._is_subagent = header.get("kind") == "subagent"
        self._conversation = Conversation(
            "gemini-cli", header.get("sessionId"), header.get("summary"), header.get("startTime")
        )
        self._conversation.folder = folder

    def read(self, place: str, entry: Fields) -> Iterator[Item]:
        if not (messages := _messages(entry)):
            yield turns.BOOKKEEPING
        for at, message in enumerate(messages, 1):
            if (number := next(self._numbers)) not in self._kept:
                yield turns.BRANCHES if number in self._rewound else turns.BOOKKEEPING
            elif self._is_subagent:
                yield turns.SUBAGENTS
            else:
                inside = place if message is entry else f"{place}, message {at}"
                yield from self._conversation.read_one(inside, message, _turn)


def _messages(entry: Fields) -> list[object]:
    return [entry] if "type" in entry else as_list(as_object(entry.get("$set", entry)).get("messages"))


def _project_root(source: Source) -> str:
    """A session only holds a hash of its folder. The path is in a file beside `chats`."""
    if source.file and source.file.parent.name == "chats":
        with suppress(OSError, UnicodeError), (source.file.parents[1] / ".project_root").open(encoding="utf-8") as file:
            return file.readline(4096).strip()
    return ""


def _workspace(message: Fields) -> str:
    found = _WORKSPACE.match(joined(map(_part, as_list(message.get("content"))[:1])))
    return found[1].strip() if found else ""


def _turn(message: Fields) -> Turn | LeftOut:
    if (kind := as_keyword(message.get("type"))) not in ("user", "gemini"):
        return turns.SYSTEM
    # `displayContent` is what was typed, before files and commands were expanded.
    content = message.get("displayContent") or message.get("content")
    if not isinstance(content, str | list | dict):
        raise ValueError("has no text or list of parts in `content`.")
    parts = [*map(_part, content if isinstance(content, list) else [content])]
    text = "".join(part for part in parts if isinstance(part, str))
    others = [part for part in parts if not isinstance(part, str)]
    if kind == "user" and turns.TOOLS in others:
        return turns.TOOLS  # Text beside a tool's result is more of that result.
    if kind == "user":
        return Turn("user", _INJECTIONS.removed_from([text, *others]), message.get("timestamp"))
    if text == _ANSWER_TO_A_SUMMARY:
        return turns.INJECTED
    unsaid = [turns.THINKING for _ in as_list(message.get("thoughts"))]
    unsaid += [turns.TOOLS for _ in as_list(message.get("toolCalls"))]
    return Turn("assistant", [text, *(unsaid or others)], message.get("timestamp"))


def _part(part: object) -> Part:
    if isinstance(part, str):
        return part
    fields = as_object(part)
    if "text" in fields:
        return turns.THINKING if fields.get("thought") else as_text(fields["text"])
    return turns.TOOLS if {"functionCall", "functionResponse"} & set(fields) else turns.ATTACHMENTS
