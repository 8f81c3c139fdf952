"""What a query asks for, by a linear model over its words. training/README.md has the method."""

import re
from functools import cache
from importlib.resources import files
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from hmr.index.catalog import Array
from hmr.text.words import lexicon

WEIGHTS_FILE = files("hmr.search").joinpath("intents.npz")
READ_CHARS = 400

_TOKEN = re.compile(r"[^\W\d_]+(?:'[a-z]+)?|\d+|[?.,]")


class Intent(NamedTuple):
    """Chances, which add up to 1."""

    fact: float = 0
    sentence: float = 0
    """Why, how, or yes or no."""
    list: float = 0
    past: float = 0
    """A value that has since changed."""
    changes: float = 0
    request: float = 0
    """Something to do or to suggest, on which a preference may bear."""


class Weights(NamedTuple):
    rows: dict[str, int]
    words: Array
    vectors: Array
    """For each intent, the mean of its examples' vectors by the default embedder."""


@cache
def _weights() -> Weights:
    with WEIGHTS_FILE.open("rb") as stream, np.load(stream) as stored:
        rows = {name: at for at, name in enumerate(stored["features"].tolist())}
        return Weights(rows, *(stored[name].astype(np.float32) for name in Weights._fields[1:]))


def features(text: str) -> set[str]:
    """Parts of speech stand in for the words that no example has."""
    found = _TOKEN.findall(text[-READ_CHARS:].lower().replace("’", "'"))
    words, known = ["0" if word.isdigit() else word for word in found], lexicon()
    tags = [known.get(word, "NNS" if word.endswith("s") else "NN") for word in words]
    pairs = [*pairwise(["^", *words, "$"]), *pairwise(["^", *tags]), *zip(words, tags[1:], strict=False)]
    opening = [f"^{at}{mark}" for at, word in enumerate(words[:4]) for mark in (word[-1], tags[at])]
    endings = [f"-{word[-2:]}" for word in words if len(word) > 4]
    return {"", f"#{min(len(words) // 5, 5)}", *words, *tags, *map(" ".join, pairs), *opening, *endings}


def intent_of(text: str) -> Intent:
    rows, weights, _ = _weights()
    logits = weights[sorted(rows[name] for name in features(text) if name in rows)].sum(axis=0)
    odds = np.exp(logits - logits.max())
    return Intent(*(odds / odds.sum()).tolist())


def usual_vector(intent: Intent) -> Array:
    """What all such queries have in common, which says nothing of this one."""
    return np.asarray(np.array(intent, np.float32) @ _weights().vectors)
