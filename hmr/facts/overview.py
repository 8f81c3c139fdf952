"""Every slot's values over time, a page at a time, for people to look through."""

from bisect import bisect_right

from hmr.facts.timeline import Timeline
from hmr.inputs import FindTimelines
from hmr.records import SlotTimeline, Timelines
from hmr.store import claims
from hmr.text.names import fold, in_scope, position
from hmr.times import FOREVER

MOST_PERIODS = 50


def timelines(timeline: Timeline, wanted: FindTimelines) -> Timelines:
    found: list[SlotTimeline] = []
    last = position(wanted.cursor) if wanted.cursor else FOREVER
    for key, slot in claims.latest_slots(timeline.db, last, timeline.known_at, wanted.contains):
        subject, namespace, _, project = slot.split(claims.SEPARATOR)
        named = fold(wanted.subject) in ("", subject) and fold(wanted.namespace) in ("", namespace)
        if named and in_scope(project, wanted.project) and (drawn := _drawn(timeline, slot)):
            if len(found) == wanted.limit:
                return Timelines(timelines=found, next_cursor=str(last), warnings=wanted.notices())
            found.append(drawn)
            last = key
    return Timelines(timelines=found, next_cursor=None, warnings=wanted.notices())


def _drawn(timeline: Timeline, slot: str) -> SlotTimeline | None:
    periods = sorted((each for each in timeline.periods(slot) if not each.empty), key=lambda each: each.valid_from)
    if not periods:
        return None
    begun = bisect_right(periods, timeline.as_of, key=lambda each: each.valid_from)
    start = max(0, min(begun - MOST_PERIODS // 2, len(periods) - MOST_PERIODS))
    facts = [timeline.fact(period) for period in periods[start : start + MOST_PERIODS]]
    names = facts[-1].model_dump(include={"project", "subject", "namespace", "key"})
    return SlotTimeline(**names, periods=len(periods), facts=facts)
