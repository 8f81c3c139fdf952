"""Where each term occurs, read from FTS5.

Scoring happens outside SQLite: FTS5's own `bm25()` visits every match row by row, which is what makes
common words slow, and it cannot score a turn together with its neighbours.
"""

from collections import OrderedDict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hmr.index.arrays import Array, Keys
from hmr.store.database import Database

CACHED_TERMS = 5000


class Postings(NamedTuple):
    keys: Keys
    counts: Array


class Keywords:
    def __init__(self, db: Database, last_key: int) -> None:
        self._db = db
        # A write in progress has passages that the other indexes don't know of yet, and may never.
        self._last_key = last_key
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
            listed = self._db.value(
                "SELECT group_concat(doc) FROM occurrences WHERE term = ? AND doc <= ?", [term, self._last_key]
            )
            found = _counted(np.fromstring(listed or "", np.int64, sep=","))
        self._cache[term] = found
        if len(self._cache) > CACHED_TERMS:
            self._added.pop(self._cache.popitem(last=False)[0], None)
        return found

    def postings_of_any(self, forms: Sequence[str]) -> Postings:
        found = [each for each in map(self.postings, forms) if len(each.keys)] or [_counted(np.zeros(0, np.int64))]
        if len(found) == 1:
            return found[0]
        return _counted(np.sort(np.concatenate([np.repeat(keys, counts.astype(np.int64)) for keys, counts in found])))

    def note_added(self, keys: Keys) -> None:
        self._last_key = int(keys.max())
        if not self._cache:
            return
        for key in keys.tolist():
            for term in self._db.value("SELECT terms FROM passages WHERE key = ?", [key]).split():
                if term in self._cache:
                    self._added.setdefault(term, []).append(key)


def _counted(occurrences: Keys) -> Postings:
    """From sorted keys, one for each occurrence."""
    firsts = (occurrences[1:] != occurrences[:-1]).nonzero()[0] + 1
    if len(firsts) + 1 >= len(occurrences):
        return Postings(occurrences, np.ones(len(occurrences), np.float32))
    edges = np.concatenate([[0], firsts, [len(occurrences)]])
    return Postings(occurrences[edges[:-1]], (edges[1:] - edges[:-1]).astype(np.float32))
