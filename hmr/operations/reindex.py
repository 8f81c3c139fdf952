"""Embeds every passage again, beside the old vectors, while the store goes on serving."""

import threading
from concurrent.futures import Future

from hmr.errors import IndexMismatch, ModelUnavailable
from hmr.index.embedding import Embedding
from hmr.index.vectors import encode
from hmr.pace import in_background
from hmr.records import Progress
from hmr.store import passages
from hmr.store.database import Database

LOT = 128


class Reindexer:
    def __init__(self, db: Database, embedding: Embedding) -> None:
        self._db = db
        self._embedding = embedding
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

    @in_background()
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
        db, embedding = self._db, self._embedding
        live = embedding.connect()
        with db.writing():
            passages.drop_next_vectors(db)
            total = db.value("SELECT count(*) FROM passages")
        last = done = 0
        while True:
            self.progress = Progress(done=done, total=max(done, total))
            with db.reading():
                # Keys only grow, so writes made meanwhile are reached in their turn.
                lot = dict(passages.texts(db, passages.keys_after(db, last, LOT)))
                if not lot:
                    embedding.adopt(live)
                    return
            vectors = embedding.embed([live.prefixes[1] + text for text in lot.values()], live, hurry=False)
            db.pace.give_way()
            with db.writing():
                passages.put_vectors(db, "next_vectors", zip(lot, encode(vectors), strict=True))
            last, done = max(lot), done + len(lot)
