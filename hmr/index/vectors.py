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
LOT = 2048


def encode(vectors: Floats) -> list[bytes]:
    """One signed byte a dimension: a quarter of the size, and the same direction to a cosine of 0.9999."""
    peaks = np.maximum(np.abs(vectors).max(axis=1, keepdims=True), 1e-12)
    return [row.tobytes() for row in np.rint(vectors / peaks * 127).astype(np.int8)]


class Vectors:
    def __init__(self, db: Database, dimension: int, size: int) -> None:
        self._db = db
        self.dimension = dimension
        self.graph = Graph(dimension)
        self._codes: Array = grown(np.zeros((0, dimension), np.int8), size)
        # Turns a code into a unit vector. Zero where a passage has no vector.
        self._scales: Array = grown(np.zeros(0, np.float32), size)
        self._load("SELECT passage, code FROM vectors", [])

    def refresh(self, keys: Keys) -> None:
        sql = "SELECT passage, code FROM vectors WHERE passage IN (SELECT value FROM json_each(?))"
        self._load(sql, [json.dumps(keys.tolist())])

    def erase(self, keys: Keys) -> None:
        self._reserve(int(keys.max()) + 1)
        self._codes[keys] = self._scales[keys] = 0
        self.graph.erase(keys)

    def present(self, size: int) -> Mask:
        self._reserve(size)
        return np.asarray(self._scales[:size] > 0)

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

    def nearest(self, query: Floats, allowed: Mask, count: int) -> Keys:
        """The `count` nearest passages among those allowed, in no order."""
        allowed = allowed & self.present(len(allowed))
        in_graph = allowed & self.graph.members(len(allowed))
        reachable = int(np.count_nonzero(in_graph))
        # Asking for more and filtering after is quicker than hnswlib's filter, a Python call per node.
        wanted = count * self.graph.size // max(reachable, 1)
        if reachable > wanted * GRAPH_COST > 0:
            found = self.graph.nearest(query, wanted)
            found = found[allowed[found]]
            if len(found) > count // 2:
                allowed ^= in_graph
                allowed[found] = True
        keys = np.flatnonzero(allowed)
        return keys if len(keys) <= count else best(keys, self.cosines(query, keys), count)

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
            self._scales[keys] = 1 / np.maximum(np.linalg.norm(codes.astype(np.float32), axis=1), 1)

    def _reserve(self, size: int) -> None:
        self._codes, self._scales = grown(self._codes, size), grown(self._scales, size)
