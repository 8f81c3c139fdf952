"""What the ranker sees of each candidate. docs/ranking.md says what each signal means.

A signal with nothing to go on is zero, or is left out.
"""

import numpy as np

from hmr.index.catalog import Array, Keys
from hmr.models.embedder import unit
from hmr.search import intents, kinds, links
from hmr.search.evidence import DAYS_AFTER, Evidence, saturated
from hmr.search.statistics import SAMPLE
from hmr.times import DAY, FOREVER, start_of

Signals = dict[str, Array]

THEME_FROM = 15
NEAR = 0.25
LONG_ENOUGH = 40
# This share of the best match is fully on the topic.
ON_TOPIC = 0.6


def measure(evidence: Evidence, keys: Keys, linked: dict[int, links.Link]) -> Signals:
    counts, meanings, catalog = evidence.counts(keys), evidence.meanings(keys), evidence.catalog
    found = _words(evidence, keys, counts)
    # Until a passage has its vector, its words stand in for it.
    meanings = np.where(
        evidence.index.vectors.present(evidence.catalog.size)[keys] & (evidence.vector is not None),
        meanings,
        0.6 * found["coverage"],
    )
    found |= _meaning(evidence, keys, meanings) | _conversation(evidence, keys, counts, meanings)
    dated = _dates(evidence, keys)
    if dated and evidence.query.topic:
        # A date sorts what is on the topic, and lifts nothing else.
        topical = np.maximum(meanings, 0) + 0.6 * found["coverage"]
        on_topic = np.minimum(topical / max(ON_TOPIC * float(topical.max()), 1e-6), 1) ** 2
        dated = {name: values * on_topic for name, values in dated.items()}
    impressions = evidence.first_impression(keys, meanings)
    found |= dated | (links.signals(keys, linked, impressions) if linked else {})
    found["length"] = np.log1p(np.minimum(catalog["length"][keys], LONG_ENOUGH)) - 3
    found["has_date"] = catalog["date_end"][keys] > 0
    # Where nothing is near the query, the nearest is so by chance.
    any_near = np.clip(meanings.max() / NEAR, 0, 1)
    found["stands_out"] = any_near * (meanings - meanings.mean()) / (3 * meanings.std() + 1e-6)
    found |= _projects(evidence, keys, impressions)
    if evidence.speaker:
        found["other_speaker"] = evidence.by_others(keys)
    return found


def _projects(evidence: Evidence, keys: Keys, impressions: Array) -> Signals:
    projects, odds = evidence.catalog["project"][keys], np.exp(impressions / 1.5)
    chances = odds / odds.sum()
    found = {"same_project": np.bincount(projects, chances)[projects] - chances}
    return found | {"own_project" if evidence.timeline.project else "some_project": projects > 0}


def _words(evidence: Evidence, keys: Keys, counts: Array) -> Signals:
    rarities, bm25 = evidence.rarities, evidence.bm25[keys]
    held = (counts > 0) * rarities[:, None]
    is_name = [term in evidence.query.names for term in evidence.query.terms]
    return {
        "keywords": bm25 / max(float(bm25.max()), 0.5),
        "coverage": evidence.telling @ (counts > 0) / max(float(evidence.telling.sum()), 1e-6),
        "rarest_word": held.max(axis=0, initial=0),
        "names": held[is_name].sum(axis=0),
        "identifier": held[[term in evidence.query.identifiers for term in evidence.query.terms]].sum(axis=0),
    }


def _meaning(evidence: Evidence, keys: Keys, meanings: Array) -> Signals:
    if evidence.vector is None:
        return {"meaning": meanings}
    vectors, census = evidence.index.vectors, evidence.census
    own = vectors.of(keys)
    # In a small store, each passage is mostly typical of itself.
    trust = vectors.present(evidence.catalog.size)[keys] * census.passages / (census.passages + SAMPLE / 2)
    theme = unit(own[np.argsort(-meanings)[:THEME_FROM]].sum(axis=0))
    found = {"meaning": meanings}
    for name, direction in (("theme", theme), ("typical", vectors.mean(census.sample))):
        found[name] = evidence.similarity(np.einsum("ij,j->i", own, direction)) * trust
    if evidence.default_embedder and evidence.reads_meaning:
        found["generic"] = np.einsum("ij,j->i", own, intents.usual_vector(evidence.query.intent))
        odds = np.exp(np.einsum("ij,jk->ki", own, kinds.weights().vector))
        found |= {f"is_{kind}": chances for kind, chances in zip(kinds.KINDS, odds / odds.sum(axis=0), strict=True)}
    return found


