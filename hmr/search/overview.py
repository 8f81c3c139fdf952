"""What matters most of the whole store, for a broad query such as "who am I?"."""

import numpy as np

from hmr.index.catalog import Keys
from hmr.search.selection import Selection


def foremost(selection: Selection, count: int) -> Keys:
    """First passages: core and pinned, then the rest, each group taking the namespaces in turn."""
    catalog = selection.catalog
    keys = np.flatnonzero(selection.holding)
    keys = keys[np.unique(catalog["memory"][keys], return_index=True)[1]]
    chosen = 2 * catalog.labelled("tier", "core")[keys] + catalog["pinned"][keys]
    # Standing knowledge comes before passing remarks and the logs of tasks.
    lasting = (
        2 * ~catalog.labelled("tier", "short_term")[keys]
        + 2 * (catalog["session"][keys] == 0)
        + (catalog.labelled("type", "concept") | catalog.labelled("type", "decision"))[keys]
    )
    confidence = np.nan_to_num(catalog["confidence"][keys], nan=0.5)
    weight = 32 * chosen + 4 * lasting + 2 * catalog["follows_facts"][keys] + confidence
    namespaces = catalog["namespace"][keys] * 2 + (chosen > 0)
    newest = -catalog["memory"][keys]
    order = np.lexsort((newest, -weight, namespaces))
    turn = np.empty(len(keys), np.int64)
    turn[order] = np.arange(len(keys)) - np.searchsorted(namespaces[order], namespaces[order])
    group = np.where(chosen > 0, 0, np.where(lasting >= 4, 1, 2))
    return keys[np.lexsort((newest, -weight, turn, group))[:count]]
