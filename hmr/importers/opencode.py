"""OpenCode's database: sessions, their messages, and each message's parts. It also holds credentials, never read."""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import partial

from hmr.importers import databases, turns
from hmr.importers.databases import Database
from hmr.importers.items import Fields, Item, LeftOut, Options, as_keyword, as_text
from hmr.importers.json_values import object_in
from hmr.importers.sources import Source
from hmr.importers.turns import Conversation, Part, Turn, part_of, speaker_of

TABLES = {"session", "message", "part"}

_UNSAID = {
    **dict.fromkeys(["step-start", "step-finish", "snapshot", "patch", "retry", "agent"], turns.BOOKKEEPING),
    "compaction": turns.SUMMARIES,
    "subtask": turns.SUBAGENTS,
}
_QUOTED = re.compile(r'"((?:\\"|[^"])*+)"')


def read(source: Source, options: Options) -> Iterator[Item]:
    with databases.opened(source) as database:
        for session in database.rows("SELECT * FROM session ORDER BY time_created, id"):
            conversation = Conversation("opencode", as_text(session["id"]), as_text(session.get("title")))
            conversation.folder = as_text(session.get("directory"))
            messages = database.rows(
                "SELECT id, time_created, data FROM message WHERE session_id = ? ORDER BY time_created, id",
                session["id"],
            )
            yield from conversation.read(messages, partial(_turn, database, session))
        if unread := database.count("session_message"):
            yield LeftOut("entries in OpenCode's `session_message` table", unread)


def _turn(database: Database, session: Fields, row: Fields) -> Turn | LeftOut:
    if session.get("parent_id"):
        return turns.SUBAGENTS
    if _was_undone(as_text(row["id"]), session):
        return turns.BRANCHES
    message = object_in(row["data"])
    if isinstance(speaker := speaker_of(message.get("role")), LeftOut):
        return speaker
    if message.get("summary") is True:  # On a user's message, it is an object that lists changed files.
        return turns.SUMMARIES
    rows = database.rows("SELECT data FROM part WHERE message_id = ? ORDER BY id", row["id"])
    parts = [_part(object_in(each["data"])) for each in rows]
    # `opencode run` puts quotes around its argument. Only its sessions have a rule against entering plan mode.
    if speaker == "user" and "plan_enter" in as_text(session.get("permission")):
        parts = [_unquoted(part) if isinstance(part, str) else part for part in parts]
    return Turn(speaker, parts, row["time_created"])


def _was_undone(id: str, session: Fields) -> bool:
    """Undone messages are only deleted at the next prompt. Ids sort by time."""
    with suppress(ValueError):
        return "" < as_text(object_in(session.get("revert")).get("messageID")) <= id
    return False


def _part(part: Fields) -> Part:
    if part.get("synthetic") or part.get("ignored"):
        return turns.INJECTED
    return _UNSAID.get(as_keyword(part.get("type"))) or part_of(part)


def _unquoted(text: str) -> str:
    return found[1].replace('\\"', '"') if (found := _QUOTED.fullmatch(text)) else text
