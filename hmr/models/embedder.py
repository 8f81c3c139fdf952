"""What an embedder is, the local one, and the fingerprint that tells one from another."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Protocol, Self

import numpy as np

from hmr.models.cache import load_network
from hmr.models.network import Floats

# These models were trained with a query and a document prefix, and don't declare them.
_PREFIXES = {
    "e5-": ("query: ", "passage: "),
    "nomic-embed-text": ("search_query: ", "search_document: "),
    "-zh": ("为这个句子生成表示以用于检索相关文章：", ""),
    "-en": ("Represent this sentence for searching relevant passages: ", ""),
}


class Embedder(Protocol):
    provider: str
    model: str
    prefixes: tuple[str, str]
    """What goes before a query, and before a document. Final once `load` has returned."""
    remote: bool
    """A remote model can go away, or be swapped, between two calls."""

    def load(self) -> None:
        """Get ready, however long that takes. Raises ModelUnavailable."""

    def embed(self, texts: Sequence[str], *, hurry: bool = False) -> Floats:
        """One row per text. With `hurry` a caller is waiting: give up early. Raises ModelUnavailable."""


def known_prefixes(model: str) -> tuple[str, str]:
    name = model.lower().rsplit("/", 1)[-1]
    for mark, prefixes in _PREFIXES.items():
        if mark in name and (not mark.startswith("-") or name.startswith("bge-")):
            return prefixes
    return "", ""


def unit(vectors: Floats) -> Floats:
    lengths = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return np.asarray(vectors / np.maximum(lengths, 1e-12), dtype=np.float32)


# Stores hold the vectors of these sentences, so they can never change.
PROBES = (
    "The kettle is on the shelf.",
    "Our quarterly budget review moved to Thursday afternoon.",
    "def parse(path): return json.load(open(path))",
    "She has been learning the cello since the winter of 2019, mostly on Sundays.",
)
# One model agrees with itself to 0.97 across CPUs and precisions; two models reach 0.70 at best.
SAME_MODEL = 0.93


@dataclass(frozen=True)
class Fingerprint:
    provider: str
    model: str
    prefixes: list[str]
    probes: list[list[float]]

    @classmethod
    def of(cls, embedder: Embedder) -> Self:
        # One at a time, because an int8 vector depends on the rest of its batch.
        probes = [unit(embedder.embed([probe]))[0].astype(float).round(5).tolist() for probe in PROBES]
        return cls(embedder.provider, embedder.model, list(embedder.prefixes), probes)

    @property
    def dimension(self) -> int:
        return len(self.probes[0])

    @cached_property
    def floor(self) -> float:
        """The cosine of unrelated texts: near 0 for MiniLM, and 0.7 for e5."""
        probes = np.array(self.probes)
        return float(np.clip((probes @ probes.T)[np.triu_indices(len(probes), 1)].mean(), 0, 0.95))

    def names(self, embedder: "Embedder | Fingerprint") -> bool:
        return (self.provider, self.model) == (embedder.provider, embedder.model)

    def recognises(self, vector: Floats | list[float], probe: int = 0) -> bool:
        return len(vector) == self.dimension and float(np.dot(vector, self.probes[probe])) >= SAME_MODEL

    def matches(self, other: "Fingerprint") -> bool:
        return (
            self.names(other)
            and self.prefixes == other.prefixes
            and all(self.recognises(vector, probe) for probe, vector in enumerate(other.probes))
        )


class LocalEmbedder:
    provider = "sentence_transformers"
    remote = False

    def __init__(self, model: str, cache: Path) -> None:
        self.model = _full_name(model)
        self.prefixes = known_prefixes(self.model)
        self._cache = cache

    def load(self) -> None:
        self._network = load_network("embedder", self.model, self._cache)
        declared = self._network.manifest.query_prefix, self._network.manifest.document_prefix
        if any(declared):
            self.prefixes = declared

    def embed(self, texts: Sequence[str], *, hurry: bool = False) -> Floats:
        return self._network.run(texts)


def _full_name(model: str) -> str:
    """Two spellings of one model must give one fingerprint."""
    if (folder := Path(model).expanduser()).is_dir():
        return str(folder.resolve())
    return model if "/" in model else f"sentence-transformers/{model}"
