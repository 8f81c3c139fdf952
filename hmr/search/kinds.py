"""What kind of note a memory is, by a linear model over its words and its vector. training/README.md has the method."""

import json
import re
from collections.abc import Sequence
from functools import cache
from importlib.resources import files
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from hmr.index.catalog import Array
from hmr.store.memories import MemoryRow
from hmr.text.context import JOINT, in_context
from hmr.text.words import ENGLISH, is_plainly_english

KINDS = ("rule", "decision", "trap", "fact", "preference", "plan", "event", "personal")
WEIGHTS_FILE = files("hmr.search").joinpath("kinds.npz")
READ_CHARS = 600
# What a caller's own label adds to its kind's logit.
LABEL_WEIGHT = 2.0

_TOKEN = re.compile(r"`[^`]*`|[^\W\d_]+(?:['’][a-z]+)?|\d+|[:;#%]")
_LABELS = {label: kind for kind, labels in ENGLISH["kind_labels"].items() for label in labels.split()}


class Weights(NamedTuple):
    """Each array has a column for each kind."""

    rows: dict[str, int]
    words_alone: Array
    words: Array
    vector: Array


@cache
def weights() -> Weights:
    with WEIGHTS_FILE.open("rb") as stream, np.load(stream) as stored:
        rows = {name: at for at, name in enumerate(stored["features"].tolist())}
        return Weights(rows, *(stored[name].astype(np.float32) for name in Weights._fields[1:]))


def features(text: str, memory_type: str) -> set[str]:
    """Words keep their endings, since tense is what tells an event from a rule."""
    found = _TOKEN.findall(text[:READ_CHARS].lower())
    words = ["`" if word[0] == "`" else "0" if word.isdigit() else word for word in found]
    endings = [f"-{word[-2:]}" for word in words if len(word) > 4]
    opening = [f"^{word}" for word in words[:1]] + [f"^{at}-{word[-2:]}" for at, word in enumerate(words[:3])]
    return {"", f"type:{memory_type}", *words, *map(" ".join, pairwise(words)), *endings, *opening}


def chances(rows: Sequence[MemoryRow], vectors: Array | None) -> Array:
    """A row for each memory, and a column for each kind. `vectors` are the default embedder's, or zeros."""
    model, logits = weights(), np.zeros((len(rows), len(KINDS)), np.float32)
    for at, row in enumerate(rows):
        text = in_context(row.context and row.context.rpartition(JOINT)[2], row.content[:READ_CHARS])
        english = is_plainly_english(text)
        known = [model.rows[name] for name in features(text * english, row.type) if name in model.rows]
        if english and vectors is not None and vectors[at].any():
            logits[at] = model.words[known].sum(axis=0) + vectors[at] @ model.vector
        else:
            logits[at] = model.words_alone[known].sum(axis=0)
        labels = {label.lower() for label in (row.namespace or "", row.type, *json.loads(row.tags))}
        logits[at, [KINDS.index(_LABELS[label]) for label in labels & _LABELS.keys()]] += LABEL_WEIGHT
    odds = np.exp(logits - logits.max(axis=1, keepdims=True, initial=0))
    return np.asarray(odds / odds.sum(axis=1, keepdims=True))
