"""Reads, beside the requests, what came in a batch or needs the language model."""

import logging
import time

from hmr.errors import ModelUnavailable
from hmr.store import claims, memories, unread
from hmr.understanding.language_model import LanguageModel, add_facts
from hmr.understanding.noticing import understand
from hmr.worker import BREATH, Worker
from hmr.workspace import Workspace

log = logging.getLogger(__name__)

SECONDS_PER_TURN = 0.01
RETRY_SECONDS = 30
LONG_QUEUE = 128


class Backlog:
    def __init__(self, workspace: Workspace, model: LanguageModel | None) -> None:
        self._workspace = workspace
        self.model = model
        self.model_problem: str | None = None
        self._retry_at = 0.0
        self._workers = [Worker("reading", self._step), *([Worker("language model", self._ask_model)] if model else [])]

    def start(self) -> None:
        for worker in self._workers:
            worker.start()

    def wake(self) -> None:
        for worker in self._workers:
            worker.wake()

    def close(self) -> None:
        for worker in self._workers:
            worker.stop(patience=1)

    def waiting(self) -> dict[str, int]:
        """A model that is away holds up nothing, so its queue isn't counted."""
        db = self._workspace.db
        for_model = unread.count(db, "model") if self.model and not self.model_problem else 0
        return {"to_read": unread.count(db, "rules"), "for_language_model": for_model}

    def add(self, key: int, *, has_facts: bool, for_rules: bool = True) -> None:
        """Queue a new memory, in the write that saves it."""
        if for_rules:
            unread.add(self._workspace.db, "rules", key)
        if self.model and not has_facts:
            unread.add(self._workspace.db, "model", key)

    def read(self, keys: list[int], *, briefly: bool = False) -> dict[int, list[int]]:
        """Read these in one commit, or `briefly` the first few. Returns what each may have superseded."""
        unseated: dict[int, list[int]] = {}
        index, deadline = self._workspace.index, time.monotonic() + SECONDS_PER_TURN
        with self._workspace.write() as ledger:
            for key in keys:
                vector = index.first_vector(key)
                awaits_its_vector = vector is None and self._vectors_come()
                if briefly and unseated and (time.monotonic() > deadline or awaits_its_vector):
                    break
                unseated[key] = []
                if unread.remove(ledger.db, "rules", key):
                    ledger.tick()
                    row = memories.get(ledger.db, key)
                    unseated[key] = understand(self._workspace, ledger, row, vector)
        return unseated

    def _vectors_come(self) -> bool:
        """A memory's vector helps to find what it contradicts, so one that is on its way is waited for."""
        embedding = self._workspace.embedding
        return embedding.live is not None and not embedding.mismatch

    def _step(self) -> float | None:
        self._workspace.db.pace.give_way()
        with self._workspace.read():
            if not (keys := unread.first(self._workspace.db, "rules", 50)):
                return None
            index = self._workspace.index
            # Reading would slow a long queue of vectors, and recall needs those first.
            vectors_first = index.first_vector(keys[0]) is None or len(index.without_vector()) > LONG_QUEUE
            if vectors_first and self._vectors_come():
                return 0.05
        self.read(keys, briefly=True)
        return BREATH

    def _ask_model(self) -> float | None:
        db = self._workspace.db
        if (wait := self._retry_at - time.monotonic()) > 0:
            return wait
        with self._workspace.read():
            rows = [memories.get(db, key) for key in unread.first(db, "model", 1)]
            if not (rows and self.model):
                return None
            if unread.among(db, [rows[0].key]):
                return 0.05  # The rules go first.
            known = claims.recent_keys(db, 40)
        try:
            facts = self.model.extract(rows[0], known) if rows[0].trusted else []
        except ModelUnavailable as error:
            if not self.model_problem:
                log.warning("%s Facts are drawn without it until it is back.", error)
            self.model_problem, self._retry_at = str(error), time.monotonic() + RETRY_SECONDS
            return 0
        self.model_problem = None
        with self._workspace.write() as ledger:
            # If it was edited meanwhile, it stays in the queue to be read again.
            if memories.exists(db, rows[0].key) and memories.get(db, rows[0].key) == rows[0]:
                unread.remove(db, "model", rows[0].key)
                add_facts(ledger, rows[0], facts)
        return 0
