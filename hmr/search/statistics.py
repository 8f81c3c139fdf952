"""Statistics of the passages that a request may see."""

from typing import NamedTuple

import numpy as np

from hmr.index.catalog import Keys
from hmr.search.selection import Selection

SAMPLE = 200
# In a large store they are kept until one passage in this many has changed, which no ranking would notice.
LARGE = 5000
STALE_AT = 500
MOST_KEPT = 32


class Census(NamedTuple):
    changes: int
    """The catalog's count of changes when it was taken."""
    passages: int
    average_length: float
    sample: Keys


class Censuses:
    def __init__(self) -> None:
        self._kept: dict[object, Census] = {}

    def of(self, selection: Selection) -> Census:
        if selection.scope is None:
            return _take(selection)
        census = self._kept.pop(selection.scope, None)
        leeway = census.passages // STALE_AT if census and census.passages > LARGE else 0
        if not census or selection.catalog.changes - census.changes > leeway:
            census = _take(selection)
        self._kept[selection.scope] = census
        if len(self._kept) > MOST_KEPT:
            del self._kept[next(iter(self._kept))]
        return census


def _take(selection: Selection) -> Census:
    catalog, visible = selection.catalog, np.flatnonzero(selection.matching)
    lengths = catalog["length"][visible]
    return Census(
        changes=catalog.changes,
        passages=len(visible),
        average_length=max(float(lengths.mean()), 1) if len(visible) else 1,
        sample=visible[:: len(visible) // SAMPLE + 1].copy(),
    )
