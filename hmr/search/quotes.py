"""Picks the words of a memory to quote."""

import re

from hmr.records import Citation, Hit
from hmr.search import packing
from hmr.search.query import Query
from hmr.store.memories import MemoryRow
from hmr.text.dates import find_dates
from hmr.text.sentences import Span, sentences
from hmr.text.words import terms
from hmr.times import local_day, to_moment

LONGEST_QUOTE = 320


def cite(hit: Hit, query: Query) -> Citation | None:
    """None if the words that match state only what no longer holds."""
    text, offset = hit.content, hit.start
    wanted = {hit.status}
    stale = {
        (fact.citation.start - offset, fact.citation.end - offset) for fact in hit.facts if fact.status not in wanted
    }
    stale -= {(fact.citation.start - offset, fact.citation.end - offset) for fact in hit.facts if fact.status in wanted}
    outdated = {term for fact in hit.facts if fact.status not in wanted for term in terms(f"{fact.key} {fact.value}")}
    holding = {term for fact in hit.facts if fact.status in wanted for term in terms(f"{fact.key} {fact.value}")}
    span = _best_span(text, query, whole=not stale)
    if span in stale or ((outdated - holding).intersection(query.terms) and not holding.intersection(query.terms)):
        return None
    return Citation(
        memory_id=hit.id, quote=text[slice(*span)], start=offset + span[0], end=offset + span[1], source=hit.source
    )


def cite_whole(row: MemoryRow, query: Query) -> Citation:
    start, end = _best_span(row.content[:20_000], query, whole=True)
    return Citation(memory_id=row.id, quote=row.content[start:end], start=start, end=end, source=row.source)


def as_sentence(citation: Citation) -> str:
    quote = citation.quote.strip()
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
