"""Lists memories a page at a time, newest first, and the labels to list them by."""

import numpy as np

from hmr.facts.timeline import Timeline
from hmr.index.catalog import Catalog, Keys, Mask
from hmr.inputs import Filters, ListMemories, MemoryFilters, Status, Viewpoint
from hmr.records import LabelCount, Labels, Memory, Page
from hmr.search.selection import Selection, select
from hmr.store import claims
from hmr.text.names import position

MOST_LABELS = 200


def candidates(catalog: Catalog, timeline: Timeline, filters: MemoryFilters) -> tuple[Keys, Status | None]:
    """The memories that pass the filters, oldest first, and the status that each must still be checked for."""
    # Naming a time asks for what held then, unless a status says otherwise.
    status = filters.status or ("current" if filters.as_of else None)
    selection = select(catalog, timeline, filters)
    catalog, wanted = selection.catalog, selection.matching.copy()
    if filters.pinned is not None:
        wanted &= catalog["pinned"] == filters.pinned
    if filters.tier:
        wanted &= catalog.labelled("tier", filters.tier)
    if status:
        wanted &= _may_be(status, selection, timeline)
    return np.unique(catalog["memory"][wanted]), status


def page(catalog: Catalog, timeline: Timeline, request: ListMemories) -> Page:
    keys, status = candidates(catalog, timeline, request)
    if request.cursor:
        keys = keys[keys < position(request.cursor)]
    found: list[Memory] = []
    last = 0
    for key in keys[::-1].tolist():
        row = timeline.row(key)
        standing = timeline.standing(row)
        if status in (None, standing.status):
            if len(found) == request.limit:
                return Page(memories=found, next_cursor=str(last), warnings=request.notices())
            found.append(Memory(**timeline.fields(row, standing)))
            last = key
    return Page(memories=found, next_cursor=None, warnings=request.notices())


def _may_be(status: Status, selection: Selection, timeline: Timeline) -> Mask:
    """Only its standing says for sure, and that is too slow to work out for a whole store."""
    catalog, holding, faded = selection.catalog, selection.holding, selection.faded
    if status == "ended":
        return np.isin(catalog["memory"], claims.memories_with_an_end(timeline.db))
    if status == "superseded":
        return np.isin(catalog["memory"], claims.memories_with_a_rival(timeline.db))
    return {"current": holding, "future": ~(holding | faded)}.get(status, ~catalog["listed"])


def labels(catalog: Catalog, timeline: Timeline, request: Viewpoint) -> Labels:
    selection = select(catalog, timeline, Filters(project=request.project, include_untrusted=True))
    catalog, keys = selection.catalog, np.flatnonzero(selection.holding if request.as_of else selection.matching)
    keys = keys[np.unique(catalog["memory"][keys], return_index=True)[1]]

    def counted(label: str) -> list[LabelCount]:
        counts, names = np.bincount(catalog[label][keys]), catalog.labels[label].names
        codes = [code for code in np.argsort(-counts, kind="stable").tolist() if code and counts[code]]
        return [LabelCount(name=names[code], count=counts[code]) for code in codes[:MOST_LABELS]]

    found = {"projects": counted("project"), "namespaces": counted("namespace"), "tiers": counted("tier")}
    return Labels(**found, warnings=request.notices())
