"""The background jobs that draw facts from queued memories: with the rules, and with the language model."""

import logging
import time
from functools import partial
from itertools import takewhile

from hmr.errors import ModelUnavailable
from hmr.extraction.protocols import Extraction
from hmr.index.embedding import Embedding
from hmr.index.search_index import SearchIndex
from hmr.jobs import Runner
from hmr.operations.embed import LOT, Indexer
from hmr.operations.pipeline import Pipeline
from hmr.operations.supersede import note_of
from hmr.store import claims, memories, queues
from hmr.store.database import Database
from hmr.store.queues import Queue
from hmr.transaction import Reader

log = logging.getLogger(__name__)

READ_TOGETHER = 50
KNOWN_KEYS = 40
LOOK_AGAIN_SECONDS = 0.05
RETRY_SECONDS = 30
_READ_BY_RULES: tuple[Queue, ...] = ("rules", "pieces")


class QueuedExtraction:
    def __init__(
        self,
        reader: Reader,
        pipeline: Pipeline,
        index: SearchIndex,
        embedding: Embedding,
        indexer: Indexer,
        jobs: Runner,
    ) -> None:
        self._reader, self._pipeline, self._jobs = reader, pipeline, jobs
        self._index, self._embedding, self._indexer = index, embedding, indexer
        self._model_is_away = False
        self._retry_at = 0.0

    def waiting(self, db: Database) -> dict[str, int]:
        """A model that is away holds up nothing, so its queue isn't counted."""
        asks_model = "model" in self._pipeline.extractors and not self._model_is_away
        return {
            "to_read": sum(queues.count(db, queue, self._jobs.set_aside(queue)) for queue in _READ_BY_RULES),
            "for_language_model": queues.count(db, "model", self._jobs.set_aside("model")) if asks_model else 0,
        }

    def rules_step(self) -> float | None:
        set_aside = self._jobs.set_aside("rules")
        with self._reader.view() as timeline:
            if not (keys := queues.first(timeline.db, "rules", READ_TOGETHER, set_aside)):
                return self._jobs.rest("rules", set_aside)
            # A memory's vector helps to find what it contradicts, and recall needs a long queue of vectors first.
            coming = self._index.catalog["memory"][self._indexer.waiting()].tolist() if self._embedding.usable else []
        if len(coming) > LOT or not (keys := list(takewhile(lambda key: key not in coming, keys))):
            return LOOK_AGAIN_SECONDS
        self._jobs.attempt("rules", {key: key for key in keys}, partial(self._read, "rules"))
        return 0

    def model_step(self) -> float | None:
        if (wait := self._retry_at - time.monotonic()) > 0:
            return wait
        set_aside = self._jobs.set_aside("model")
        with self._reader.view() as timeline:
            if not (keys := queues.first(timeline.db, "model", 1, set_aside)):
                return self._jobs.rest("model", set_aside)
            if queues.among(timeline.db, "rules", keys) - self._jobs.set_aside("rules"):
                return LOOK_AGAIN_SECONDS  # The rules go first.
        try:
            self._jobs.attempt("model", {keys[0]: keys[0]}, partial(self._read, "model"))
            self._model_is_away = False
        except ModelUnavailable as error:
            if not self._model_is_away:
                log.warning("%s Facts are drawn without it until it is back.", error)
            self._model_is_away, self._retry_at = True, time.monotonic() + RETRY_SECONDS
        return 0

    def _read(self, queue: Queue, keys: list[int]) -> None:
        with self._reader.snapshot() as timeline:
            db = timeline.db
            rows = [memories.get(db, key) for key in sorted(queues.among(db, queue, keys))]
            known_keys = claims.recent_keys(db, rows[0].project, KNOWN_KEYS) if rows and queue == "model" else []
        extracted = {}
        for row in rows:
            self._jobs.give_way()
            note = note_of(row)
            extraction = self._pipeline.extractors[queue].extract(note, known_keys) if row.trusted else Extraction()
            extracted[row.key] = note, extraction
        self._pipeline.read_late(queue, extracted)
