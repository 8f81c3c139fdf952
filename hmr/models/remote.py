"""Embedders that run in another server: Ollama, or one that speaks OpenAI's API."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

import numpy as np

from hmr.errors import ModelUnavailable
from hmr.models.embedder import Floats, known_prefixes
from hmr.models.endpoint import Endpoint


class RemoteEmbedder(ABC):
    provider: str
    remote = True

    def __init__(self, model: str, endpoint: Endpoint) -> None:
        self.model = model
        self.prefixes = known_prefixes(model)
        self._endpoint = endpoint

    def load(self) -> None:
        self.embed(["ready"])

    def embed(self, texts: Sequence[str], *, hurry: bool = False) -> Floats:
        within = 2.5 + 0.25 * len(texts) if hurry else None
        reply = self._endpoint.post({"model": self.model, "input": list(texts)}, within=within)
        try:
            with np.errstate(over="ignore"):
                vectors = np.array(self._rows(reply), dtype=np.float32)
        except (KeyError, TypeError, ValueError):
            vectors = np.empty(0, np.float32)
        if vectors.ndim != 2 or len(vectors) != len(texts) or not vectors.size or not np.isfinite(vectors).all():
            raise ModelUnavailable(
                f"{self._endpoint.name} did not give one vector per text. Check that {self.model} is an embedder."
            )
        return vectors

    @abstractmethod
    def _rows(self, reply: Any) -> Any: ...


class OllamaEmbedder(RemoteEmbedder):
    provider = "ollama"

    def __init__(self, model: str, host: str) -> None:
        super().__init__(model.removesuffix(":latest"), Endpoint(host, "/api/embed"))

    def _rows(self, reply: Any) -> Any:
        return reply["embeddings"]


class OpenAIEmbedder(RemoteEmbedder):
    provider = "openai"

    def __init__(self, model: str, url: str, key: str | None) -> None:
        super().__init__(model, Endpoint(url, "/embeddings", key))

    def _rows(self, reply: Any) -> Any:
        by_index = {item["index"]: item["embedding"] for item in reply["data"]}
        return [by_index[index] for index in range(len(reply["data"]))]
