"""What a colleague would need on the first day, in the memories' own words and within a budget."""

import json
from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import chain, islice
from typing import Any, NamedTuple

from hmr.facts.timeline import Timeline
from hmr.index.embedding import Embedding
from hmr.index.search_index import SearchIndex
from hmr.inputs import Context, Filters
from hmr.records import State
from hmr.search import priorities
from hmr.search.overview import foremost
from hmr.search.results import times_said
from hmr.search.selection import Selection, select
from hmr.store import states
from hmr.store.memories import MemoryRow
from hmr.text.context import in_context
from hmr.text.names import opening
from hmr.times import DAY, local_day, to_moment

LINE_CHARS = 500
SHORT_LINE_CHARS = 160
MOST_TASKS = 10
MOST_QUESTIONS = 3
UNTOUCHED_DAYS = 21
# In the order shown, each with what the last line calls its notes.
SECTIONS = {
    "core": ("Core memories", "core"),
    "pinned": ("Pinned memories", "pinned"),
    "task": ("Open tasks", "tasks"),
    "rule": ("Rules and commands", "rules"),
    "decision": ("Decisions", "decisions"),
    "trap": ("Traps", "traps"),
    "fact": ("How things are", "facts"),
    "preference": ("How the user likes to work", "preferences"),
    "personal": ("About the user", "personal notes"),
    "change": ("Changed lately", "changes"),
    "plan": ("Plans", "plans"),
    "event": ("Work notes", "work notes"),
    "question": ("Open questions for the user", "questions"),
}
_UNDATED = ("rule", "decision", "trap", "fact", "preference")


class Line(NamedTuple):
    section: str
    text: str
    row: MemoryRow | None = None


class Brief(NamedTuple):
    text: str
    rows: list[MemoryRow]


