"""Lists memories a page at a time, newest first, and the labels to list them by."""

import numpy as np

from hmr.facts.timeline import Timeline
from hmr.index.arrays import Mask
from hmr.index.catalog import Catalog
from hmr.inputs import Filters, ListMemories, Viewpoint
from hmr.names import position
from hmr.recall.selection import select
from hmr.records import LabelCount, Labels, Memory, Page

MOST_LABELS = 200


def page(catalog: Catalog, timeline: Timeline, request: ListMemories) -> Page:
    # Naming a time asks for what held then, unless a status says otherwise.
    status = request.status or ("current" if request.as_of else None)
    catalog, wanted, holding, faded, _ = select(catalog, timeline, request)
    if request.pinned is not None:
        wanted &= catalog["pinned"] == request.pinned
    if request.tier:
        wanted &= catalog.labelled("tier", request.tier)
    if request.cursor:
        wanted &= catalog["memory"] < position(request.cursor)
    if status:
        unlisted: Mask = ~catalog["listed"]
        # Only a memory whose standing has been changed by another can have a gap in it.
        over = faded | (holding & (catalog["changed_at"] > catalog["known_from"]))
        likely = {"current": holding, "future": ~(holding | faded), "ended": over, "superseded": over | ~holding}
        wanted &= likely.get(status, unlisted)

    found: list[Memory] = []
    last = 0
    for key in np.unique(catalog["memory"][wanted])[::-1].tolist():
        row = timeline.row(key)
        standing = timeline.standing(row)
        if status in (None, standing.status):
            if len(found) == request.limit:
                return Page(memories=found, next_cursor=str(last), warnings=request.notices())
            found.append(Memory(**timeline.fields(row, standing)))
            last = key
    return Page(memories=found, next_cursor=None, warnings=request.notices())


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
