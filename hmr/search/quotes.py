"""Picks the words of a memory to quote."""

import re

from hmr.records import Citation, Hit
from hmr.search import packing
from hmr.search.query import Query
from hmr.store.memories import MemoryRow
from hmr.text.context import in_context
from hmr.text.dates import find_dates
from hmr.text.sentences import Span, sentences
from hmr.text.words import terms
from hmr.times import local_day, to_moment

LONGEST_QUOTE = 320


def cite(hit: Hit, query: Query, answer: Span | None = None) -> Citation | None:
    """The words around the reader's `answer`, or else those that match. None if what they state is all past."""
    text, offset = hit.content, hit.start
    facts = {
        (fact.citation.start - offset, fact.citation.end - offset, fact.status == hit.status) for fact in hit.facts
    }
    stale = {(start, end) for start, end, holds in facts if not holds and (start, end, True) not in facts}
    if answer and offset <= answer[0] and answer[1] <= hit.end:
        whole = not stale and len(text) <= LONGEST_QUOTE
        span = (0, len(text)) if whole else sentence_around(text, (answer[0] - offset, answer[1] - offset))
    else:
        span = _best_span(text, query, whole=not stale)
    outdated = {term for fact in hit.facts if fact.status != hit.status for term in terms(f"{fact.key} {fact.value}")}
    holding = {term for fact in hit.facts if fact.status == hit.status for term in terms(f"{fact.key} {fact.value}")}
    if span in stale or ((outdated - holding).intersection(query.terms) and not holding.intersection(query.terms)):
        return None
    place = {"start": offset + span[0], "end": offset + span[1]}
    return Citation(memory_id=hit.id, quote=text[slice(*span)], **place, source=hit.source, context=hit.context)


def sentence_around(text: str, span: Span) -> Span:
    """Cut to the length of a quote, if it is longer."""
    touched = [each for each in sentences(text) if each[0] < span[1] and span[0] < each[1]] or [span]
    room = max(0, LONGEST_QUOTE - span[1] + span[0])
    start = max(touched[0][0], min(span[0] - room // 2, touched[-1][1] - LONGEST_QUOTE))
    return start, min(touched[-1][1], max(span[1], start + LONGEST_QUOTE))


def cite_whole(row: MemoryRow, query: Query) -> Citation:
    start, end = _best_span(row.content[:20_000], query, whole=True)
    quote = row.content[start:end]
    return Citation(memory_id=row.id, quote=quote, start=start, end=end, source=row.source, context=row.context)


def worded(citation: Citation) -> str:
    return in_context(citation.context, citation.quote)


def as_sentence(citation: Citation) -> str:
    quote = worded(citation).strip()
    return quote if quote[-1:] in ".!?…。" else f"{quote}."


def when(hit: Hit, citation: Citation) -> str:
    """A word like "yesterday" means nothing without the day on which it was said."""
    said = local_day(to_moment(hit.occurred_at))
    meant = [
        each.days
        for each in find_dates(citation.quote, said)
        if not re.search(r"\d{4}", citation.quote[each.start : each.end])
    ]
    if meant:
        return f" (Said on {said}, so: {meant[0]}.)"
    return "" if re.search(r"\d", citation.quote) else f" (Said on {said}.)"


def _best_span(text: str, query: Query, *, whole: bool) -> Span:
    if whole and len(text) <= LONGEST_QUOTE:
        return 0, len(text)
    best = max(
        sentences(text),
        key=lambda span: len(set(terms(text[slice(*span)])).intersection(query.terms)),
        default=(0, len(text)),
    )
    return packing.excerpt(text, best, query.terms, min(LONGEST_QUOTE, best[1] - best[0]))
