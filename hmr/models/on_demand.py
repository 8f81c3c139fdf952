"""A model that a background job loads when it is first needed."""

import logging
import threading
import time
from collections.abc import Callable
from pathlib import Path

from hmr.errors import ModelUnavailable
from hmr.models.cache import load_network
from hmr.models.network import Network

log = logging.getLogger(__name__)

# Long enough to load a compiled model, far too short to fetch one.
PATIENCE = 3.0
RETRY_SECONDS = 300


class OnDemand:
    """`wake` has the job runner call `load_if_wanted`."""

    def __init__(self, kind: str, name: str, cache: Path, wake: Callable[[], None]) -> None:
        self._source, self._wake = (kind, name, cache), wake
        self._tried = threading.Event()
        self._tried.set()
        self._wanted_at = -float("inf")
        self._network: Network | None = None
        self._problem = ""

    @property
    def loading(self) -> bool:
        return not self._tried.is_set()

    def get(self) -> Network:
        """Raises ModelUnavailable while the model is loading, and when it cannot be had."""
        if not (self._network or self.loading) and time.monotonic() - self._wanted_at > RETRY_SECONDS:
            self._problem, self._wanted_at = f"{self._source[1]} is still loading.", time.monotonic()
            self._tried.clear()
            self._wake()
        self._tried.wait(max(0, self._wanted_at + PATIENCE - time.monotonic()))
        if self._network is None:
            raise ModelUnavailable(self._problem)
        return self._network

    def load_if_wanted(self) -> None:
        if self.loading:
            try:
                self._network = load_network(*self._source)
            except ModelUnavailable as error:
                log.warning("%s", error)
                self._problem = str(error)
            finally:
                self._tried.set()
