"""What was saved and replaced lately. A memory is listed once: when it was saved, or last replaced another."""

import numpy as np

from hmr.facts.timeline import Timeline
from hmr.index.catalog import Catalog
from hmr.inputs import FindActivity, MemoryFilters
from hmr.operations import browse
from hmr.records import Activity, Event
from hmr.search.selection import select
from hmr.store import changes
from hmr.store.memories import CAPTURED
from hmr.times import FOREVER, to_datetime


def page(catalog: Catalog, timeline: Timeline, request: FindActivity) -> Activity:
    # The turns that a hook keeps would bury everything else.
    filters = MemoryFilters(
        project=request.project, project_only=request.project_only, without_tag=CAPTURED, include_untrusted=True
    )
    seen = select(browse.narrowed(catalog, timeline, filters), timeline, filters).matching
    keys = np.unique(catalog["memory"][seen])
    # An edit adds passages, so the earliest of a memory's is its save.
    times = np.full(int(catalog["memory"].max()) + 1, FOREVER)
    np.minimum.at(times, catalog["memory"], catalog["known_from"])
    for key, moment in changes.latest_replacements(timeline.db):
        times[key] = max(times[key], moment)
    if request.cursor:
        moment, key = map(int, request.cursor.rsplit("-", 1))
        keys = keys[(times[keys] < moment) | ((times[keys] == moment) & (keys < key))]
    newest = keys[np.lexsort((-keys, -times[keys]))[: request.limit]].tolist()
    events = [
        Event(
            at=to_datetime(int(times[key])),
            memory=browse.glimpse(timeline, timeline.row(key)),
            links=browse.links(timeline, key),
        )
        for key in newest
    ]
    cursor = f"{times[newest[-1]]}-{newest[-1]}" if len(keys) > len(newest) else None
    return Activity(events=events, next_cursor=cursor, warnings=request.notices())
