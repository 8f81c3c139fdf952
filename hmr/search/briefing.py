"""What matters most, when there is no particular question: for a conversation's start, or a broad query."""

from collections.abc import Iterator

import numpy as np

from hmr.facts.timeline import Timeline
from hmr.index.catalog import Catalog, Keys, Mask
from hmr.inputs import Context, Filters
from hmr.records import Briefing
from hmr.search.results import times_said
from hmr.search.selection import Selection, select
from hmr.store import states
from hmr.store.memories import MemoryRow
from hmr.text.names import opening
from hmr.times import local_day, to_moment

LINE_CHARS = 300
SHORTEST_LINE = 40


def foremost(selection: Selection, count: int) -> Keys:
    """First passages: core and pinned, then the rest, each group taking the namespaces in turn."""
    catalog = selection.catalog
    keys = np.flatnonzero(selection.holding)
    keys = keys[np.unique(catalog["memory"][keys], return_index=True)[1]]
    chosen = 2 * catalog.labelled("tier", "core")[keys] + catalog["pinned"][keys]
    # Standing knowledge comes before passing remarks and the logs of tasks.
    lasting = (
        2 * ~catalog.labelled("tier", "short_term")[keys]
        + 2 * (catalog["session"][keys] == 0)
        + (catalog.labelled("type", "concept") | catalog.labelled("type", "decision"))[keys]
    )
    confidence = np.nan_to_num(catalog["confidence"][keys], nan=0.5)
    weight = 32 * chosen + 4 * lasting + 2 * catalog["follows_facts"][keys] + confidence
    namespaces = catalog["namespace"][keys] * 2 + (chosen > 0)
    newest = -catalog["memory"][keys]
    order = np.lexsort((newest, -weight, namespaces))
    turn = np.empty(len(keys), np.int64)
    turn[order] = np.arange(len(keys)) - np.searchsorted(namespaces[order], namespaces[order])
    group = np.where(chosen > 0, 0, np.where(lasting >= 4, 1, 2))
    return keys[np.lexsort((newest, -weight, turn, group))[:count]]


def brief(catalog: Catalog, timeline: Timeline, request: Context) -> Briefing:
    selection = select(catalog, timeline, Filters(project=request.project))
    core = selection.holding & catalog.labelled("tier", "core")
    pinned = selection.holding & catalog["pinned"] & ~core
    shown: set[int] = set()
    sections = {
        "Core memories": _memory_lines(selection, core, timeline, request, shown),
        "Pinned memories": _memory_lines(selection, pinned, timeline, request, shown),
        "Last saved task": _state_lines(timeline, request.project),
        "Open questions for the user": _question_lines(timeline, request.project),
    }
    kept = _fitted(sections, request.max_chars)
    text = "\n\n".join("\n".join([f"{name}:", *(line for line, _ in lines)]) for name, lines in kept.items() if lines)
    memory_ids = [memory_id for lines in kept.values() for _, memory_id in lines if memory_id]
    return Briefing(text=text, memory_ids=memory_ids, warnings=request.notices())


Line = tuple[str, str | None]


def _fitted(sections: dict[str, Iterator[Line]], budget: int) -> dict[str, list[Line]]:
    """The sections take a line each in turn, so that a long one cannot crowd out the others."""
    kept: dict[str, list[Line]] = {name: [] for name in sections}
    unfinished = dict(sections)
    while unfinished:
        for name, lines in list(unfinished.items()):
            text, memory_id = next(lines, ("", None))
            overhead = len("\n- ") + (0 if kept[name] else len(f"\n\n{name}:"))
            room = min(budget - overhead, LINE_CHARS)
            if not text or room < min(len(text), SHORTEST_LINE):
                del unfinished[name]
                continue
            text = opening(text, room)
            kept[name].append((f"- {text}", memory_id))
            budget -= overhead + len(text)
    return kept


def _memory_lines(
    selection: Selection, keys: Mask, timeline: Timeline, request: Context, shown: set[int]
) -> Iterator[Line]:
    """`shown` is shared by the sections, so that a memory and its restatements take one line between them."""
    first = foremost(selection._replace(holding=keys), request.max_chars // 10 + 1)
    for row in map(timeline.row, selection.catalog["memory"][first].tolist()):
        standing = timeline.standing(row)
        if standing.status == "current" and not timeline.is_hidden_whole(row, standing):
            for each in filter(None, [timeline.outdated_by(row, standing), row]):
                if each.key not in shown:
                    shown.update(timeline.wordings(each.key))
                    yield _memory_line(each, selection, timeline, request.project), each.id


def _memory_line(row: MemoryRow, selection: Selection, timeline: Timeline, project: str | None) -> str:
    fields, said = timeline.fields(row, timeline.standing(row)), times_said(row.key, selection, timeline)
    stale = ", ".join(f"{fact.key} = {fact.value}" for fact in fields["facts"] if fact.status != "current")
    note = _whose(row.project, project) + (f"; said {said} times" if said > 1 else "")
    note += f"; not in force: {stale}" if stale else ""
    note += "; may be outdated by a newer note" if fields["outdated_by"] else ""
    return f"({local_day(row.occurred_at)}{note}) {row.content[: LINE_CHARS * 2]}"


def _whose(owner: str | None, project: str | None) -> str:
    """Outside a project, every project's memories are seen, and "this repo" could be any."""
    return f"; about the project {owner}" if owner and not project else ""


def _state_lines(timeline: Timeline, project: str | None) -> Iterator[Line]:
    if state := states.to_resume(timeline.db, project):
        when = f"{local_day(to_moment(state.saved_at))}{_whose(state.project, project)}"
        yield f"({when}) {state.goal or 'No goal was given.'}", None
        if state.plan:
            yield "Plan: " + "; ".join(state.plan), None
        if state.context:
            yield "Context: " + "; ".join(f"{name} = {value}" for name, value in state.context.items()), None


def _question_lines(timeline: Timeline, project: str | None) -> Iterator[Line]:
    for question in timeline.open_questions(project):
        # A mere doubt waits for a recall that it bears on.
        if question.kind != "change":
            yield f"({question.id}) {question.text}", None
