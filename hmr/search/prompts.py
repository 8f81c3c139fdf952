"""Whether a memory bears on a prompt. Most prompts ask nothing of memory, so the bar is higher than a recall's."""

import tomllib
from importlib.resources import files

import numpy as np

from hmr.index.catalog import Keys, Mask
from hmr.search.evidence import Evidence
from hmr.search.ranking import total, weighed
from hmr.search.signals import Signals
from hmr.text.words import is_plainly_english, is_substantial

WEIGHTS_FILE = files("hmr.search").joinpath("prompts.toml")
WEIGHTS = tomllib.loads(WEIGHTS_FILE.read_text("utf-8"))


def measure(evidence: Evidence, keys: Keys, *, english_embedder: bool) -> tuple[str, Signals]:
    """Also names the table of weights. To an English embedder, all sentences of another language are alike."""
    query = evidence.query
    english = is_plainly_english(query.text)
    # There are no stop words for other languages, so short words stand in for them.
    counted = np.array([english or is_substantial(term) for term in query.terms], np.bool_)
    rarities = evidence.rarities * counted
    shared = rarities @ (evidence.counts(keys) > 0)
    signals = {"coverage": shared / max(float(rarities.sum()), 1e-6), "shared_words": np.log1p(shared)}
    if evidence.vector is None or (english_embedder and not english):
        return "by_words", signals
    return "by_meaning", signals | {"meaning": evidence.meanings(keys)}


def bear_on(evidence: Evidence, keys: Keys, *, english_embedder: bool) -> Mask:
    table, signals = measure(evidence, keys, english_embedder=english_embedder)
    return np.asarray(total(weighed(signals, WEIGHTS[table])) >= WEIGHTS[table]["bar"])
