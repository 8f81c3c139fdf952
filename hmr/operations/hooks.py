"""What the hooks tell an agent, and what they keep: at a conversation's start, at a prompt and at a turn's end."""

import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime

from hmr.errors import DiskFull, HMRError, IndexMismatch, Unavailable
from hmr.index.search_index import SearchIndex
from hmr.inputs import Context, Filters, HookEvent, Ingest, Recall
from hmr.operations import save
from hmr.operations.pipeline import Pipeline, draft_of
from hmr.operations.recall import Searcher
from hmr.records import Briefing
from hmr.search import kinds
from hmr.search.briefing import LINE_CHARS, Brief, memory_line
from hmr.search.selection import select
from hmr.store import memories, states
from hmr.store.memories import CAPTURED, DICTATED, MemoryRow
from hmr.text.dictation import SAYS, dictated
from hmr.text.frames import defused, framed
from hmr.text.masking import Masker
from hmr.text.names import opening
from hmr.text.private import public, with_private_words, without_echoes
from hmr.text.words import terms
from hmr.times import DAY, to_datetime, to_moment
from hmr.transaction import Reader

BRIEFING_CHARS = 5_900
# Codex keeps 10,000 bytes of a hook's text, frame included.
BRIEFING_BYTES = 9_400
MEMORY_CHARS = 2_400
MOST_MEMORIES = 4
# Shorter prompts, like "yes" or "go on", refer to the conversation, so recall would find nothing useful.
SHORTEST_PROMPT_BYTES = 9
PROMPT_END_CHARS = 1_000
CAPTURED_CHARS = 20_000
SUBSTANTIAL_TOOL_CALLS = 6
MOST_SESSIONS = 200
MOST_GIVEN = 1_000

# A recall that names a time counts towards no promotion, and this time leaves nothing out.
_EVERYTHING_KNOWN = datetime(9000, 1, 1, tzinfo=UTC)
_SCOPE = "The project here is {}. Save what is true only of it with about_this_project."
_ASK_TO_SAVE = (
    "HMR: nothing from this work has been saved. Use memory_save for each decision, convention or trap that the next "
    "conversation should know, and memory_save_state if the task is unfinished. If there is nothing to keep, just stop."
)


@dataclass
class Session:
    """What is known of one conversation. It lives in memory only."""

    checked_at: int
    """When it was last looked whether anything had been saved."""
    given: dict[int | str, int] = field(default_factory=dict)
    """When the agent was given each memory, by key, or each question, by id."""
    saved_calls: int = 0
    """The tool calls that came before a save which the transcript doesn't show."""
    asked_to_save: bool = False
    private_words: frozenset[str] = frozenset()

    def give(self, what: int | str, now: int) -> None:
        self.given[what] = now
        if len(self.given) > MOST_GIVEN:
            self.given.pop(next(iter(self.given)))


