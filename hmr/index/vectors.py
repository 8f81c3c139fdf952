"""Every passage's vector, and the search for the nearest.

The graph only makes search quicker. Whatever it doesn't hold yet is scanned, so building or losing it
never hides a memory.
"""

import hashlib
import json

import numpy as np

from hmr.index.arrays import Array, Keys, Mask, best, grown
from hmr.index.graph import Graph
from hmr.models.embedder import Floats
from hmr.store.database import Database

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
    def __init__(self, db: Database, dimension: int, size: int) -> None:
        self._db = db
        self.dimension = dimension
        self.graph = Graph(dimension)
        self._codes: Array = grown(np.zeros((0, dimension), np.int8), size)
        # Turns a code into a unit vector. Zero where a passage has no vector.
        self._scales: Array = grown(np.zeros(0, np.float32), size)
        self._present: Mask = grown(np.zeros(0, np.bool_), size)
        self._load("SELECT passage, code FROM vectors", [])

    def refresh(self, keys: Keys) -> None:
        sql = "SELECT passage, code FROM vectors WHERE passage IN (SELECT value FROM json_each(?))"
        self._load(sql, [json.dumps(keys.tolist())])

    def erase(self, keys: Keys) -> None:
        self._reserve(int(keys.max()) + 1)
        self._codes[keys] = self._scales[keys] = self._present[keys] = 0
        self.graph.erase(keys)

    def present(self, size: int) -> Mask:
        self._reserve(size)
        return self._present[:size]

    def outside_graph(self) -> Keys:
        size = len(self._scales)
        return np.flatnonzero(self.present(size) & ~self.graph.members(size))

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

    def _load(self, sql: str, parameters: list[str]) -> None:
        for lot in self._db.stream(sql, parameters):
            keys = np.array([key for key, _ in lot])
            codes = np.frombuffer(b"".join(code for _, code in lot), np.int8).reshape(len(lot), self.dimension)
            self._reserve(int(keys.max()) + 1)
            self._codes[keys] = codes
            floats = codes.astype(np.float32)
            self._scales[keys] = 1 / np.sqrt(np.maximum(np.einsum("ij,ij->i", floats, floats), 1))
            self._present[keys] = True

    def _reserve(self, size: int) -> None:
        self._codes, self._scales = grown(self._codes, size), grown(self._scales, size)
        self._present = grown(self._present, size)


class Surroundings:
    """The passages near one vector. Searches under several filters share one walk of the graph."""

    def __init__(self, vectors: Vectors, query: Floats) -> None:
        self._vectors, self._query = vectors, query
        self._found: Keys = np.zeros(0, np.int64)

    def nearest(self, allowed: Mask, count: int, *, however_far: bool = True) -> Keys:
        """The `count` nearest passages among those allowed, in no order.

        Without `however_far`, a long search for them is not made: those that earlier searches met will do.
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
            if len(found := self._met(allowed)) > count // 2:
                return found[:count]
            wanted = max(wanted, len(self._found)) * 4
        return None

    def _met(self, allowed: Mask) -> Keys:
        found = self._found[self._found < len(allowed)]  # The mask may be older than the graph.
        return found[allowed[found]]
