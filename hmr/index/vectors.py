"""Every passage's vector, and the search for the nearest.

The graph only makes search quicker. Whatever it doesn't hold yet is scanned, so building or losing it
never hides a memory.
"""

import hashlib
from collections.abc import Iterable, Mapping
from typing import Any, Self

import hnswlib
import numpy as np

from hmr.index.catalog import Array, Keys, Mask, best, grown
from hmr.models.embedder import unit
from hmr.models.network import Floats

LINKS = 16
EF_CONSTRUCTION = 200
# How widely a search looks. A small graph is searched almost whole by far less.
EF_SEARCH = 200
EF_SMALL, SMALL = 80, 5000
# hnswlib keeps four bytes a dimension. Past this many vectors, it gets only the third that says most about them.
NARROW_FROM = 250_000
NARROWEST = 128
EF_NARROW = 400
BASIS_SAMPLE = 20_000


class Graph:
    """hnswlib behind a safe interface. The caller holds the index's lock, since adding beside a query is unsafe."""

    def __init__(self, dimension: int, basis: Floats | None = None) -> None:
        self.dimension = dimension
        self.basis = basis
        """With one, it holds each vector's share of these directions, and so its order is only rough."""
        self.size = 0
        self.to_scrub: list[int] = []
        """Erased keys whose vectors are still inside. It must not be saved until there are none."""
        self._members: Mask = np.zeros(1, np.bool_)
        self._index = hnswlib.Index("ip", dimension if basis is None else len(basis))
        self._index.init_index(1024, M=LINKS, ef_construction=EF_CONSTRUCTION)

    @classmethod
    def restored(cls, dimension: int, state: dict[str, Any], keys: Keys) -> Self:
        graph = cls(dimension, state.pop("basis").reshape(-1, dimension) if "basis" in state else None)
        graph._index = hnswlib.Index(params=state)
        graph._enrol(keys)
        return graph

    @property
    def erased(self) -> int:
        return int(self._index.get_current_count()) - self.size

    def members(self, size: int) -> Mask:
        self._members = grown(self._members, size)
        return self._members[:size]

    def keys(self) -> Keys:
        return np.flatnonzero(self._members)

    def state(self) -> dict[str, Any]:
        return dict(self._index.__getstate__()[0]) | ({} if self.basis is None else {"basis": self.basis.ravel()})

    def add(self, keys: Keys, vectors: Floats) -> None:
        # A batch that overflows is left half-inserted.
        needed = self._index.get_current_count() + len(keys)
        if needed > self._index.get_max_elements():
            self._index.resize_index(needed + needed // 4)
        self._index.add_items(self._narrowed(vectors), keys, num_threads=1)
        self._enrol(keys)

    def erase(self, keys: Keys) -> None:
        for key in keys[self.members(int(keys.max()) + 1)[keys]].tolist():
            self._index.mark_deleted(key)
            self._members[key] = False
            self.size -= 1
            self.to_scrub.append(key)

    def scrub(self, count: int) -> None:
        """Overwrites a few erased vectors with noise. Marking one deleted only sets a flag."""
        for _ in range(min(count, len(self.to_scrub))):
            key = self.to_scrub.pop()
            noise = np.random.default_rng(key).standard_normal((1, self.dimension), np.float32)
            self._index.add_items(self._narrowed(unit(noise)), [key], num_threads=1)
            self._index.mark_deleted(key)

    def nearest(self, query: Floats, count: int) -> Keys:
        """At least `count` keys if it has them, nearest first; none when the graph cannot reach that many."""
        if query.shape != (self.dimension,):  # hnswlib would corrupt the heap.
            raise ValueError(f"a query of shape {query.shape} for an index of width {self.dimension}")
        # The search visits this many anyway, so returning them all is free.
        count = max(count, EF_NARROW if self.basis is not None else EF_SMALL if self.size < SMALL else EF_SEARCH)
        try:
            found = self._index.knn_query(self._narrowed(query), k=min(count, self.size), num_threads=1)[0][0]
        except RuntimeError:
            found = []
        return np.asarray(found, np.int64)

    def _narrowed(self, vectors: Floats) -> Floats:
        return vectors if self.basis is None else np.einsum("...j,ij->...i", vectors, self.basis)

    def _enrol(self, keys: Keys) -> None:
        self.members(int(keys.max(initial=0)) + 1)[keys] = True
        self.size += len(keys)


# Finding one neighbour in the graph costs about as much as scanning this many vectors.
GRAPH_COST = 10
LOT = 512


def encode(vectors: Floats) -> list[bytes]:
    """One signed byte a dimension: a quarter of the size, and the same direction to a cosine of 0.9999."""
    peaks = np.maximum(np.abs(vectors).max(axis=1, keepdims=True), 1e-12)
    return [row.tobytes() for row in np.rint(vectors / peaks * 127).astype(np.int8)]


def similarity(cosines: Array, floor: float) -> Array:
    """Cosines on one scale for every embedder: 0 for unrelated text, 1 for the same."""
    return (cosines - floor) / (1 - floor)


class Vectors:
    def __init__(self, codes: Iterable[list[tuple[int, bytes]]], dimension: int, size: int) -> None:
        self.dimension = dimension
        self.graph = Graph(dimension)
        self._codes: Array = grown(np.zeros((0, dimension), np.int8), size)
        # Turns a code into a unit vector. Zero where a passage has no vector.
        self._scales: Array = grown(np.zeros(0, np.float32), size)
        self._present: Mask = grown(np.zeros(0, np.bool_), size)
        self.add(codes)

    def state(self) -> dict[str, Any]:
        return {"codes": self._codes.ravel(), "scales": self._scales}

    def restore(self, saved: Mapping[str, Any]) -> None:
        self._codes, self._scales = saved["codes"].reshape(-1, self.dimension), saved["scales"]
        self._present = self._scales > 0

    def renew_graph(self) -> bool:
        """Starts an empty one if this one is riddled with erased vectors, or too large for its width."""
        graph = self.graph
        large = self.dimension > NARROWEST and np.count_nonzero(self._present) > NARROW_FROM
        if not (graph.erased > max(100, graph.size // 4) or (large and graph.basis is None)):
            return False
        self.graph = Graph(self.dimension, self._main_directions() if large else None)
        return True

    def erase(self, keys: Keys) -> None:
        self._reserve(int(keys.max()) + 1)
        self._codes[keys] = self._scales[keys] = self._present[keys] = 0
        self.graph.erase(keys)

    def present(self, size: int) -> Mask:
        self._reserve(size)
        return self._present[:size]

    def outside_graph(self) -> Mask:
        size = len(self._scales)
        return self.present(size) & ~self.graph.members(size)

    def of(self, keys: Keys) -> Floats:
        return np.asarray(self._codes[keys] * self._scales[keys, None], np.float32)

    def mean(self, keys: Keys) -> Floats:
        return np.asarray(np.einsum("i,ij->j", self._scales[keys], self._codes[keys].astype(np.float32)) / len(keys))

    def cosines(self, query: Floats, keys: Keys) -> Floats:
        dots = np.empty(len(keys), np.float32)
        for at in range(0, len(keys), LOT):
            # einsum starts none of BLAS's spinning threads.
            dots[at : at + LOT] = np.einsum("ij,j->i", self._codes[keys[at : at + LOT]].astype(np.float32), query)
        return np.asarray(dots * self._scales[keys], np.float32)

    def digest(self, keys: Keys) -> str:
        """Changes if any of these vectors is changed or gone."""
        self._reserve(int(keys.max(initial=0)) + 1)
        digest = hashlib.sha256(str(self.dimension).encode())
        for at in range(0, len(keys), LOT):
            digest.update(self._codes[keys[at : at + LOT]].tobytes())
        return digest.hexdigest()

    def add(self, codes_in_lots: Iterable[list[tuple[int, bytes]]]) -> None:
        for lot in codes_in_lots:
            keys = np.array([key for key, _ in lot])
            codes = np.frombuffer(b"".join(code for _, code in lot), np.int8).reshape(len(lot), self.dimension)
            self._reserve(int(keys.max()) + 1)
            self._codes[keys] = codes
            floats = codes.astype(np.float32)
            self._scales[keys] = 1 / np.sqrt(np.maximum(np.einsum("ij,ij->i", floats, floats), 1))
            self._present[keys] = True

    def _main_directions(self) -> Floats:
        keys = np.flatnonzero(self._present)
        sample = self.of(keys[:: len(keys) // BASIS_SAMPLE + 1])
        weakest_first = np.linalg.eigh(sample.T @ sample).eigenvectors.T
        return np.ascontiguousarray(weakest_first[-max(NARROWEST, self.dimension // 3) :])

    def _reserve(self, size: int) -> None:
        self._codes, self._scales = grown(self._codes, size), grown(self._scales, size)
        self._present = grown(self._present, size)


class NearestSearch:
    """The passages near one vector. Searches under several filters share one walk of the graph."""

    def __init__(self, vectors: Vectors, query: Floats) -> None:
        self._vectors, self._query = vectors, query
        self._found: Keys = np.zeros(0, np.int64)

    def nearest(self, allowed: Mask, count: int, *, however_far: bool = True) -> Keys:
        """The `count` nearest passages among those allowed, in no order.

        Without `however_far`, only the passages that earlier calls reached are considered, which is quicker.
        """
        vectors = self._vectors
        allowed = allowed & vectors.present(len(allowed))
        in_graph = allowed & vectors.graph.members(len(allowed))
        if (found := self._from_graph(in_graph, count, however_far)) is not None:
            allowed ^= in_graph
            allowed[found] = True
        keys = np.flatnonzero(allowed)
        return keys if len(keys) <= count else best(keys, vectors.cosines(self._query, keys), count)

    def _from_graph(self, allowed: Mask, count: int, however_far: bool) -> Keys | None:
        """None when a scan is quicker. Asking for more and filtering after beats hnswlib's filter, a call per node."""
        graph, reachable = self._vectors.graph, int(np.count_nonzero(allowed))
        if not however_far and reachable > LOT and len(self._found):
            return self._met(allowed)[:count]
        wanted = count * graph.size // max(reachable, 1)
        while reachable > wanted * GRAPH_COST > 0:
            if len(self._found) < wanted:
                self._found = graph.nearest(self._query, wanted)
                if graph.basis is not None:
                    self._found = self._found[np.argsort(-self._vectors.cosines(self._query, self._found))]
            if len(found := self._met(allowed)) > count // 2:
                return found[:count]
            wanted = max(wanted, len(self._found)) * 4
        return None

    def _met(self, allowed: Mask) -> Keys:
        found = self._found[self._found < len(allowed)]  # The mask may be older than the graph.
        return found[allowed[found]]
