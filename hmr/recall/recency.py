"""Puts the newer of two results first when they say nearly the same thing, since it may be the update."""

from typing import NamedTuple

import numpy as np

from hmr.recall.evidence import Evidence
from hmr.recall.results import Result
from hmr.store.memories import MemoryRow
from hmr.times import DAY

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
    if len(leading) < 2 or evidence.vector is None or about_the_past or query.asks_advice or leading[0].row.pinned:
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
            results.insert(0, results.pop(at))
            for each, score in zip(results, scores, strict=False):
                each.score = score
            return


def _leeway(best: MemoryRow, other: MemoryRow, *, looks_back: bool) -> Leeway | None:
    """None if `other` cannot be an update of `best`."""
    if (other.occurred_at, other.key) <= (best.occurred_at, best.key) or other.speaker != best.speaker:
        return None
    if other.session and other.session == best.session:
        return None
    on_a_later_day = other.occurred_at - best.occurred_at > DAY / 2
    return TURNS if other.session and best.session and on_a_later_day and not looks_back else NOTES
