"""Gathers the passages worth ranking, from vectors, keywords, dates and neighbouring turns."""

import numpy as np

from hmr.index.catalog import Keys, Mask, best
from hmr.search.evidence import Evidence

SPARE = 45
FADED = 12
WITH_NEIGHBOURS = 20
# Passages of a few long memories can fill a list, so it is widened until it spans enough memories.
WIDENINGS = 4


def gather(evidence: Evidence, wanted: int) -> Keys:
    """Sorted keys."""
    selection, catalog = evidence.selection, evidence.catalog
    allowed, count = selection.holding, wanted + SPARE
    found = [np.zeros(0, np.int64)]
    for _ in range(WIDENINGS):
        found.append(_strongest(evidence, allowed, count))
        if len(found[-1]) < count or catalog["whole"][found[-1]].sum() >= count:
            break
        owners = np.unique(catalog["memory"][np.concatenate(found)])
        if len(owners) >= wanted + SPARE // 3:
            break
        allowed = allowed & ~np.isin(catalog["memory"], owners)
    if evidence.speaker:
        found.append(_strongest(evidence, selection.holding & ~evidence.by_others(slice(None)), count))
    if evidence.query.dates:
        found.append(_strongest(evidence, selection.holding & evidence.around_the_dates(), count, any_word=False))
    if (pins := selection.holding & catalog["pinned"]).any():
        found.append(_strongest(evidence, pins, FADED))
    keys = np.unique(np.concatenate(found))
    if catalog["session"][keys].any():
        keys = np.union1d(keys, _neighbours(evidence, keys))
    if selection.faded.any():
        # A faded memory is returned only if it is relevant, so a distant one is no use.
        keys = np.union1d(keys, _strongest(evidence, selection.faded, FADED, however_far=False))
    return keys


def _strongest(
    evidence: Evidence, allowed: Mask, count: int, *, any_word: bool = True, however_far: bool = True
) -> Keys:
    """With `any_word`, a keyword candidate has to share a word with the query."""
    matched = evidence.matched[allowed[evidence.matched]] if any_word else np.flatnonzero(allowed)
    by_words = best(matched, evidence.bm25[matched], count)
    if evidence.nearest_search is None:
        return by_words
    return np.concatenate([by_words, evidence.nearest_search.nearest(allowed, count, however_far=however_far)])


def _neighbours(evidence: Evidence, keys: Keys) -> Keys:
    before, after = evidence.catalog["before"], evidence.catalog["after"]
    keys = best(keys, 4 * evidence.meanings(keys) + evidence.bm25[keys], WITH_NEIGHBOURS)
    near = np.concatenate([before[keys], before[before[keys]], after[keys], after[after[keys]]])
    return np.asarray(near[evidence.selection.holding[near]], np.int64)
