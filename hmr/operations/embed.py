"""Connects the embedder, and gives passages the vectors that they were saved without."""

import json
import logging
import threading
import time
from dataclasses import asdict

import numpy as np

from hmr.errors import ModelUnavailable
from hmr.index.catalog import Keys
from hmr.index.embedding import Embedding
from hmr.index.search_index import SearchIndex
from hmr.index.vectors import Vectors, encode
from hmr.jobs import Runner
from hmr.models.embedder import Fingerprint
from hmr.store import passages
from hmr.transaction import Reader, Writer

log = logging.getLogger(__name__)

LOT = 128


class Indexer:
    def __init__(self, reader: Reader, writer: Writer, index: SearchIndex, embedding: Embedding, jobs: Runner) -> None:
        self._reader, self._writer, self._index, self._embedding, self._jobs = reader, writer, index, embedding, jobs
        self._connecting = threading.Lock()

    def connect(self) -> Fingerprint:
        """Loads the embedder if need be, however long that takes."""
        embedding = self._embedding
        with self._connecting:
            if live := embedding.live:
                return live
            try:
                embedding.embedder.load()
                live = Fingerprint.of(embedding.embedder)
            except ModelUnavailable as error:
                embedding.lose(str(error))
                raise
            except Exception as error:
                embedding.lose(f"The embedder failed to load ({type(error).__name__}). See the daemon's log.")
                raise
            if not embedding.compare(live):
                self.adopt(live, rebuilt=False)
            if embedding.usable:
                log.info("Ready, with %s.", live.model)
            self._jobs.wake("embed", "judge")
            return live

    def adopt(self, live: Fingerprint, *, rebuilt: bool) -> None:
        """Makes `live` the store's fingerprint, in one commit with the vectors that a rebuild made."""
        index, embedding = self._index, self._embedding
        with self._writer.lock:
            with self._writer.transaction() as ledger:
                if not rebuilt:
                    passages.drop_next_vectors(ledger.db)
                passages.adopt_next_vectors(ledger.db)
                ledger.db.set_meta("fingerprint", json.dumps(asdict(live)))
                vectors = Vectors(passages.vectors(ledger.db), live.dimension, index.catalog.size)
            with index.lock:
                index.vectors = vectors
                embedding.stored, embedding.live, embedding.mismatch, embedding.problem = live, live, False, None
            index.discard_file()
        self._jobs.wake("embed", "graph", "judge")

    def waiting(self, set_aside: set[int] | None = None) -> Keys:
        """The passages whose vectors are on their way. Hold the index's lock."""
        keys = self._index.without_vector()
        return keys[~np.isin(keys, list(self._jobs.set_aside("embed") if set_aside is None else set_aside))]

    def step(self) -> float | None:
        """The background job."""
        embedding = self._embedding
        if embedding.live is None:
            if (wait := embedding.retry_at - time.monotonic()) > 0:
                return wait
            try:
                self.connect()
            except ModelUnavailable:
                return 0  # /health reports it, and the next try is scheduled.
        if embedding.mismatch:
            return None
        set_aside = self._jobs.set_aside("embed")
        with self._reader.view() as timeline:
            keys = self.waiting(set_aside)[:LOT]
            owners = dict(zip(keys.tolist(), self._index.catalog["memory"][keys].tolist(), strict=True))
            texts = dict(passages.texts(timeline.db, owners))
        if not owners:
            return self._jobs.rest("embed", set_aside)
        self._jobs.attempt("embed", owners, lambda lot: self._embed({key: texts[key] for key in lot}))
        return 0

    def _embed(self, texts: dict[int, str]) -> None:
        embedded = self._embedding.documents(list(texts.values()), hurry=False)
        self._jobs.give_way()
        with self._writer.lock:
            if embedded and self._embedding.fits(embedded):
                with self._writer.transaction() as ledger:
                    passages.put_vectors(ledger.db, "vectors", zip(texts, encode(embedded.vectors), strict=True))
                    stored = list(passages.vectors(ledger.db, texts))
                with self._index.lock:
                    self._index.vectors.add(stored)
        self._jobs.wake("graph")
