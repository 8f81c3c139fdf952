"""Reports on an open store."""

import os
from contextlib import suppress
from pathlib import Path
from typing import Literal

from hmr import __version__
from hmr.models.on_demand import OnDemand
from hmr.operations.reindex import Reindexer
from hmr.records import Health, Report
from hmr.store import backups, queues
from hmr.store.database import DAMAGED
from hmr.store.folder import DATABASE
from hmr.store.keys import Key
from hmr.times import FOREVER
from hmr.understanding.backlog import Backlog
from hmr.workspace import Workspace

_COUNTS = {
    "memories": "SELECT count(*) FROM memories",
    "passages": "SELECT count(*) FROM passages",
    "facts": f"SELECT count(*) FROM claims WHERE known_to = {FOREVER} AND state = 'accepted'",
    "open_questions": f"SELECT count(*) FROM questions WHERE known_to = {FOREVER}",
    "states": "SELECT count(*) FROM states",
}


class Monitor:
    def __init__(
        self,
        workspace: Workspace,
        reindexer: Reindexer,
        reranker: OnDemand,
        backlog: Backlog,
        folder: Path,
        key: Key | None,
    ) -> None:
        self._workspace = workspace
        self._reindexer = reindexer
        self._reranker = reranker
        self._backlog = backlog
        self._folder = folder
        self._key = key

    def health(self) -> Health:
        embedding, progress = self._workspace.embedding, self._reindexer.progress
        with self._workspace.read():
            status: Literal["starting", "ok", "degraded"] = "ok" if embedding.live else "starting"
            warning = None
            if self._workspace.db.damaged:
                warning = DAMAGED
            elif embedding.mismatch:
                warning = " ".join(filter(None, [embedding.mismatch_warning, embedding.problem]))
            elif embedding.problem:
                warning = f"{embedding.problem} Saves work, and recall uses keywords until the embedder is back."
            return Health(
                status="degraded" if warning else status,
                version=__version__,
                embedding_provider=embedding.embedder.provider,
                embedding_model=embedding.embedder.model,
                total_memories=self._workspace.index.catalog.memories,
                synced=status == "ok" and not (warning or progress or any(self._background().values())),
                warning=warning,
                reindex=progress,
            )

    def report(self) -> Report:
        index = self._workspace.index
        with self._workspace.read():
            stored = self._workspace.embedding.stored
            return Report(
                **dict(self.health()),
                pid=os.getpid(),
                storage_path=str(self._folder),
                counts={name: self._workspace.db.value(sql) for name, sql in _COUNTS.items()},
                disk_bytes=self._disk_bytes(),
                fingerprint=stored
                and {"provider": stored.provider, "model": stored.model, "dimension": stored.dimension},
                index={
                    "vectors": int(index.vectors.present(index.catalog.size).sum()),
                    "in_graph": index.vectors.graph.size,
                },
                encryption={"enabled": self._key is not None, "key": self._key and self._key.origin},
                background=self._background(),
                backups=[str(path) for path in backups.of_kinds(self._folder / DATABASE, "manual", *backups.AUTOMATIC)],
            )

    def _background(self) -> dict[str, int]:
        index = self._workspace.index
        return {
            "to_embed": len(index.without_vector()),
            "to_add_to_graph": len(index.vectors.outside_graph()),
            "to_erase_from_backups": queues.count(self._workspace.db),
            "models_loading": int(self._reranker.loading),
            **self._backlog.waiting(),
        }

    def _disk_bytes(self) -> int:
        total = 0
        for path in self._folder.rglob("*"):
            with suppress(FileNotFoundError):  # A draft can be renamed between the listing and the look.
                total += path.stat().st_size
        return total
