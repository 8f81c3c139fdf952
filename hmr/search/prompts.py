"""Whether a memory bears on a prompt. Most prompts ask nothing of memory, so the bar is higher than a recall's."""

import tomllib
from importlib.resources import files

import numpy as np

from hmr.facts.timeline import Timeline
from hmr.index.catalog import Keys
from hmr.search import kinds
from hmr.search.evidence import Evidence
from hmr.search.ranking import Ranked, total, weighed
from hmr.search.signals import Signals
from hmr.text.words import is_identifier, is_plainly_english, is_substantial

CANDIDATES = 20
WEIGHTS_FILE = files("hmr.search").joinpath("prompts.toml")
WEIGHTS = tomllib.loads(WEIGHTS_FILE.read_text("utf-8"))


def measure(evidence: Evidence, timeline: Timeline, keys: Keys, *, default_embedder: bool) -> tuple[str, Signals]:
    """Also names the table of weights. To the default embedder, all sentences of another language are alike."""
    query = evidence.query
    english = is_plainly_english(query.text)
    # There are no stop words for other languages, so short words stand in for them.
    counted = np.array([english or is_substantial(term) for term in query.terms], np.bool_)
    rarities = evidence.rarities * counted
    held = evidence.counts(keys) > 0
    signals = {
        "coverage": rarities @ held / max(float(rarities.sum()), 1e-6),
        "identifier": (evidence.rarities * np.array(list(map(is_identifier, query.terms)))) @ held,
    }
    if evidence.vector is None or (default_embedder and not english):
        return "by_words", signals | {"shared_words": np.log1p(rarities @ held)}
    rows = list(map(timeline.row, evidence.catalog["memory"][keys].tolist()))
    chances = kinds.chances(rows, evidence.index.vectors.of(keys) if default_embedder else None)
    # Among hundreds of work notes, one is near any prompt about code. They count fully if it asks what happened.
    event = chances[:, kinds.KINDS.index("event")] * (not query.looks_back)
    return "by_meaning", signals | {"meaning": evidence.meanings(keys), "event": event}


def bearing(ranked: Ranked, evidence: Evidence, timeline: Timeline, *, default_embedder: bool) -> Ranked:
    leading = ranked.reordered(np.arange(min(len(ranked.keys), CANDIDATES)))
    table, signals = measure(evidence, timeline, leading.keys, default_embedder=default_embedder)
    return leading.reordered(total(weighed(signals, WEIGHTS[table])) >= WEIGHTS[table]["bar"])
