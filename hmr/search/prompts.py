"""Whether a memory bears on a prompt. Most prompts ask nothing of memory, so the bar is higher than a recall's."""

import tomllib
from importlib.resources import files

import numpy as np

from hmr.index.catalog import Keys
from hmr.search import kinds
from hmr.search.evidence import Evidence
from hmr.search.ranking import Ranked, total, weighed
from hmr.search.signals import Signals
from hmr.text.words import is_identifier, is_substantial

CANDIDATES = 20
WEIGHTS_FILE = files("hmr.search").joinpath("prompts.toml")
WEIGHTS = tomllib.loads(WEIGHTS_FILE.read_text("utf-8"))


def measure(evidence: Evidence, keys: Keys) -> tuple[str, Signals]:
    """Also names the table of weights."""
    query, timeline = evidence.query, evidence.timeline
    # There are no stop words for other languages, so short words stand in for them.
    rarities = evidence.rarities * [query.plainly_english or is_substantial(term) for term in query.terms]
    held = evidence.counts(keys) > 0
    signals = {
        "coverage": rarities @ held / max(float(rarities.sum()), 1e-6),
        "identifier": (evidence.rarities * np.array(list(map(is_identifier, query.terms)))) @ held,
    }
    if not evidence.reads_meaning:
        return "by_words", signals | {"shared_words": np.log1p(rarities @ held)}
    rows = list(map(timeline.row, evidence.catalog["memory"][keys].tolist()))
    chances = kinds.chances(rows, evidence.index.vectors.of(keys) if evidence.default_embedder else None)
    # Among hundreds of work notes, one is near any prompt about code. They count fully if it asks what happened.
    event = chances[:, kinds.KINDS.index("event")] * (not query.looks_back)
    return "by_meaning", signals | {"meaning": evidence.meanings(keys), "event": event}


def bearing(ranked: Ranked, evidence: Evidence) -> Ranked:
    leading = ranked.reordered(np.arange(min(len(ranked.keys), CANDIDATES)))
    table, signals = measure(evidence, leading.keys)
    return leading.reordered(total(weighed(signals, WEIGHTS[table])) >= WEIGHTS[table]["bar"])
