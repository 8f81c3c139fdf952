"""Tells one embedder from another, even behind the same name."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from hmr.models.embedder import Embedder, Floats, unit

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
