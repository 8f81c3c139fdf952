"""What the library needs from an embedder."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
CORES = min(os.cpu_count() or 1, 4)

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


def in_batches(run: Callable[[list[int]], Any], lengths: list[int], room: int) -> Floats:
    """Calls `run` with groups of positions, a core to a group, and puts the rows back in order."""
    groups = list(_groups(lengths, room))
    if len(groups) == 1:
        outputs = [run(groups[0])]
    else:
        with ThreadPoolExecutor(CORES) as pool:
            outputs = list(pool.map(run, groups))
    return np.asarray(np.concatenate(outputs)[np.argsort(np.concatenate(groups))], np.float32)


def _groups(lengths: list[int], room: int) -> Iterator[list[int]]:
    """Of like length, shortest first, since padding costs as much as text."""
    group: list[int] = []
    for at in sorted(range(len(lengths)), key=lengths.__getitem__):
        if group and (len(group) + 1) * lengths[at] > room:
            yield group
            group = []
        group.append(at)
    yield group
