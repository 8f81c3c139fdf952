"""A model that is loaded, beside the request, when it is first needed."""

import logging
import threading
import time
from pathlib import Path

from hmr.errors import ModelUnavailable
from hmr.models.cache import load_network
from hmr.models.network import Network

log = logging.getLogger(__name__)

# Long enough to load a compiled model, far too short to fetch one.
PATIENCE = 3.0
RETRY_SECONDS = 300


class OnDemand:
    def __init__(self, kind: str, name: str, cache: Path) -> None:
        self._source = kind, name, cache
        self._lock = threading.Lock()
        self._loader: threading.Thread | None = None
        self._started_at = 0.0
        self._network: Network | None = None
        self._problem = ""

    @property
    def loading(self) -> bool:
        return bool(self._loader and self._loader.is_alive())

    def get(self) -> Network:
        """Raises ModelUnavailable while the model is loading, and when it cannot be had."""
        with self._lock:
            due = self._loader is None or time.monotonic() - self._started_at > RETRY_SECONDS
            if due and not (self._network or self.loading):
                self._problem, self._started_at = f"{self._source[1]} is still loading.", time.monotonic()
                self._loader = threading.Thread(target=self._load, name=self._source[0], daemon=True)
                self._loader.start()
        if self._loader:
            self._loader.join(max(0, self._started_at + PATIENCE - time.monotonic()))
        if self._network is None:
            raise ModelUnavailable(self._problem)
        return self._network

    def _load(self) -> None:
        try:
            self._network = load_network(*self._source)
        except ModelUnavailable as error:
            self._problem = str(error)
            log.warning("%s", error)
