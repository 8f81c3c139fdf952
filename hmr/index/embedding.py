"""The embedder in use: whether it is ready, and whether it is the one that made the store's vectors."""

import json
import logging
import time
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from hmr.errors import IndexMismatch, ModelUnavailable, TextRefused
from hmr.models.embedder import PROBES, Embedder, Fingerprint, unit
from hmr.models.network import Floats, in_batches
from hmr.settings import DEFAULT_MODEL
from hmr.store.database import Database

log = logging.getLogger(__name__)

REMOTE_LOT = 64
STEP_CHARS = 1600
# The first and the longest pause, for a remote embedder and a local one. Fetching a model again costs more.
RETRY_SECONDS = {True: (0.5, 10), False: (30, 900)}


class Embedded(NamedTuple):
    """Vectors, with what made them: the embedder can change before they are used."""

    vectors: Floats
    made_by: Fingerprint


def stored_fingerprint(db: Database) -> Fingerprint | None:
    text = db.meta("fingerprint")
    return Fingerprint(**json.loads(text)) if text else None


class Embedding:
    """`on_lost` is called when the embedder has to be connected again, and `give_way` between steps of slow work."""

    def __init__(
        self,
        embedder: Embedder,
        stored: Fingerprint | None,
        has_vectors: Callable[[], bool],
        on_lost: Callable[[], None],
        give_way: Callable[[], None],
    ) -> None:
        self.embedder, self.stored = embedder, stored
        self._has_vectors, self._on_lost, self._give_way = has_vectors, on_lost, give_way
        self.live: Fingerprint | None = None
        """The embedder's fingerprint while it is ready, otherwise None."""
        self.problem: str | None = None
        self.mismatch = bool(stored and not stored.names(embedder) and has_vectors())
        self.retry_at = 0.0
        self._failures = 0

    @property
    def usable(self) -> bool:
        return self.live is not None and not self.mismatch

    @property
    def made_by_default(self) -> bool:
        """Whether the vectors are the default model's. Our small models are fitted to it, and it reads only English."""
        return bool(self.stored and self.stored.model == DEFAULT_MODEL)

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
        return self._if_ready([self.embedder.prefixes[0] + text], hurry=True)

    def documents(self, texts: Sequence[str], *, hurry: bool = True) -> Embedded | None:
        """None when the embedder is away. Raises TextRefused."""
        return self._if_ready([self.embedder.prefixes[1] + text for text in texts], hurry)

    def fits(self, embedded: Embedded) -> bool:
        """Whether these vectors may meet the index. Ask inside the transaction or the view that uses them."""
        return embedded.made_by is self.live and not self.mismatch

    def embed(self, texts: Sequence[str], live: Fingerprint, *, hurry: bool) -> Floats:
        try:
            if self.embedder.remote:
                lots = (texts[at : at + REMOTE_LOT] for at in range(0, len(texts), REMOTE_LOT))
                vectors = np.concatenate([self._embed_remotely(lot, live, hurry) for lot in lots])
            else:
                vectors = unit(self.embedder.embed(texts) if hurry else self._embed_in_steps(texts))
        except ModelUnavailable as error:
            self.embedder.embed(PROBES[:1], hurry=hurry)  # If this fails too, the embedder is away.
            raise TextRefused(f"The embedder takes other text, but not this. {error}") from None
        self._failures = 0
        return vectors

    def compare(self, live: Fingerprint) -> bool:
        """Takes `live` as the embedder's fingerprint. False if the store has no vectors, and has to adopt it first."""
        matches = bool(self.stored and self.stored.matches(live))
        if not (matches or self._has_vectors()):
            return False
        self.mismatch, self.live, self.problem = not matches, live, None
        if self.mismatch:
            log.warning("%s", self.mismatch_warning)
        return True

    def lose(self, problem: str) -> None:
        if problem != self.problem:
            log.warning("%s Until then, recall uses keywords alone.", problem)
        first, longest = RETRY_SECONDS[self.embedder.remote]
        self.retry_at = time.monotonic() + min(first * 2 ** min(self._failures, 10), longest)
        self._failures += 1
        self.live, self.problem = None, problem
        self._on_lost()

    def _embed_remotely(self, texts: Sequence[str], live: Fingerprint, hurry: bool) -> Floats:
        # A server can swap its model at any moment, so every request carries a probe.
        vectors = unit(self.embedder.embed([*texts, PROBES[0]], hurry=hurry))
        if live.recognises(vectors[-1]):
            return vectors[:-1]
        if not self.compare(Fingerprint.of(self.embedder)):
            self.live = None
            self._on_lost()
        raise IndexMismatch(self.mismatch_warning)

    def _embed_in_steps(self, texts: Sequence[str]) -> Floats:
        def step(group: list[int]) -> Floats:
            self._give_way()
            return self.embedder.embed([texts[at] for at in group])

        return in_batches(step, list(map(len, texts)), STEP_CHARS)

    def _if_ready(self, texts: list[str], hurry: bool) -> Embedded | None:
        live = self.live
        if live is None or self.mismatch or not texts:
            return None
        try:
            return Embedded(self.embed(texts, live, hurry=hurry), live)
        except TextRefused:
            raise
        except ModelUnavailable as error:
            self.lose(str(error))
        except IndexMismatch:
            pass  # `mismatch` is set, and the caller reports that.
        return None
