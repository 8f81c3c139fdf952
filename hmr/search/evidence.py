"""A query's raw evidence among the passages that it may see: keywords, vectors and dates."""

from functools import cached_property

import numpy as np

from hmr.facts.timeline import Timeline
from hmr.index.catalog import Array, Keys, Mask
from hmr.index.embedding import Embedded
from hmr.index.keywords import Postings
from hmr.index.search_index import SearchIndex
from hmr.index.vectors import NearestSearch, similarity
from hmr.search.query import Query, forms_of
from hmr.search.selection import Selection
from hmr.search.statistics import Census
from hmr.settings import DEFAULT_MODEL
from hmr.text.words import is_substantial, terms
from hmr.times import DAY, start_of

K1 = 1.2
B = 0.75
# A store of five notes says little about which words are rare, so it is counted as this much larger.
UNSEEN_PASSAGES = 20
# What is said in the days after a date often tells of it.
DAYS_AFTER = 7


def saturated(counts: Array, relative_length: Array | float) -> Array:
    """BM25's reward for repeats of a term."""
    return np.asarray(counts * (K1 + 1) / (counts + K1 * (1 - B + B * relative_length)))


class Evidence:
    """Statistics cover only what the filters allow, so nothing hidden or learned later sways a ranking."""

    def __init__(
        self,
        index: SearchIndex,
        selection: Selection,
        timeline: Timeline,
        census: Census,
        query: Query,
        embedded: Embedded | None,
    ) -> None:
        self.index, self.selection, self.timeline, self.query = index, selection, timeline, query
        self.vector = vector = embedded.vectors[0] if embedded else None
        self.floor = embedded.made_by.floor if embedded else 0.0
        self.default_embedder = bool(embedded and embedded.made_by.model == DEFAULT_MODEL)
        self.reads_meaning = bool(embedded) and (query.plainly_english or not self.default_embedder)
        """To the default embedder, all sentences of another language are alike."""
        self.catalog = catalog = selection.catalog
        self.census = census
        self.nearest_search = None if vector is None else NearestSearch(index.vectors, vector)
        self.speaker = catalog.labels["speaker"].find(query.speaker) if query.speaker else 0
        self.of_speaker = set(terms(query.speaker or ""))
        self.postings = [self._postings(term) for term in query.terms]
        self.frequencies = np.array([len(each.keys) for each in self.postings])
        self.rarities = self.rarity(self.frequencies)
        self.bm25 = np.zeros(catalog.size, np.float32)
        for rarity, (keys, counts) in zip(self.rarities, self.postings, strict=True):
            self.bm25[keys] += rarity * saturated(counts, catalog["length"][keys] / census.average_length)
        self.matched = np.flatnonzero(self.bm25 > 0)

    @cached_property
    def day_ranges(self) -> list[tuple[int, int]]:
        return [(days.start.toordinal(), days.end.toordinal()) for days in self.query.dates]

    @cached_property
    def telling(self) -> Array:
        """The rarities of the terms that say what the query is about, and zero for the others."""
        query = self.query
        # A speaker's name is asked of the speaker field. Other languages have no stop words, so short ones stand in.
        counted = [
            term not in query.date_terms
            and (term not in self.of_speaker or bool(frequency))
            and (query.plainly_english or is_substantial(term))
            for term, frequency in zip(query.terms, self.frequencies, strict=True)
        ]
        return np.asarray(self.rarities * counted)

    def rarity(self, frequencies: Array) -> Array:
        """Inverse document frequencies, about 1 for a word that occurs once."""
        total = self.census.passages + UNSEEN_PASSAGES
        return np.asarray(np.log1p((total - frequencies + 0.5) / (frequencies + 0.5)) / np.log(total))

    def counts(self, keys: Keys) -> Array:
        """How often each term occurs in each of these passages: one row a term."""
        found = np.zeros((len(self.postings), len(keys)), np.float32)
        for row, (holders, counts) in enumerate(self.postings):
            if len(holders):
                at = np.minimum(holders.searchsorted(keys), len(holders) - 1)
                found[row] = counts[at] * (holders[at] == keys)
        return found

    def similarity(self, cosines: Array) -> Array:
        return similarity(cosines, self.floor)

    def meanings(self, keys: Keys) -> Array:
        if self.vector is None:
            return np.zeros(len(keys), np.float32)
        has_vector = self.index.vectors.present(self.catalog.size)[keys]
        return np.asarray(self.similarity(self.index.vectors.cosines(self.vector, keys)) * has_vector)

    def first_impression(self, keys: Keys, meanings: Array) -> Array:
        """A rough total, for the signals that depend on which passages lead. The best has 0."""
        totals = 8 * meanings + self.bm25[keys]
        return np.asarray(totals - totals.max(initial=0))

    def by_others(self, keys: Keys | slice) -> Mask:
        """Said by someone other than the speaker that the query is about."""
        speakers = self.catalog["speaker"][keys]
        return np.asarray((speakers != self.speaker) & (speakers != 0) & (self.speaker != 0))

    def around_the_dates(self) -> Mask:
        found, said = np.zeros(self.catalog.size, np.bool_), self.catalog["occurred_at"]
        for start, end in self.day_ranges:
            found |= (said >= start_of(start)) & (said < start_of(end) + DAYS_AFTER * DAY)
            for which in ("date", "other_date"):
                found |= (self.catalog[f"{which}_start"] < end) & (start < self.catalog[f"{which}_end"])
        return found

    def _postings(self, term: str) -> Postings:
        keys, counts = self.index.keywords.postings_of_any(forms_of(term))
        kept = self.selection.matching[keys]
        if term in self.of_speaker and len(self.query.terms) > len(self.of_speaker):
            # In a conversation, a speaker's name is mostly how the others greet them.
            kept &= self.catalog["speaker"][keys] == 0
        return Postings(keys[kept], counts[kept])
