"""Lists memories for a person to look through, each with those that it replaced, gave way to or restates."""

from collections.abc import Iterator
from itertools import islice

import numpy as np

from hmr.facts.timeline import Timeline
from hmr.index.catalog import Catalog, Mask
from hmr.inputs import ListMemories, MemoryFilters
from hmr.records import Links, Memory, Page
from hmr.search import listing
from hmr.store import claims, imports, marks, memories, passages
from hmr.store.memories import MemoryRow
from hmr.text.words import terms

MOST_LINKED = 5
GLIMPSE_CHARS = 500


def page(catalog: Catalog, timeline: Timeline, request: ListMemories) -> Page:
    found = listing.page(narrowed(catalog, timeline, request), timeline, request)
    if request.links:
        found.links = {each.id: links(timeline, memories.find(timeline.db, each.id).key) for each in found.memories}
    return found


def narrowed(catalog: Catalog, timeline: Timeline, filters: MemoryFilters) -> Catalog:
    """Applies the filters that a recall doesn't have."""
    if filters.project and filters.project_only:
        catalog = catalog.within(catalog.labelled("project", filters.project))
    if filters.import_id:
        brought = imports.memories_of(timeline.db, imports.find(timeline.db, filters.import_id), adopted=True)
        catalog = catalog.within(np.isin(catalog["memory"], brought))
    if filters.query and filters.query.strip():
        catalog = catalog.within(_with_all_words(catalog, timeline, filters.query))
    return catalog


def _with_all_words(catalog: Catalog, timeline: Timeline, query: str) -> Mask:
    """Stop words count too, since what matches may be about to be erased."""
    known = (catalog["known_from"] <= timeline.known_at) & (timeline.known_at < catalog["known_to"])
    wanted = set(terms(query))
    found: Mask = known & bool(wanted)
    for term in wanted:
        if not found.any():
            break
        keys = np.fromstring(passages.occurrences(timeline.db, term), np.int64, sep=",")
        found &= np.isin(catalog["memory"], catalog["memory"][keys[known[keys]]])
    return found


def links(timeline: Timeline, key: int) -> Links:
    standing = timeline.standing(row := timeline.row(key))
    successor = timeline.row(standing.successor) if standing.successor else timeline.outdated_by(row, standing)
    wordings = timeline.wordings(key)
    others = [each for each in reversed(wordings) if each != key]
    return Links(
        successor=glimpse(timeline, successor) if successor else None,
        replaced=[glimpse(timeline, each) for each in islice(_replaced(timeline, key), MOST_LINKED)],
        restatements=[glimpse(timeline, timeline.row(each)) for each in others[:MOST_LINKED]],
        first_said=timeline.row(wordings[0]).id,
        times_said=len(wordings),
    )


def glimpse(timeline: Timeline, row: MemoryRow) -> Memory:
    """The memory with its text cut short, and without the facts that cite the rest."""
    cut = row.content if len(row.content) <= GLIMPSE_CHARS else row.content[:GLIMPSE_CHARS] + "…"
    return Memory(**timeline.fields(row, timeline.standing(row)) | {"content": cut, "facts": []})


def _replaced(timeline: Timeline, key: int) -> Iterator[MemoryRow]:
    """Those that name it as their successor, or as what has outdated them."""
    db, known_at = timeline.db, timeline.known_at
    candidates = [link.old for link in claims.links_of(db, key, known_at)]
    candidates += [mark.memory for mark in marks.of_memory(db, key, known_at) if mark.kind == "outdated"]
    candidates += [claim.memory for claim in claims.corrected_by(db, key)]
    for slot in dict.fromkeys(claim.slot for claim in claims.of_memory(db, key, known_at) if not claim.many):
        ended = (each for each in timeline.periods(slot) if each.successor and each.successor.memory == key)
        candidates += [claim.memory for period in ended for claim in period.claims]
    for row in map(timeline.row, dict.fromkeys(candidates)):
        standing = timeline.standing(row)
        newer = timeline.outdated_by(row, standing)
        if row.key != key and key in (standing.successor, newer and newer.key):
            yield row