def _dates(evidence: Evidence, keys: Keys) -> Signals:
    catalog = evidence.catalog
    found: Signals = {"says_when": catalog["date_end"][keys] > 0} if evidence.query.asks_when else {}
    if not evidence.day_ranges:
        return found
    said = catalog["occurred_at"][keys]
    gap, overlap = np.full(len(keys), np.inf), np.zeros(len(keys))
    for start, end in evidence.day_ranges:
        # A plan for tonight or next week is no more likely to have been mentioned lately.
        if start < evidence.query.today.toordinal() + evidence.query.looks_back and not evidence.query.is_request:
            early, late = (start_of(start) - said) / DAY, (said + 1 - start_of(end)) / DAY
            gap = np.minimum(gap, np.maximum(np.maximum(2 * early, late), 0))
        for which in ("date", "other_date"):
            first, last = catalog[f"{which}_start"][keys], catalog[f"{which}_end"][keys]
            # "Last year" says little about one day in it.
            precision = np.minimum(1, DAYS_AFTER * (end - start) / np.maximum(last - first, 1))
            overlap = np.maximum(overlap, ((first < end) & (start < last)) * precision)
        # A value that has since been replaced is about all the days on which it held.
        over = catalog["holds_to"][keys]
        held = catalog["follows_facts"][keys] & (catalog["holds_from"][keys] < start_of(end)) & (start_of(start) < over)
        gap = np.where(held & (over < FOREVER), 0, gap)
    elsewhen = (catalog["date_end"][keys] > 0) & (overlap == 0)
    # A note that says "yesterday" is at least a day off the day on which it was said. A turn may speak of both.
    near = np.exp(-np.maximum(np.ceil(gap), elsewhen & (catalog["session"][keys] == 0)) / DAYS_AFTER)
    return found | {
        "date": np.maximum(near, overlap),
        "said_then": (gap == 0) & ~elsewhen,
        "names_date": overlap,
        "names_other_date": near * elsewhen,
    }


def _conversation(evidence: Evidence, keys: Keys, counts: Array, meanings: Array) -> Signals:
    catalog, matching = evidence.catalog, evidence.selection.matching
    in_session = catalog["session"][keys] > 0
    alone = {"alone": ~in_session, "alone_keywords": evidence.bm25[keys] * ~in_session}
    alone["alone_meaning"] = meanings * ~in_session
    if not in_session.any():
        return alone
    before, after = catalog["before"], catalog["after"]
    around = np.stack([before[keys], before[before[keys]], after[keys], after[after[keys]]])
    around *= matching[around]
    near, at = np.unique(around, return_inverse=True)
    near_counts, near_meanings = evidence.counts(near)[:, at], evidence.meanings(near)[at]
    # Where a neighbour is missing, an ordinary one stands in for it.
    context = np.where(around > 0, near_meanings, meanings * 0.6)
    window_length = catalog["length"][keys] + catalog["length"][around].sum(axis=0)
    window = saturated(counts + near_counts.sum(axis=1), window_length / (5 * evidence.census.average_length))
    known = evidence.rarities * (evidence.frequencies > 0)
    asked = catalog["asks"][around[0]]
    within = {
        "window": evidence.rarities @ window,
        "with_previous": known @ (counts + near_counts[:, 0] > 0) / max(float(known.sum()), 1e-6),
        "new_words": evidence.telling @ ((counts > 0) & (near_counts[:, :2].sum(axis=1) == 0)),
        "two_before": context[1],
        "next": context[2],
        "answers": asked * np.maximum(4 * near_meanings[0] + evidence.bm25[around[0]] - 1, 0),
        "is_question": catalog["asks"][keys],
        "impersonal": ~catalog["personal"][keys],
        "opens_session": catalog["opens"][keys],
    }
    return alone | {name: values * in_session for name, values in within.items()}