def brief(index: SearchIndex, embedding: Embedding, timeline: Timeline, request: Context) -> Brief:
    selection = select(index.catalog, timeline, Filters(project=request.project))
    catalog, budget = selection.catalog, request.max_chars
    core = catalog.labelled("tier", "core")
    chosen = foremost(selection._replace(holding=selection.holding & (core | catalog["pinned"])), budget // 10 + 1)
    ordinary = ~(core | catalog["pinned"] | ((catalog["session"] > 0) & (catalog["speaker"] > 0)))
    notes, unread = priorities.in_order(selection, ordinary, timeline, index.vectors, embedding)
    pins = [("core" if core[key] else "pinned", key) for key in chosen.tolist()]
    rest = [(note.kind, note.passage) for note in notes]

    writer = _Lines(selection, timeline)
    tasks = [Line("task", text) for text in _task_lines(timeline, budget * 2 // 3)]
    questions = [Line("question", text) for text in islice(_question_lines(timeline), MOST_QUESTIONS)]
    offered = chain(tasks[:1], writer.lines(pins), tasks[1:], questions, writer.lines(rest))
    kept, whole = _fitted(offered, budget)

    def last_line() -> str:
        shown = {key for line in kept if line.row for key in timeline.wordings(line.row.key)}
        left = Counter(kind for kind, key in pins + rest if catalog["memory"][key] not in shown)
        left += Counter(line.section for line in tasks + questions if line not in kept)
        counts = [f"{left[kind]} {SECTIONS[kind][1]}" for kind in SECTIONS if left[kind]]
        counts += [f"{unread} older notes"] * bool(unread)
        return f"\n\nLeft out: {', '.join(counts)}. Find them with memory_recall or memory_list."

    ending = last_line() if unread or not whole else ""
    while len(kept) > 1 and len(_joined(kept) + ending) > budget:
        kept.pop()
        ending = last_line()
    text = _joined(kept)
    text = (text + ending).lstrip() if len(text + ending) <= budget else text
    return Brief(text, [line.row for section in SECTIONS for line in kept if line.section == section and line.row])


def memory_line(row: MemoryRow, fields: Mapping[str, Any], project: str | None, *, dated: bool = True) -> str:
    """One line, with all that a reader must know to trust it. `fields` are those of a recalled memory."""
    stale = ", ".join(opening(fact.value, 60) for fact in fields["facts"][:20] if fact.status != "current")
    notes = [
        str(local_day(row.occurred_at)) * dated,
        _whose(row.project, project),
        f"said {fields['times_said']} times" * (fields["times_said"] > 1),
        stale and f"no longer true: {opening(stale, SHORT_LINE_CHARS)}",
        "may be outdated by a newer note" * bool(fields["outdated_by"]),
    ]
    title = opening(row.title, 80) if row.title and row.title not in row.content else None
    text = in_context(row.context if row.is_piece else title, fields["content"])
    return " ".join(f"{_bracketed(*notes)} {text}".split())


class _Lines:
    """Words each memory once, with its restatements, and after whatever has outdated it."""

    def __init__(self, selection: Selection, timeline: Timeline) -> None:
        self._selection, self._timeline = selection, timeline
        self._sections: dict[int, str] = {}

    def lines(self, passages: list[tuple[str, int]]) -> Iterator[Line]:
        timeline, catalog = self._timeline, self._selection.catalog
        for section, key in passages:
            standing = timeline.standing(row := timeline.row(int(catalog["memory"][key])))
            if standing.status != "current" or timeline.is_hidden_whole(row, standing):
                continue
            if newer := timeline.outdated_by(row, standing):
                section = max(section, self._sections.get(newer.key, section), key=list(SECTIONS).index)
                yield from self._line(section, newer, dated=True)
            # "Tomorrow" means nothing without its date.
            yield from self._line(
                section, row, dated=bool(newer or section not in _UNDATED or catalog["date_end"][key])
            )

    def _line(self, section: str, row: MemoryRow, *, dated: bool) -> Iterator[Line]:
        timeline = self._timeline
        if row.key not in self._sections:
            self._sections |= dict.fromkeys(timeline.wordings(row.key), section)
            fields = timeline.fields(row, timeline.standing(row)) | {
                "content": opening(row.content, LINE_CHARS),
                "times_said": times_said(row.key, self._selection, timeline),
            }
            yield Line(section, memory_line(row, fields, timeline.project, dated=dated), row)


def _fitted(offered: Iterator[Line], budget: int) -> tuple[list[Line], bool]:
    """The lines up to the first that doesn't fit, and whether that is all. Only the very first may be cut."""
    kept: list[Line] = []
    sections: set[str] = set()
    for line in offered:
        budget -= len("\n- ") + (line.section not in sections) * len(f"\n\n{SECTIONS[line.section][0]}:")
        if len(line.text) > budget:
            return kept or [line._replace(text=opening(line.text, budget))] * (budget > 20), False
        budget -= len(line.text)
        sections.add(line.section)
        kept.append(line)
    return kept, True


def _joined(lines: list[Line]) -> str:
    found = {
        title: [f"- {line.text}" for line in lines if line.section == kind] for kind, (title, _) in SECTIONS.items()
    }
    return "\n\n".join("\n".join([f"{title}:", *texts]) for title, texts in found.items() if texts)


def _whose(owner: str | None, project: str | None) -> str:
    """Outside a project, every project's memories are seen, and "this repo" could be any."""
    return f"about the project {opening(owner, 60)}" if owner and not project else ""


def _bracketed(*notes: str) -> str:
    return f"({'; '.join(filter(None, notes))})" if any(notes) else ""


def _task_lines(timeline: Timeline, room: int) -> Iterator[str]:
    """The newest task in full, the next by their goals, and a count of the rest."""
    db, project = timeline.db, timeline.project
    newest: dict[object, tuple[int, int]] = {}
    for key, saved_at, scope, goal in states.open_goals(db, project, everywhere=not project):
        newest.setdefault((scope, goal or key), (key, saved_at))
    lately = [key for key, at in newest.values() if at > timeline.as_of - UNTOUCHED_DAYS * DAY][:MOST_TASKS]
    for key in lately:
        state = states.get(db, key)
        about = _bracketed(state.runtime_id, str(local_day(to_moment(state.saved_at))), _whose(state.project, project))
        if key == lately[0]:
            yield _in_full(about, state, room)
        else:
            yield f"{about} {opening(_goal(state), SHORT_LINE_CHARS)}"
    if older := len(newest) - len(lately):
        yield f"{older} older, which memory_tasks lists."


def _goal(state: State) -> str:
    return state.goal or "No goal was given."


def _in_full(about: str, state: State, room: int) -> str:
    context = (
        f"{name} = {value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)}"
        for name, value in state.context.items()
    )
    parts = [f"{about} {opening(_goal(state), LINE_CHARS)}"]
    parts += [f"Plan: {opening('; '.join(state.plan), room + 1)}"] * bool(state.plan)
    parts += [f"Context: {opening('; '.join(context), LINE_CHARS)}"] * bool(state.context)
    text, more = "\n  ".join(parts), "… memory_restore_state has the rest."
    return text if len(text) <= room else text[: max(room - len(more), 0)] + more


def _question_lines(timeline: Timeline) -> Iterator[str]:
    # A mere doubt waits for a recall that it bears on.
    return (f"({each.id}) {each.text}" for each in timeline.open_questions(timeline.project) if each.kind != "change")
