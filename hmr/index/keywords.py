"""Where each term occurs, read from FTS5.

Scoring happens outside SQLite: FTS5's own `bm25()` visits every match row by row, which is what makes
common words slow, and it cannot score a turn together with its neighbours.
"""

from collections import OrderedDict, defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from hmr.index.catalog import Array, Keys
from hmr.store import passages
from hmr.store.database import Database

CACHED_TERMS = 5000


class Postings(NamedTuple):
    keys: Keys
    counts: Array


class Keywords:
    def __init__(self, db: Database) -> None:
        self._db = db
        self._cache: OrderedDict[str, Postings] = OrderedDict()
        self._added: dict[str, list[int]] = {}

    def postings(self, term: str) -> Postings:
        """They may include erased passages, whose keys are never used again."""
        if term in self._cache:
            found = self._cache.pop(term)
            if added := self._added.pop(term, None):
                more = _counted(np.array(added))
                found = Postings(np.append(found.keys, more.keys), np.append(found.counts, more.counts))
        else:
            found = _counted(np.fromstring(passages.occurrences(self._db, term), np.int64, sep=","))
        self._cache[term] = found
        if len(self._cache) > CACHED_TERMS:
            self._added.pop(self._cache.popitem(last=False)[0], None)
        return found

    def postings_of_any(self, forms: Sequence[str]) -> Postings:
        found = [each for each in map(self.postings, forms) if len(each.keys)] or [_counted(np.zeros(0, np.int64))]
        if len(found) == 1:
            return found[0]
        return _counted(np.sort(np.concatenate([np.repeat(keys, counts.astype(np.int64)) for keys, counts in found])))

    def note_added(self, added: dict[str, list[int]]) -> None:
        for term in added.keys() & self._cache.keys():
            self._added.setdefault(term, []).extend(added[term])


def by_term(new_passages: Iterable[tuple[int, str]]) -> dict[str, list[int]]:
    """For `note_added`: each term of these passages, with a key for each occurrence."""
    found = defaultdict(list)
    for key, terms in sorted(new_passages):
        for term in terms.split():
            found[term].append(key)
    return found


def _counted(occurrences: Keys) -> Postings:
    """From sorted keys, one for each occurrence."""
    firsts = (occurrences[1:] != occurrences[:-1]).nonzero()[0] + 1
    if len(firsts) + 1 >= len(occurrences):
        return Postings(occurrences, np.ones(len(occurrences), np.float32))
    edges = np.concatenate([[0], firsts, [len(occurrences)]])
    return Postings(occurrences[edges[:-1]], (edges[1:] - edges[:-1]).astype(np.float32))
