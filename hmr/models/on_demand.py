"""A model that a background job loads when it is needed, and lets go when it has been idle."""

import logging
import threading
import time
from collections.abc import Callable
from pathlib import Path

from hmr.errors import ModelUnavailable
from hmr.models.cache import fetch, load_network, was_compiled
from hmr.models.network import Network

log = logging.getLogger(__name__)

# Long enough to load a compiled model, far too short to fetch one.
PATIENCE = 3.0
RETRY_SECONDS = 300
IDLE_SECONDS = 600
LOOK_AGAIN_SECONDS = 0.25


class OnDemand:
    """`wake` has the job runner call `step`. With `its_turn`, it is fetched unasked as soon as that is true."""

    def __init__(
        self, kind: str, name: str, cache: Path, wake: Callable[[], None], its_turn: Callable[[], bool] | None = None
    ) -> None:
        self.name, self._source, self._wake, self._its_turn = name, (kind, name, cache), wake, its_turn
        self.fetched = False
        self.problem: str | None = None
        self._tried = threading.Event()
        self._tried.set()
        self._wanted_at = self._used_at = self._retry_at = 0.0
        self._network: Network | None = None

    @property
    def loading(self) -> bool:
        return not self._tried.is_set() or bool(self._its_turn and not (self.fetched or self.problem))

    def get(self) -> Network:
        """Raises ModelUnavailable while the model is loading, and when it cannot be had."""
        self._used_at = time.monotonic()
        if network := self._network:
            return network
        if self._tried.is_set() and self._used_at >= self._retry_at:
            self._wanted_at = self._used_at
            self._tried.clear()
            self._wake()
        # A model that is on disk is worth its wait on a busy machine too.
        self._tried.wait(max(0, self._wanted_at + PATIENCE * (1 + 4 * self.fetched) - time.monotonic()))
        if network := self._network:
            return network
        raise ModelUnavailable(self.problem or f"{self.name} is still loading.")

    def step(self) -> float | None:
        """The background job."""
        wanted = not self._tried.is_set()
        if wanted or (self._its_turn and not self.fetched):
            if time.monotonic() < self._retry_at:
                return self._retry_at - time.monotonic()
            if self._its_turn and not (self._its_turn() or (wanted and was_compiled(*self._source))):
                return LOOK_AGAIN_SECONDS
            self._load(wanted)
            return 0
        if (left := self._used_at + IDLE_SECONDS - time.monotonic()) > 0 and self._network:
            return left
        self._network = None
        return None

    def _load(self, wanted: bool) -> None:
        try:
            if wanted:
                self._network, self._used_at = load_network(*self._source), time.monotonic()
            else:
                fetch(*self._source)
            self.fetched, self.problem = True, None
        except ModelUnavailable as error:
            log.warning("%s", error)
            self.fetched, self.problem, self._retry_at = False, str(error), time.monotonic() + RETRY_SECONDS
        finally:
            if wanted or self.problem:
                self._tried.set()
