"""Orders candidates by a weighted sum of their signals, and says how relevant each is."""

import tomllib
from collections.abc import Mapping
from importlib.resources import files
from typing import NamedTuple

import numpy as np

from hmr.index.catalog import Array, Keys
from hmr.search.candidates import gather
from hmr.search.evidence import Evidence
from hmr.search.links import Link, follow
from hmr.search.signals import Signals, measure

Weights = dict[str, dict[str, float]]
WEIGHTS: Weights = tomllib.loads(files("hmr.search").joinpath("weights.toml").read_text("utf-8"))


class Ranked(NamedTuple):
    """Best first."""

    keys: Keys
    relevance: Array
    """From 0 to 1, whatever the query and the other candidates."""
    shares: Signals
    """What each signal adds to the total that sets the order."""
    links: dict[int, Link]

    @property
    def scores(self) -> Array:
        """What ranks above a relevant passage is taken to be as relevant, so scores fall down the list."""
        return np.maximum.accumulate(self.relevance[::-1])[::-1]

    def reordered(self, order: Array) -> "Ranked":
        shares = {name: row[order] for name, row in self.shares.items()}
        return Ranked(self.keys[order], self.relevance[order], shares, self.links)


def blend(evidence: Evidence) -> dict[str, float]:
    """How much each table of weights counts for this query. `list` adds to `fact`."""
    intent = evidence.query.intent
    request = intent.request if evidence.reads_meaning else 0
    return {"fact": 1 - request, "request": request, "list": intent.list}


def blended(tables: Weights, parts: Mapping[str, float]) -> dict[str, float]:
    weights = dict(tables["any"])
    for table, part in parts.items():
        for name, weight in tables[table].items():
            weights[name] = weights.get(name, 0) + part * weight
    return weights


def weighed(signals: Signals, weights: Mapping[str, float]) -> Signals:
    return {name: weight * signals[name] for name, weight in weights.items() if name in signals}


def total(shares: Signals) -> Array:
    return np.asarray(sum(shares.values()))


def measured(evidence: Evidence, wanted: int) -> tuple[Keys, Signals, dict[int, Link]]:
    """The candidates, sorted by key."""
    keys = gather(evidence, wanted)
    if not len(keys):
        return keys, {}, {}
    links = follow(evidence, keys)
    keys = np.union1d(keys, list(links)) if links else keys
    return keys, measure(evidence, keys, links), links


def rank(evidence: Evidence, wanted: int) -> Ranked:
    keys, signals, links = measured(evidence, wanted)
    if not len(keys):
        return Ranked(keys, np.zeros(0), {}, {})
    shares = weighed(signals, blended(WEIGHTS, blend(evidence)))
    ranked = Ranked(keys, _relevance(evidence, keys, signals), shares, links)
    # Of two equals, the newer comes first.
    return ranked.reordered(np.lexsort((-keys, -total(shares))))


def reranked(ranked: Ranked, readings: Mapping[int, float], evidence: Evidence) -> Ranked:
    """Blend in a cross-encoder's scores for the leading passages. The rest keep their order, below them."""
    read = np.isin(ranked.keys, list(readings))
    if not read.any():
        return ranked
    lowest = min(readings.values())
    weight = sum(WEIGHTS["deep"].get(table, 0) * part for table, part in blend(evidence).items())
    shares = ranked.shares | {
        "reranker": weight * np.array([readings.get(key, lowest) for key in ranked.keys.tolist()])
    }
    return ranked._replace(shares=shares).reordered(np.lexsort((-total(shares), ~read)))


def _relevance(evidence: Evidence, keys: Keys, signals: Signals) -> Array:
    def chance(weights: Mapping[str, float]) -> Array:
        return np.asarray(1 / (1 + np.exp(-weights["bias"] - total(weighed(signals, weights)))))

    if not evidence.query.topic and "date" in signals:
        return signals["date"]
    by_words = chance(WEIGHTS["relevance_by_words"])
    if not evidence.reads_meaning:
        return by_words
    return np.where(evidence.index.vectors.present(evidence.catalog.size)[keys], chance(WEIGHTS["relevance"]), by_words)
