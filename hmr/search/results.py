"""Turns ranked passages into the memories to return, in their final order."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from hmr.facts.timeline import Standing, Timeline
from hmr.inputs import Recall
from hmr.records import Placed
from hmr.search.evidence import Evidence
from hmr.search.ranking import Ranked
from hmr.search.selection import Selection
from hmr.store.memories import MemoryRow
from hmr.times import DAY

# To bear on a query, a memory needs this relevance, and this share of the best one's.
RELEVANT = 0.4
RELEVANT_SHARE = 0.5


@dataclass
class Result:
    row: MemoryRow
    standing: Standing
    passage: int
    place: int
    """The position among the ranked passages that earned it its score."""
    score: float
    relevant: bool
    placed: Placed | None = None


def choose(
    ranked: Ranked, selection: Selection, timeline: Timeline, request: Recall, *, at_least: int
) -> tuple[list[Result], list[Result]]:
    """The memories that hold, and the relevant ones that no longer do."""
    scores, top_k = ranked.scores, max(request.top_k, at_least)
    bar = max(RELEVANT, RELEVANT_SHARE * float(scores.max(initial=0)))
    special = (ranked.relevance >= bar) & (selection.faded[ranked.keys] | selection.catalog["pinned"][ranked.keys])
    last_special = np.flatnonzero(special).max(initial=0)
    current: dict[int, Result] = {}
    faded: dict[int, Result] = {}
    for place, passage, key in _best_passages(ranked, selection):
        full = len(current) >= top_k
        if round(float(scores[place]), 4) < request.min_score or (full and place > last_special):
            break
        needed = special[place] or not full if selection.holding[passage] else special[place] and len(faded) < top_k
        if not needed:
            continue
        row = timeline.row(key)
        result = Result(
            row, timeline.standing(row), passage, place, float(scores[place]), ranked.relevance[place] >= bar
        )
        if result.standing.status in ("superseded", "ended") and result.relevant:
            faded.setdefault(timeline.wordings(key)[0], result)
            # The old words may match where the new ones don't: "I live in…", then "I moved to…".
            result = _in_place_of(result, *timeline.last_in_line(key), selection) or result
        if result.standing.status == "current" and not timeline.is_hidden_whole(result.row, result.standing):
            # Restatements share the place of the best of them, which a pinned one takes over.
            first = current.setdefault(timeline.wordings(result.row.key)[0], result)
            if result.row.pinned and not first.row.pinned:
                first.placed = Placed(reason="restates", memory_id=first.row.id)
                first.row, first.standing, first.passage = result.row, result.standing, result.passage
    chosen = sorted(current.values(), key=lambda result: not (result.row.pinned and result.relevant))
    # A pin that moves up takes the score of its new place, so that scores still fall down the list.
    for at in reversed(range(len(chosen) - 1)):
        if chosen[at].row.pinned and any(other.place < chosen[at].place for other in chosen[at + 1 :]):
            chosen[at].placed = Placed(reason="pinned")
        chosen[at].score = max(chosen[at].score, chosen[at + 1].score)
    return chosen[:top_k], list(faded.values())[: request.top_k]


def _best_passages(ranked: Ranked, selection: Selection) -> Iterator[tuple[int, int, int]]:
    seen = set()
    owners = selection.catalog["memory"][ranked.keys].tolist()
    for place, (passage, owner) in enumerate(zip(ranked.keys.tolist(), owners, strict=True)):
        if owner not in seen:
            seen.add(owner)
            yield place, passage, owner


def successors_first(results: list[Result], selection: Selection, timeline: Timeline) -> list[Result]:
    """Puts what has outdated a result just before it, with its score, whether or not that matches the query."""
    own = {timeline.wordings(result.row.key)[0]: result for result in results}
    placed: dict[int, Result] = {}
    for place, result in own.items():
        line, newest = {place: result}, result
        while newer := timeline.outdated_by(newest.row, newest.standing):
            place = timeline.wordings(newer.key)[0]
            found = own.get(place) or _in_place_of(result, newer, timeline.standing(newer), selection)
            if place in line or not found:
                break
            found = replace(found, placed=Placed(reason="successor", memory_id=newest.row.id))
            line[place] = newest = replace(found, score=result.score, relevant=result.relevant or found.relevant)
        for place in reversed(line):
            placed.setdefault(place, line[place])
    return list(placed.values())


def times_said(key: int, selection: Selection, timeline: Timeline) -> int:
    if len(wordings := timeline.wordings(key)) == 1:
        return 1
    passages = selection.catalog.passages_of(wordings)
    return max(1, len(np.unique(selection.catalog["memory"][passages[selection.holding[passages]]])))


def _in_place_of(old: Result, row: MemoryRow, standing: Standing, selection: Selection) -> Result | None:
    """None if the filters hide it."""
    passages = selection.catalog.passages_of([row.key])
    passages = passages[selection.holding[passages]]
    placed = Placed(reason="successor", memory_id=old.row.id)
    return replace(old, row=row, standing=standing, passage=int(passages[0]), placed=placed) if len(passages) else None


LEADING = 5


class Leeway(NamedTuple):
    alike: float
    fewer_words: float
    less_meaning: float


# A note that lacks a word of the query is about something else. A turn on a later day often just rewords it.
NOTES = Leeway(alike=0.5, fewer_words=0.15, less_meaning=0.25)
TURNS = Leeway(alike=0.3, fewer_words=0.5, less_meaning=0.4)


def newer_first(results: list[Result], evidence: Evidence) -> None:
    """Lets the leading results challenge the best, in place. Each place keeps its score."""
    query, leading = evidence.query, results[:LEADING]
    about_the_past = query.dates or (query.asks_when and query.looks_back)
    if len(leading) < 2 or evidence.vector is None or about_the_past or query.is_request or leading[0].row.pinned:
        return
    keys = np.array([result.passage for result in leading])
    alike = evidence.similarity(evidence.index.vectors.cosines(evidence.index.vectors.of(keys[:1])[0], keys))
    held, meanings = evidence.counts(keys) > 0, evidence.meanings(keys)
    words = evidence.rarities @ held / max(float(evidence.rarities.sum()), 1e-6)
    names = held[[term in query.names for term in query.terms]].sum(axis=0)
    for at, result in enumerate(leading):
        leeway = _leeway(leading[0].row, result.row, looks_back=query.looks_back)
        if not (leeway and result.relevant and alike[at] >= leeway.alike and names[at] >= names[0]):
            continue
        if words[at] >= words[0] - leeway.fewer_words and meanings[at] >= meanings[0] - leeway.less_meaning:
            scores = [each.score for each in leading]
            result.placed = Placed(reason="newer", memory_id=leading[0].row.id)
            results.insert(0, results.pop(at))
            for each, score in zip(results, scores, strict=False):
                each.score = score
            return


def _leeway(best: MemoryRow, other: MemoryRow, *, looks_back: bool) -> Leeway | None:
    """None if `other` cannot be an update of `best`."""
    if (other.occurred_at, other.key) <= (best.occurred_at, best.key) or other.speaker != best.speaker:
        return None
    # The lines of one file hold together, like the turns of one conversation.
    if (other.session and other.session == best.session) or (other.is_piece and other.source == best.source):
        return None
    on_a_later_day = other.occurred_at - best.occurred_at > DAY / 2
    return TURNS if other.conversation and best.conversation and on_a_later_day and not looks_back else NOTES
