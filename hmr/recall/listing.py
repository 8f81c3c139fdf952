"""Lists memories a page at a time, newest first."""

import numpy as np

from hmr.errors import BadInput
from hmr.facts.timeline import Timeline
from hmr.index.arrays import Mask
from hmr.index.catalog import Catalog
from hmr.inputs import ListMemories
from hmr.recall.selection import select
from hmr.records import Memory, Page


def page(catalog: Catalog, timeline: Timeline, request: ListMemories) -> Page:
    # Naming a time asks for what held then, unless a status says otherwise.
    status = request.status or ("current" if request.as_of else None)
    catalog, wanted, holding, faded = select(catalog, timeline, request)
    if request.pinned is not None:
        wanted &= catalog["pinned"] == request.pinned
    if request.tier:
        wanted &= catalog.labelled("tier", request.tier)
    if request.cursor:
        wanted &= catalog["memory"] < _position(request.cursor)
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


def _position(cursor: str) -> int:
    if not (cursor.isascii() and cursor.isdigit() and len(cursor) < 10):
        raise BadInput("cursor: pass the next_cursor of the previous page, unchanged.")
    return int(cursor)
