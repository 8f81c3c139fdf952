"""The embedder in use, whether it is the store's own, and the passages still waiting for it."""

import json
import logging
import threading
import time
from collections.abc import Sequence
from dataclasses import asdict
from typing import NamedTuple

import numpy as np

from hmr.errors import IndexMismatch, ModelUnavailable
from hmr.index.search_index import SearchIndex
from hmr.index.vectors import encode
from hmr.models.embedder import Embedder, Floats, in_batches, unit
from hmr.models.fingerprint import PROBES, Fingerprint
from hmr.store import passages
from hmr.store.database import Database
from hmr.worker import Worker

log = logging.getLogger(__name__)

REMOTE_LOT = 64
BACKLOG_LOT = 128
STEP_CHARS = 1600
# A server is cheap to ask again. Fetching and compiling a model is not.
RETRY_SECONDS = {True: (0.5, 10), False: (30, 900)}


class Embedded(NamedTuple):
    """Vectors, with what made them: the embedder can change before they are used."""

    vectors: Floats
    made_by: Fingerprint


def stored_fingerprint(db: Database) -> Fingerprint | None:
    text = db.meta("fingerprint")
    return Fingerprint(**json.loads(text)) if text else None


class Embedding:
    def __init__(self, db: Database, index: SearchIndex, embedder: Embedder) -> None:
        self._db = db
        self._index = index
        self.embedder = embedder
        self.stored = stored_fingerprint(db)
        self.live: Fingerprint | None = None
        """The embedder's fingerprint while it is ready, otherwise None."""
        self.problem: str | None = None
        self.mismatch = bool(self.stored and not self.stored.names(embedder) and self._has_vectors())
        self._connecting = threading.Lock()
        self._failures = 0
        self._retry_at = 0.0
        self.worker = Worker("embedding", self._step)

    @property
    def mismatch_warning(self) -> str:
        was = f"{self.stored.provider} {self.stored.model}" if self.stored else ""
        now = f"{self.embedder.provider} {self.embedder.model}"
        change = (
            f"{now} has changed since it made the index" if was == now else f"The index was made by {was}, not {now}"
        )
        return f"{change}. POST /reindex rebuilds it; no memory is lost, and saves work meanwhile."

    def require_match(self) -> None:
        if self.mismatch:
            raise IndexMismatch(self.mismatch_warning)

    def query(self, text: str) -> Embedded | None:
        return self._if_ready([self.embedder.prefixes[0] + text])

    def documents(self, texts: Sequence[str], *, hurry: bool = True) -> Embedded | None:
        """None when the embedder is away. The passages are then embedded when it returns."""
        return self._if_ready([self.embedder.prefixes[1] + text for text in texts], hurry)

    def fits(self, embedded: Embedded) -> bool:
        """Whether these vectors may meet the index. Ask under the store's lock."""
        return embedded.made_by is self.live and not self.mismatch

    def embed(self, texts: Sequence[str], live: Fingerprint, *, hurry: bool) -> Floats:
        if not self.embedder.remote:
            return unit(self.embedder.embed(texts) if hurry else self._embed_in_steps(texts))
        lots = []
        for at in range(0, len(texts), REMOTE_LOT):
            # A server can swap its model at any moment, so every request carries a probe.
            vectors = unit(self.embedder.embed([*texts[at : at + REMOTE_LOT], PROBES[0]], hurry=hurry))
            if not live.recognises(vectors[-1]):
                self._compare(Fingerprint.of(self.embedder))
                raise IndexMismatch(self.mismatch_warning)
            lots.append(vectors[:-1])
        return np.concatenate(lots)

    def connect(self) -> Fingerprint:
        """Load the embedder if need be, however long that takes."""
        with self._connecting:
            if live := self.live:
                return live
            try:
                self.embedder.load()
                live = Fingerprint.of(self.embedder)
            except ModelUnavailable as error:
                self.lose(str(error))
                raise
            except Exception as error:
                self.lose(f"The embedder failed to load ({type(error).__name__}). See the daemon's log.")
                raise
            self._compare(live)
            return live

    def lose(self, problem: str) -> None:
        if problem != self.problem:
            log.warning("%s Until then, recall uses keywords alone.", problem)
        first, longest = RETRY_SECONDS[self.embedder.remote]
        self._retry_at = time.monotonic() + min(first * 2 ** min(self._failures, 10), longest)
        self._failures += 1
        self.live, self.problem = None, problem
        self.worker.wake()

    def adopt(self, live: Fingerprint) -> None:
        """Make `next_vectors` the store's vectors, and `live` its fingerprint, in one commit."""
        with self._db.reading():
            with self._db.writing():
                passages.adopt_next_vectors(self._db)
                self._db.set_meta("fingerprint", json.dumps(asdict(live)))
            self._index.replace_vectors(live.dimension)
            self.stored, self.live, self.mismatch, self.problem = live, live, False, None
        self.worker.wake()

    def close(self) -> None:
        # Loading can take minutes and holds nothing worth waiting for.
        self.worker.stop(patience=1 if self._connecting.locked() else 5)

    def _embed_in_steps(self, texts: Sequence[str]) -> Floats:
        def step(group: list[int]) -> Floats:
            self._db.pace.give_way()
            return self.embedder.embed([texts[at] for at in group])

        return in_batches(step, list(map(len, texts)), STEP_CHARS)

    def _if_ready(self, texts: list[str], hurry: bool = True) -> Embedded | None:
        live = self.live
        if live is None or self.mismatch or not texts:
            return None
        try:
            return Embedded(self.embed(texts, live, hurry=hurry), live)
        except ModelUnavailable as error:
            self.lose(str(error))
        except IndexMismatch:
            self.worker.wake()
        return None

    def _compare(self, live: Fingerprint) -> None:
        with self._db.reading():
            matches = bool(self.stored and self.stored.matches(live))
            if not matches and not self._has_vectors():
                with self._db.writing():
                    passages.drop_next_vectors(self._db)
                self.adopt(live)
            else:
                self.mismatch, self.live, self.problem = not matches, live, None
        if self.mismatch:
            log.warning("%s", self.mismatch_warning)
        else:
            log.info("Ready, with %s.", live.model)
        self.worker.wake()

    def _has_vectors(self) -> bool:
        return bool(self._db.value("SELECT EXISTS (SELECT 1 FROM vectors)"))

    def _step(self) -> float | None:
        if self.live is None:
            if (wait := self._retry_at - time.monotonic()) > 0:
                return wait
            try:
                self.connect()
            except ModelUnavailable:
                return 0  # Already reported, and the next try is scheduled.
        if self.mismatch:
            return None
        with self._db.reading():
            waiting = dict(passages.texts(self._db, self._index.without_vector()[:BACKLOG_LOT].tolist()))
        if not waiting:
            self._failures = 0
            return None
        embedded = self.documents(list(waiting.values()), hurry=False)
        self._db.pace.give_way()
        with self._db.reading():
            if embedded and self.fits(embedded):
                with self._db.writing():
                    passages.put_vectors(self._db, "vectors", zip(waiting, encode(embedded.vectors), strict=True))
                self._index.add_vectors(np.array(list(waiting)))
        return 0
