"""Which passages a request may see. Filters apply here, before anything is ranked."""

from typing import Any, NamedTuple

import numpy as np

from hmr.facts.timeline import Timeline
from hmr.index.catalog import LABELS, Catalog, Mask
from hmr.inputs import Filters
from hmr.store.claims import NOW


class Selection(NamedTuple):
    catalog: Catalog
    """As it stood at the time asked about."""
    matching: Mask
    holding: Mask
    faded: Mask
    scope: tuple[object, ...] | None
    """Equal for requests whose filters match the same passages. None when looking at past knowledge."""


def select(catalog: Catalog, timeline: Timeline, filters: Filters) -> Selection:
    """`holding` goes by a memory's first and last moment. A gap between them shows only in its standing."""
    matching = catalog["known_to"] > timeline.known_at
    if timeline.known_at < NOW:
        matching &= catalog["known_from"] <= timeline.known_at
        changed = np.unique(catalog["memory"][matching & (catalog["changed_at"] > timeline.known_at)])
        catalog = catalog.overridden({key: _as_known(timeline, key) for key in changed.tolist()})
    if not filters.include_untrusted:
        matching &= catalog["trusted"]
    for label, wanted in (("namespace", filters.namespace), ("type", filters.memory_type)):
        if wanted:
            matching &= catalog.labelled(label, wanted)
    if filters.project:
        matching &= catalog.labelled("project", filters.project) | (catalog["project"] == 0)
    for tag in set(filters.tags):
        if not matching.any():
            break
        matching &= catalog.tagged(tag)
    if filters.without_tag:
        matching &= ~catalog.tagged(filters.without_tag)
    begun = matching & catalog["listed"] & (catalog["holds_from"] <= timeline.as_of)
    holding = begun & (timeline.as_of < catalog["holds_to"])
    tags = filters.without_tag, *filters.tags
    scope = filters.project, filters.namespace, filters.memory_type, filters.include_untrusted, *tags
    return Selection(catalog, matching, holding, begun ^ holding, scope if timeline.known_at == NOW else None)


def _as_known(timeline: Timeline, key: int) -> dict[str, Any]:
    row = timeline.row(key)
    standing = timeline.standing(row)
    fields = {name: getattr(row, name) for name in (*LABELS, "pinned", "trusted", "occurred_at")}
    fields["session"] = row.conversation
    return fields | {name: getattr(standing, name) for name in ("listed", "holds_from", "holds_to")}
