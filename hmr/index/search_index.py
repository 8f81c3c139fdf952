"""Keeps the catalog, the keywords, the vectors and the graph's file in step with SQLite."""

import logging
import threading
import time
from collections.abc import Collection
from pathlib import Path

import numpy as np

from hmr.index import snapshot
from hmr.index.arrays import Keys
from hmr.index.catalog import Catalog
from hmr.index.graph import Graph
from hmr.index.keywords import Keywords
from hmr.index.vectors import Vectors
from hmr.models.embedder import Floats
from hmr.store.database import Database
from hmr.worker import BREATH, Worker

log = logging.getLogger(__name__)

# How many vectors join the graph under one hold of the lock.
GRAPH_STEP = 8
# The file is rewritten whole, so it waits for a quiet moment and a worthwhile share of change.
QUIET_SECONDS = 1.0
UNSAVED_SHARE = 0.05


class SearchIndex:
    """Callers hold the store's lock, except for `close`."""

    def __init__(self, db: Database, path: Path, dimension: int) -> None:
        self._db = db
        self._path = path
        self._key = bytes.fromhex(db.meta("index_key"))
        self._file_lock = threading.Lock()
        self._saved = 0
        self._changed_at = time.monotonic()
        self._restoring = True
        self.catalog = Catalog(db)
        self.keywords = Keywords(db, self.catalog.size - 1)
        self.vectors = Vectors(db, dimension, self.catalog.size)
        self.worker = Worker("index", self._step)

    def refresh(self, memories: Collection[int]) -> None:
        """Follow a commit that touched these memories."""
        added, erased = self.catalog.refresh(memories)
        if len(erased):
            self.vectors.erase(erased)
            self._discard_file()
        if len(added):
            self.keywords.note_added(added)
            self.add_vectors(added)

    def add_vectors(self, keys: Keys) -> None:
        self.vectors.refresh(keys)
        self.worker.wake()

    def replace_vectors(self, dimension: int) -> None:
        self.vectors = Vectors(self._db, dimension, self.catalog.size)
        self._discard_file()

    def first_vector(self, memory: int) -> Floats | None:
        first = self.catalog.passages_of([memory])[:1]
        return self.vectors.of(first)[0] if self.vectors.present(self.catalog.size)[first].any() else None

    def without_vector(self) -> Keys:
        return np.flatnonzero((self.catalog["memory"] > 0) & ~self.vectors.present(self.catalog.size))

    def close(self) -> None:
        self.worker.stop()
        try:
            if self._is_worth_saving():
                self._save()
        except OSError as error:
            log.warning("The index file was not saved, so the next start rebuilds it: %s", error.strerror)

    def _step(self) -> float | None:
        if self._restoring:
            self._restore()
        self._db.pace.give_way()
        with self._db.reading():
            if self.vectors.graph.erased > max(100, self.vectors.graph.size // 4):
                self.vectors.graph = Graph(self.vectors.dimension)
            if len(waiting := self.vectors.outside_graph()):
                self._extend_graph(waiting[:GRAPH_STEP])
                return BREATH
        if not self._is_worth_saving():
            return None
        if (quiet := time.monotonic() - self._changed_at) < QUIET_SECONDS:
            return QUIET_SECONDS - quiet
        self._save()
        return 0

    def _extend_graph(self, keys: Keys) -> None:
        if len(keys):
            self.vectors.graph.add(keys, self.vectors.of(keys))
            self._changed_at = time.monotonic()

    def _is_worth_saving(self) -> bool:
        return self.vectors.graph.size > self._saved * (1 + UNSAVED_SHARE)

    def _restore(self) -> None:
        with self._file_lock:
            state = snapshot.read(self._path, self._key)
        with self._db.reading():
            self._restoring = False
            if state and state.pop("digest") == self.vectors.digest(keys := state.pop("keys")):
                self.vectors.graph = Graph(self.vectors.dimension, state, keys)
                self._saved = len(keys)
            elif self._path.exists():
                log.warning("The index file is damaged or out of date. Rebuilding it; recall works meanwhile.")
                self._discard_file()

    def _save(self) -> None:
        with self._db.reading():
            keys = self.vectors.graph.keys()
            state = self.vectors.graph.state() | {"keys": keys, "digest": self.vectors.digest(keys)}
            # Taken before the store's lock is let go, so that an erasure always comes after this write.
            self._file_lock.acquire()
        try:
            snapshot.write(self._path, self._key, state)
            self._saved = len(keys)
        finally:
            self._file_lock.release()

    def _discard_file(self) -> None:
        with self._file_lock:
            self._path.unlink(missing_ok=True)
            self._path.with_name(self._path.name + ".part").unlink(missing_ok=True)
            self._saved = 0
        self._changed_at = time.monotonic()
        self.worker.wake()
