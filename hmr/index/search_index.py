"""The catalog, the keywords and the vectors together, and the upkeep of the graph and its file."""

import logging
import threading
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from hmr.index import array_file
from hmr.index.catalog import Catalog, Keys
from hmr.index.keywords import Keywords
from hmr.index.vectors import Graph, Vectors
from hmr.models.network import Floats
from hmr.store import passages
from hmr.store.database import Database

log = logging.getLogger(__name__)

# How many vectors join or leave the graph under one hold of the lock.
GRAPH_STEP = 8
# Between two holds, or this thread would take the lock again before any other.
BREATH = 0.0003
# The file is rewritten whole, so it waits for a quiet moment and a worthwhile share of change.
QUIET_SECONDS = 1.0
UNSAVED_SHARE = 0.05


class SearchIndex:
    """Hold `lock` to use the three parts. Nobody may hold it while waiting for a write or a model."""

    def __init__(self, db: Database, path: Path, dimension: int, saved: Mapping[str, Any] | None = None) -> None:
        self.lock = threading.RLock()
        self.catalog = Catalog(db, saved)
        self.keywords = Keywords(db)
        self.vectors = (
            Vectors((), dimension, 0) if saved else Vectors(passages.vectors(db), dimension, self.catalog.size)
        )
        if saved:
            self.vectors.restore(saved)
        self._path = path
        self._key = bytes.fromhex(db.meta("index_key"))
        self._file_lock = threading.Lock()
        self._saved = 0
        self._changed_at = time.monotonic()
        self._restoring = True

    def without_vector(self) -> Keys:
        return np.flatnonzero((self.catalog["memory"] > 0) & ~self.vectors.present(self.catalog.size))

    def has_vectors(self) -> bool:
        with self.lock:
            return bool(self.vectors.present(self.catalog.size).any())

    def first_vector(self, memory: int) -> Floats | None:
        with self.lock:
            first = self.catalog.passages_of([memory])[:1]
            return self.vectors.of(first)[0] if self.vectors.present(self.catalog.size)[first].any() else None

    def tend_graph(self) -> float | None:
        """One step of the background job. Returns the seconds until the next, or None if there is nothing to do."""
        if self._restoring:
            self._restore()
        with self.lock:
            if self.vectors.renew_graph():
                self._saved = 0
            graph, outside = self.vectors.graph, self.vectors.outside_graph()
            first = int(outside.argmax())
            waiting = first + np.flatnonzero(outside[first : first + GRAPH_STEP])
            if len(waiting) or graph.to_scrub:
                graph.scrub(GRAPH_STEP)
                if len(waiting):
                    graph.add(waiting, self.vectors.of(waiting))
                self._changed_at = time.monotonic()
                return BREATH
        if not self._is_worth_saving():
            return None
        if (quiet := time.monotonic() - self._changed_at) < QUIET_SECONDS:
            return QUIET_SECONDS - quiet
        self._save()
        return 0

    def discard_file(self) -> None:
        """Call it without the lock, after vectors were erased: it waits for a save that is under way."""
        with self._file_lock:
            self._path.unlink(missing_ok=True)
            self._path.with_name(self._path.name + ".part").unlink(missing_ok=True)
            self._saved = 0
        self._changed_at = time.monotonic()

    def close(self) -> None:
        try:
            if self._is_worth_saving():
                self._save()
        except OSError as error:
            log.warning("The index file was not saved, so the next start rebuilds it: %s", error.strerror)

    def _is_worth_saving(self) -> bool:
        return self.vectors.graph.size > self._saved * (1 + UNSAVED_SHARE)

    def _restore(self) -> None:
        with self._file_lock:
            state = array_file.read(self._path, self._key)
        with self.lock:
            self._restoring = False
            if state and state.pop("digest") == self.vectors.digest(keys := state.pop("keys")):
                self.vectors.graph = Graph.restored(self.vectors.dimension, state, keys)
                self._saved = len(keys)
                return
        if self._path.exists():
            log.warning("The index file is damaged or out of date. Rebuilding it; recall works meanwhile.")
            self.discard_file()

    def _save(self) -> None:
        with self.lock:
            graph = self.vectors.graph
            graph.scrub(len(graph.to_scrub))
            keys = graph.keys()
            state = graph.state() | {"keys": keys, "digest": self.vectors.digest(keys)}
            # Taken before the index's lock is let go, so that an erasure's `discard_file` comes after this write.
            self._file_lock.acquire()
        try:
            array_file.write(self._path, self._key, state)
            self._saved = len(keys)
        finally:
            self._file_lock.release()
