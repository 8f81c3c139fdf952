"""hnswlib behind a safe interface. The caller holds the store's lock, since adding beside a query is unsafe."""

from typing import Any

import hnswlib
import numpy as np

from hmr.index.arrays import Keys, Mask, grown
from hmr.models.embedder import Floats, unit

LINKS = 16
EF_CONSTRUCTION = 200
# How widely a search looks. A small graph is searched almost whole by far less.
EF_SEARCH = 200
EF_SMALL, SMALL = 80, 5000


class Graph:
    def __init__(self, dimension: int, state: dict[str, Any] | None = None, keys: Keys | None = None) -> None:
        self.dimension = dimension
        self.size = 0
        self._members: Mask = np.zeros(1, np.bool_)
        if state is None or keys is None:
            self._index = hnswlib.Index("ip", dimension)
            self._index.init_index(1024, M=LINKS, ef_construction=EF_CONSTRUCTION)
        else:
            self._index = hnswlib.Index(params=state)
            self._enrol(keys)

    @property
    def erased(self) -> int:
        return int(self._index.get_current_count()) - self.size

    def members(self, size: int) -> Mask:
        self._members = grown(self._members, size)
        return self._members[:size]

    def keys(self) -> Keys:
        return np.flatnonzero(self._members)

    def state(self) -> dict[str, Any]:
        return dict(self._index.__getstate__()[0])

    def add(self, keys: Keys, vectors: Floats) -> None:
        # A batch that overflows is left half-inserted.
        needed = self._index.get_current_count() + len(keys)
        if needed > self._index.get_max_elements():
            self._index.resize_index(needed + needed // 4)
        self._index.add_items(vectors, keys, num_threads=1)
        self._enrol(keys)

    def erase(self, keys: Keys) -> None:
        for key in keys[self.members(int(keys.max()) + 1)[keys]].tolist():
            # Marking only sets a flag, and the vector would stay in every saved file.
            noise = np.random.default_rng(key).standard_normal((1, self.dimension), np.float32)
            self._index.add_items(unit(noise), [key], num_threads=1)
            self._index.mark_deleted(key)
            self._members[key] = False
            self.size -= 1

    def nearest(self, query: Floats, count: int) -> Keys:
        """At least `count` keys if it has them, nearest first; none when the graph cannot reach that many."""
        if query.shape != (self.dimension,):  # hnswlib would corrupt the heap.
            raise ValueError(f"a query of shape {query.shape} for an index of width {self.dimension}")
        # It finds this many on the way, so they cost nothing more.
        count = max(count, EF_SMALL if self.size < SMALL else EF_SEARCH)
        try:
            found = self._index.knn_query(query, k=min(count, self.size), num_threads=1)[0][0]
        except RuntimeError:
            found = []
        return np.asarray(found, np.int64)

    def _enrol(self, keys: Keys) -> None:
        self.members(int(keys.max(initial=0)) + 1)[keys] = True
        self.size += len(keys)
