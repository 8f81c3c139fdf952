"""Reports on an open store."""

import os
import time
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Literal

import numpy as np

from hmr import __version__
from hmr.index.embedding import Embedding
from hmr.index.search_index import SearchIndex
from hmr.jobs import Runner
from hmr.models.on_demand import OnDemand
from hmr.operations.answer import Answerer
from hmr.operations.embed import Indexer
from hmr.operations.extract_queued import QueuedExtraction
from hmr.operations.judge import Judging
from hmr.operations.reindex import Reindexer
from hmr.operations.watch import Watcher
from hmr.records import Health, HealthCode, Report, SetAside
from hmr.store import backups, claims, memories, passages, questions, queues, states
from hmr.store.connections import Connections
from hmr.store.database import DAMAGED, Database
from hmr.text.words import is_english
from hmr.transaction import Reader

MOST_SET_ASIDE = 100
LANGUAGE_SAMPLE, FOREIGN_SHARE = 200, 0.1
_MULTILINGUAL = (
    "Many memories are not in English, which is all that this embedder reads well. "
    "Set HMR_ST_MODEL=paraphrase-multilingual-MiniLM-L12-v2, restart, and reindex."
)


@dataclass
class Monitor:
    connections: Connections
    reader: Reader
    index: SearchIndex
    embedding: Embedding
    jobs: Runner
    indexer: Indexer
    reindexer: Reindexer
    queued: QueuedExtraction
    reranker: OnDemand
    judging: Judging
    answerer: Answerer
    watcher: Watcher

    def health(self) -> Health:
        embedding, progress = self.embedding, self.reindexer.progress
        with self.reader.view() as timeline:
            status: Literal["starting", "ok"] = "ok" if embedding.live else "starting"
            code, warning = self._trouble()
            return Health(
                status="degraded" if warning else status,
                version=__version__,
                embedding_provider=embedding.embedder.provider,
                embedding_model=embedding.embedder.model,
                total_memories=self.index.catalog.memories,
                synced=status == "ok" and not (warning or progress or any(self._background(timeline.db).values())),
                warning=warning,
                code=code,
                reindex=progress,
            )

    def report(self) -> Report:
        index, stored, database, key = self.index, self.embedding.stored, self.connections.path, self.connections.key
        with self.reader.view() as timeline:
            health, background = self.health(), self._background(timeline.db)
            sizes = {
                "vectors": int(index.vectors.present(index.catalog.size).sum()),
                "in_graph": index.vectors.graph.size,
            }
        with self.reader.snapshot() as timeline:
            db = timeline.db
            counts = {"memories": health.total_memories, "passages": passages.count(db), "facts": claims.count(db)}
            counts |= {"open_questions": questions.count_open(db), "states": states.count(db)}
            set_aside = self._set_aside(db)
            english = list(map(is_english, memories.latest_openings(db, LANGUAGE_SAMPLE)))
        foreign = self.embedding.made_by_default and english.count(False) > FOREIGN_SHARE * len(english)
        return Report(
            **dict(health),
            pid=os.getpid(),
            storage_path=str(database.parent),
            counts=counts,
            disk_bytes=self._disk_bytes(),
            fingerprint=stored and {"provider": stored.provider, "model": stored.model, "dimension": stored.dimension},
            index=sizes,
            encryption={"enabled": key is not None, "key": key and key.origin},
            background=background,
            backups=[str(path) for path in backups.of_kinds(database, "manual", *backups.AUTOMATIC)],
            set_aside=set_aside,
            judge=self.judging.status(),
            reader=self.answerer.status(),
            advice=_MULTILINGUAL if foreign else None,
        )

    def _trouble(self) -> tuple[HealthCode | None, str | None]:
        embedding = self.embedding
        if self.connections.damaged.is_set():
            return "damaged", DAMAGED
        if embedding.mismatch:
            return "index_mismatch", " ".join(filter(None, [embedding.mismatch_warning, embedding.problem]))
        if problem := embedding.problem:
            return "model_unavailable", f"{problem} Saves work, and recall uses keywords until the embedder is back."
        return None, None

    def _background(self, db: Database) -> dict[str, int]:
        return {
            "to_embed": len(self.indexer.waiting()),
            "to_add_to_graph": int(np.count_nonzero(self.index.vectors.outside_graph())),
            "to_erase_from_backups": queues.count_erased(db),
            "models_loading": self.reranker.loading + (self.answerer.status().state == "loading"),
            **self.queued.waiting(db),
            "paths_to_sync": self.watcher.waiting,
            "to_judge": self.judging.waiting(db),
        }

    def _set_aside(self, db: Database) -> list[SetAside]:
        """Once for each job and memory, however many of its passages failed."""
        failures = {(each.job, each.memory): each for each in self.jobs.failures()}
        return [
            SetAside(
                job=job,
                memory_id=memories.id_of(db, memory) if memory else None,
                problem=problem,
                attempts=attempts,
                retry_at=datetime.now(UTC) + timedelta(seconds=retry_at - time.monotonic()),
            )
            for job, memory, problem, attempts, retry_at in list(failures.values())[:MOST_SET_ASIDE]
            if not memory or memories.exists(db, memory)
        ]

    def _disk_bytes(self) -> int:
        total = 0
        for path in self.connections.path.parent.rglob("*"):
            with suppress(FileNotFoundError):  # A draft can be renamed between the listing and the look.
                total += path.stat().st_size
        return total
