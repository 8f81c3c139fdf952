"""Codex's rollout files: a log of all that the model was sent, and of what it answered."""

from collections.abc import Iterator
from itertools import count

from hmr.importers import turns
from hmr.importers.items import Fields, Item, LeftOut, Options, as_keyword, as_list, as_object, as_text
from hmr.importers.json_values import read_objects, valid_objects
from hmr.importers.sources import Source
from hmr.importers.turns import Conversation, Injections, Part, Turn, parts_of, speaker_in, speaker_of

_INJECTIONS = Injections(
    # The editor's extension lists open tabs and files ahead of the prompt.
    inside=r"\A\s*# (?:Context from my IDE setup|Files mentioned by the user):.*?\n## My request(?: for Codex)?:",
    # Each of Codex's many additions is a block of its own, wholly inside a tag like `environment_context`.
    whole=r"<(?P<tag>[a-z]+(?:_[a-z]+)+|skill)[ >].*</(?P=tag)>\s*\Z|</?image\b[^<>]*>\Z|# AGENTS\.md instructions"
    r"|Warning: (?:apply_patch was requested via|The maximum number of unified exec|Your account was flagged)"
    r"|Another language model started to solve this problem",
)


def recognises(event: Fields) -> bool:
    if isinstance(event.get("payload"), dict):
        return event.get("type") in ("session_meta", "response_item", "turn_context")
    return _is_early_header(event)


def read(source: Source, options: Options) -> Iterator[Item]:
    return read_objects(source, _Rollout(source).read)


class _Rollout:
    """A first pass finds the header, and which entries were rolled back."""

    def __init__(self, source: Source) -> None:
        header: Fields = {}
        prompts: list[int] = []
        self._rolled_back: list[range] = []
        for number, (_, event) in enumerate(valid_objects(source)):
            payload = _payload(event)
            # A fork repeats its parent's header after its own.
            if not header and (event.get("type") == "session_meta" or _is_early_header(event)):
                header = payload
            elif speaker_in(_turn, event) == "user":
                prompts.append(number)
            elif payload.get("type") == "thread_rolled_back" and isinstance(undone := payload.get("num_turns"), int):
                kept = max(len(prompts) - undone, 0)
                self._rolled_back.append(range(min(prompts[kept:], default=number), number))
                del prompts[kept:]
        self._numbers = count()
        self._is_subagent = "subagent" in as_object(header.get("source"))
        self._conversation = Conversation("codex", header.get("id") or source.path.stem, None, header.get("timestamp"))
        self._conversation.folder = as_text(header.get("cwd"))
        self._conversation.details = {"branch": as_text(as_object(header.get("git")).get("branch"))}

    def read(self, place: str, event: Fields) -> Iterator[Item]:
        number, payload = next(self._numbers), _payload(event)
        if event.get("type") == "turn_context":
            self._conversation.folder = as_text(payload.get("cwd")) or self._conversation.folder
        if "role" in payload and self._is_subagent:
            yield turns.SUBAGENTS
        elif "role" in payload and any(number in span for span in self._rolled_back):
            yield turns.BRANCHES
        else:
            yield from self._conversation.read_one(place, event, _turn)


def _is_early_header(event: Fields) -> bool:
    return {"id", "timestamp", "instructions"} <= set(event) <= {"id", "timestamp", "instructions", "git"}


def _payload(event: Fields) -> Fields:
    """The first versions wrote each item bare."""
    return as_object(event.get("payload", event))


def _turn(event: Fields) -> Turn | LeftOut:
    item = _payload(event)
    if "payload" in event and event.get("type") != "response_item":
        # An `event_msg` repeats an item for the screen.
        return turns.SUMMARIES if event.get("type") == "compacted" else turns.BOOKKEEPING
    if (kind := as_keyword(item.get("type"))) != "message":
        return turns.THINKING if kind == "reasoning" else turns.TOOLS if "_call" in kind else turns.BOOKKEEPING
    if isinstance(speaker := speaker_of(item.get("role")), LeftOut):
        return speaker
    parts = parts_of(item.get("content"))
    return Turn(speaker, _typed(parts, item) if speaker == "user" else parts, event.get("timestamp"))


def _typed(parts: list[Part], item: Fields) -> list[Part]:
    """Newer versions say where each block came from."""
    blocks = as_list(as_object(item.get("internal_chat_message_metadata_passthrough")).get("content_item_metadata"))
    origins = [as_keyword(as_object(as_object(block).get("provenance")).get("type")) for block in blocks]
    if len(origins) == len(parts):
        parts = [
            part if by in ("user", "unknown", "") else turns.INJECTED for part, by in zip(parts, origins, strict=True)
        ]
    return _INJECTIONS.removed_from(parts)
