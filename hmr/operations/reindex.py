"""Embeds every passage again, beside the old vectors, while the store goes on serving."""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress

from hmr.errors import IndexMismatch, ModelUnavailable, TextRefused
from hmr.index.embedding import Embedding
from hmr.index.vectors import encode
from hmr.operations.embed import LOT, Indexer
from hmr.records import Progress
from hmr.store import passages
from hmr.transaction import Writer


class Reindexer:
    def __init__(self, writer: Writer, indexer: Indexer, embedding: Embedding, give_way: Callable[[], None]) -> None:
        self._writer, self._indexer, self._embedding, self._give_way = writer, indexer, embedding, give_way
        self._lock = threading.Lock()
        self._running: Future[None] | None = None
        self.progress: Progress | None = None

    def run(self) -> None:
        """Returns when done. A call made during a rebuild shares it."""
        with self._lock:
            shared = self._running
            outcome = self._running = shared or Future()
        if not shared:
            try:
                self._rebuild()
                outcome.set_result(None)
            except BaseException as error:  # noqa: BLE001  Raised below, for every caller.
                outcome.set_exception(error)
            finally:
                self.progress = self._running = None
        outcome.result()

    def _rebuild(self) -> None:
        self.progress = Progress(done=0, total=0)
        try:
            try:
                self._embed_all()
            except IndexMismatch:
                self._embed_all()  # The server swapped its model part-way. Start over with the new one.
        except IndexMismatch:
            raise ModelUnavailable("The embedder keeps changing. Try again once it has settled.") from None

    def _embed_all(self) -> None:
        live = self._indexer.connect()
        with self._writer.transaction() as ledger:
            db = ledger.db
            passages.drop_next_vectors(db)
            total = passages.count(db)
        last = done = 0
        while True:
            self.progress = Progress(done=done, total=max(done, total))
            with self._writer.turn():
                # Writes made meanwhile are reached in their turn.
                if not (lot := dict(passages.texts(db, passages.keys_after(db, last, LOT)))):
                    self._indexer.adopt(live, rebuilt=True)
                    return
            with suppress(TextRefused):  # The background job embeds the rest of this lot, and reports the culprit.
                vectors = self._embedding.embed([live.prefixes[1] + text for text in lot.values()], live, hurry=False)
                self._give_way()
                with self._writer.transaction():
                    passages.put_vectors(db, "next_vectors", zip(lot, encode(vectors), strict=True))
            last, done = max(lot), done + len(lot)
