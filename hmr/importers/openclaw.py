"""OpenClaw's transcripts: a tree of events for each session, in an agent's database or, earlier, in a file."""

from collections.abc import Iterable, Iterator
from functools import partial

from hmr.importers import databases, turns
from hmr.importers.databases import Database
from hmr.importers.decoding import MAX_LINE
from hmr.importers.items import Fields, Item, LeftOut, Options, Problem, as_keyword, as_object, as_text
from hmr.importers.json_values import object_in, read_objects, valid_objects
from hmr.importers.sources import TOO_LONG, Source
from hmr.importers.turns import Conversation, Injections, Turn, branch_to, joined, parts_of, speaker_of

TABLES = {"transcript_events", "session_windows"}

# As the user's, other people's words would change what is known about the user.
_OTHERS = LeftOut("messages in group chats or from other people")
_UNPROMPTED = LeftOut("messages of scheduled and automatic runs")
_BY_SESSION_KEY = {
    "group": _OTHERS,
    "channel": _OTHERS,
    "subagent": turns.SUBAGENTS,
    "cron": _UNPROMPTED,
    "hook": _UNPROMPTED,
}
_BY_TYPE = {"compaction": turns.SUMMARIES, "branch_summary": turns.SUMMARIES, "custom_message": turns.INJECTED}
_CONTEXT_HEADER = r"(?<![^\n])[^\n]{0,200}(?:⟦openclaw:ctx⟧|\(untrusted[^\n]{0,60}\):)\n"
_INJECTIONS = Injections(
    inside=r"<<<BEGIN_OPENCLAW_INTERNAL_CONTEXT>>>.*?(?:<<<END_OPENCLAW_INTERNAL_CONTEXT>>>|\Z)"
    r"|(?:Context:\n)?<active_memory_plugin>.*?(?:</active_memory_plugin>|\Z)"
    rf"|{_CONTEXT_HEADER}(?:```json\n.*?(?:\n```|\Z)|.*?(?:\n\n|\Z))"
    r"|(?<![^\n])(?:System: \[[^\n]*|\[message_id: [^\n]*|\[[A-Z][a-z]{2} \d{4}-\d\d-\d\d \d\d:\d\d[^\]\n]{0,40}\] *)",
    whole=r"\[OpenClaw [a-z ]+\]|\[cron:|OpenClaw runtime |Read HEARTBEAT\.md|Pre-compaction memory flush"
    r"|A new session was started via /new|Before accepting the previous final answer",
)
_SILENCE = ("HEARTBEAT_OK", "NO_REPLY")
_GROUP_CHAT = '"is_group_chat": true'


def recognises(event: Fields) -> bool:
    return event.get("type") == "session" and {"id", "timestamp", "cwd"} <= set(event)


def read_file(source: Source, options: Options) -> Iterator[Item]:
    return read_objects(source, _Session(source.path.stem, (event for _, event in valid_objects(source))).read)


def read_database(source: Source, options: Options) -> Iterator[Item]:
    with databases.opened(source) as database:
        for window in database.rows("SELECT session_id, session_key FROM session_windows ORDER BY created_at"):
            events = partial(_events, database, as_text(window["session_id"]))
            valid = (event for _, event in events() if isinstance(event, dict))
            session = _Session(as_text(window["session_id"]), valid, as_text(window["session_key"]))
            for place, event in events():
                yield from session.read(place, event) if isinstance(event, dict) else [Problem(place, event)]
        if archived := sum(map(database.count, ["session_transcript_archives", "session_transcript_cold_archives"])):
            yield LeftOut("sessions that OpenClaw has archived", archived)


def _events(database: Database, session: str) -> Iterator[tuple[str, Fields | str]]:
    """Each event with its place, or what is wrong with it."""
    for row in database.rows("SELECT * FROM transcript_events WHERE session_id = ? ORDER BY seq", session):
        event: Fields | str
        try:
            event = object_in(row.get("event_json") or _unpacked(row.get("event_zstd")))
        except ValueError as error:
            event = str(error)
        yield f"session {session}, event {row.get('seq')}", event


def _unpacked(cell: object) -> str | None:
    """OpenClaw compresses an event of a few KiB or more."""
    import zstandard

    if not isinstance(cell, bytes):
        return None
    try:
        with zstandard.ZstdDecompressor().stream_reader(cell) as stream:
            content = stream.read(MAX_LINE + 1)
    except zstandard.ZstdError:
        raise ValueError("is compressed, and damaged.") from None
    if len(content) > MAX_LINE:
        raise ValueError(TOO_LONG)
    return content.decode(errors="replace")


class _Session:
    """A first pass finds the branch that was kept."""

    def __init__(self, name: str, events: Iterable[Fields], key: str = "") -> None:
        header: Fields = {}
        parents: dict[str, str] = {}
        previous = ""
        for event in events:
            if event.get("type") == "session":
                header = header or event
            elif id := as_text(event.get("id")):
                parent = as_text(event.get("targetId" if event.get("type") == "leaf" else "parentId"))
                # A missing link must not cut off all that came before it.
                parents[id], previous = parent if parent in parents else previous, id
        self._abandoned = set(parents).difference(branch_to(previous, parents))
        self._unwanted = next((_BY_SESSION_KEY[part] for part in key.split(":")[2:] if part in _BY_SESSION_KEY), None)
        self._conversation = Conversation("openclaw", header.get("id") or name, None, header.get("timestamp"))
        self._conversation.folder = as_text(header.get("cwd"))

    def read(self, place: str, event: Fields) -> Iterator[Item]:
        return self._conversation.read_one(place, event, self._turn)

    def _turn(self, event: Fields) -> Turn | LeftOut:
        if (kind := as_keyword(event.get("type"))) != "message":
            return _BY_TYPE.get(kind, turns.BOOKKEEPING)
        if self._unwanted or as_text(event.get("id")) in self._abandoned:
            return self._unwanted or turns.BRANCHES
        message = as_object(event.get("message"))
        if message.get("role") in ("toolResult", "bashExecution"):
            return turns.TOOLS
        if message.get("role") == "custom" or _is_automatic(message):
            return turns.INJECTED
        if isinstance(speaker := speaker_of(message.get("role")), LeftOut):
            return speaker
        parts = parts_of(message.get("content"))
        if speaker == "assistant":
            return _UNPROMPTED if joined(parts).strip() in _SILENCE else Turn(speaker, parts, event.get("timestamp"))
        if as_object(message.get("__openclaw")).get("senderIsOwner") is False or _GROUP_CHAT in joined(parts):
            return _OTHERS
        return Turn(speaker, _INJECTIONS.removed_from(parts), event.get("timestamp"))


def _is_automatic(message: Fields) -> bool:
    origin = as_object(message.get("provenance")).get("kind", "external_user")
    return origin != "external_user" or message.get("model") in ("delivery-mirror", "gateway-injected")