class Hooks:
    def __init__(
        self,
        reader: Reader,
        index: SearchIndex,
        searcher: Searcher,
        pipeline: Pipeline,
        brief: Callable[[Context], Brief],
    ) -> None:
        self._reader, self._index, self._searcher, self._pipeline, self._brief = (
            reader,
            index,
            searcher,
            pipeline,
            brief,
        )
        self._sessions: dict[str, Session] = {}
        self._lock = threading.Lock()

    def answer(self, event: HookEvent) -> Briefing:
        session = self._session(event.session_id)
        if event.event == "compacted" or (event.event == "start" and not event.resumed):
            session.given.clear()
        steps = {"start": self._start, "prompt": self._prompt, "turn_end": self._turn_end}
        text, rows = steps[event.event](event, session) if event.event in steps else Brief("", [])
        return Briefing(text=text, memory_ids=[row.id for row in rows], warnings=event.notices())

    def rehearse(self, project: str | None, prompt: str | None) -> Brief:
        """What a new conversation would be told at its start, or at this prompt. Nothing is saved or noted."""
        session = Session(self._reader.clock.now())
        if prompt is None:
            return self._start(HookEvent(event="start", project=project), session)
        lines, rows = self._bearing_on(prompt, project, session, known_at=_EVERYTHING_KNOWN)
        return Brief(framed(lines), rows)

    def _session(self, session_id: str) -> Session:
        with self._lock:
            session = self._sessions.pop(session_id, None) or Session(self._reader.clock.now())
            if session_id:
                self._sessions[session_id] = session
            if len(self._sessions) > MOST_SESSIONS:
                self._sessions.pop(next(iter(self._sessions)))
            return session

    def _start(self, event: HookEvent, session: Session) -> Brief:
        room = BRIEFING_CHARS
        text, rows = self._brief(Context(project=event.project, max_chars=room))
        while (size := len(text.encode())) > BRIEFING_BYTES:
            room = min(room, len(text)) * BRIEFING_BYTES // size
            text, rows = self._brief(Context(project=event.project, max_chars=room))
        # A prompt may still need the rest of one that was cut.
        self._not_yet_given([row for row in rows if len(row.content) <= LINE_CHARS], session)
        scope = [_SCOPE.format(repr(opening(event.project, 40)))] if event.project else []
        return Brief(framed(text, *scope), rows)

    def _prompt(self, event: HookEvent, session: Session) -> Brief:
        prompt = public(event.text).strip()
        session.private_words = with_private_words(session.private_words, event.text)
        told = [self._remember(text, event, session) for text in dictated(prompt)]
        lines, rows = Brief("", [])
        with suppress(IndexMismatch):  # `/health` and the tools report it.
            lines, rows = self._bearing_on(prompt, event.project, session)
        self._capture(prompt, "user", event)
        return Brief("\n".join(filter(None, [*told, framed(lines)])), rows)

    def _bearing_on(
        self, prompt: str, project: str | None, session: Session, known_at: datetime | None = None
    ) -> Brief:
        if len(prompt.encode()) < SHORTEST_PROMPT_BYTES:
            return Brief("", [])
        if len(prompt) > 2 * PROMPT_END_CHARS:
            prompt = f"{prompt[:PROMPT_END_CHARS]} {prompt[-PROMPT_END_CHARS:]}"
        request = Recall(
            query=prompt,
            project=project,
            top_k=MOST_MEMORIES,
            max_chars=MEMORY_CHARS,
            without_tag=CAPTURED,
            known_at=known_at,
        )
        found = self._searcher.find(request, "prompt")
        rows = self._not_yet_given([found.rows[hit.id] for hit in found.reply.memories], session)
        hits = {hit.id: dict(hit) for hit in found.reply.memories}
        lines = [memory_line(row, hits[row.id], project) for row in rows]
        for question in found.reply.questions_to_consider:
            if question.id not in session.given:
                session.give(question.id, 0)
                lines.append(f"Open question {question.id}: {question.text}")
        return Brief("\n".join(f"- {line}" for line in lines), rows)

    def _not_yet_given(self, rows: list[MemoryRow], session: Session) -> list[MemoryRow]:
        """Notes them as given. A restatement is no news, and an edit is."""
        with self._reader.view() as timeline:
            firsts = [timeline.wordings(row.key)[0] for row in rows]
            news = [
                row
                for row, first in zip(rows, firsts, strict=True)
                if first not in session.given or row.known_from > max(row.recorded_at, session.given[first])
            ]
            for first in firsts:
                session.give(first, timeline.as_of)
        return news

    def _remember(self, text: str, event: HookEvent, session: Session) -> str:
        """Returns what to tell the agent."""
        request = _placed(Ingest(content=text, source=DICTATED), event.project)
        try:
            saved = save.save(self._pipeline, request)
        except HMRError as error:
            return f"HMR could not save what the user asked it to remember. Tell them: {error}"
        with self._reader.view() as timeline:
            if row := memories.with_id(timeline.db, saved.id):
                session.give(row.key, timeline.as_of)
        scope = f"the project {opening(saved.project, 40)!r}" if saved.project else "all projects"
        told = f"HMR has saved this as {saved.id}, for {scope}, so don't save it again: {opening(saved.content, 200)}"
        return defused(" ".join([told, *saved.warnings]))

    def _turn_end(self, event: HookEvent, session: Session) -> Brief:
        self._capture(without_echoes(session.private_words, public(event.text)).strip(), "assistant", event)
        if session.asked_to_save or not event.session_id:
            return Brief("", [])
        if self._was_anything_saved(event.project, session) or event.tool_calls < session.saved_calls:
            session.saved_calls = event.tool_calls
        session.asked_to_save = event.tool_calls - session.saved_calls >= SUBSTANTIAL_TOOL_CALLS
        return Brief(_ASK_TO_SAVE * session.asked_to_save, [])

    def _was_anything_saved(self, project: str | None, session: Session) -> bool:
        """Since the last look, and other than by a hook. The agent may have used HTTP or a command."""
        with self._reader.view() as timeline:
            since, session.checked_at = session.checked_at, timeline.as_of
            catalog, seen, *_ = select(self._index.catalog, timeline, Filters(project=project, without_tag=CAPTURED))
            latest = catalog["memory"][seen & (catalog["known_from"] > since)][-20:].tolist()
            task = next(states.newest(timeline.db, project, None), None)
            noted = any(timeline.row(key).source != DICTATED for key in latest)
            return noted or bool(task and to_moment(task[1].saved_at) > since)

    def _capture(self, text: str, speaker: str, event: HookEvent) -> None:
        if event.capture_days and event.session_id and text:
            ends = to_datetime(self._reader.clock.now() + event.capture_days * DAY)
            where = {"project": event.project, "session": event.session_id, "source": CAPTURED, "tags": [CAPTURED]}
            turn = Ingest(content=_shortened(text), speaker=speaker, valid_to=ends, **where)
            with suppress(DiskFull, Unavailable):  # The agent still gets its memories, and `/status` has the cause.
                save.save(self._pipeline, turn)


def _placed(request: Ingest, project: str | None) -> Ingest:
    """What is about the user follows them to every project."""
    text, kind = request.content, kinds.KINDS[kinds.chances([draft_of(request, 0).row], None)[0].argmax()]
    of_user = kind in ("preference", "personal") and not {"i", "my", "me"}.isdisjoint(terms(text))
    if SAYS["here"].search(text) or not (of_user or SAYS["everywhere"].search(text)):
        return request.model_copy(update={"project": project})
    return request if kind == "personal" else request.model_copy(update={"memory_type": "preference"})


def _shortened(text: str) -> str:
    """It is masked before it is cut, or half of a secret could pass for none."""
    return text if len(text) <= CAPTURED_CHARS else Masker().mask(text)[:CAPTURED_CHARS] + "…"
