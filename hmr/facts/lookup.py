"""Reads facts: what holds, what held, what changed, and each slot's timeline."""

from bisect import bisect_right
from collections.abc import Iterator
from itertools import islice

from hmr.facts.periods import Period
from hmr.facts.timeline import Timeline
from hmr.inputs import FactHistory, FindChanges, FindFacts, FindTimelines, InSlots
from hmr.records import Change, Changes, Fact, Replacement, SlotTimeline, Timelines
from hmr.store import claims
from hmr.text.names import fold, in_scope, position
from hmr.times import FOREVER, moment_or, to_datetime


def holding(timeline: Timeline, wanted: FindFacts) -> list[Fact]:
    found = (
        timeline.fact(period)
        for slot in _slots(timeline, wanted)
        for period in timeline.holding(slot)
        if not timeline.is_hidden(period.claims[0])
    )
    return list(islice(found, wanted.limit))


def history(timeline: Timeline, wanted: FactHistory) -> list[Fact]:
    """A project's own history if it has one, else the project-less one."""
    slots = list(_slots(timeline, wanted.model_copy(update={"subject": wanted.subject or "user"})))
    own = [slot for slot in slots if slot == claims.in_project(slot, wanted.project) and timeline.periods(slot)]
    found = [period for slot in own or slots for period in timeline.periods(slot) if not period.empty]
    return [timeline.fact(period) for period in sorted(found, key=lambda period: period.valid_from)]


def changes(timeline: Timeline, wanted: FindChanges) -> Changes:
    since, until = moment_or(wanted.since, -FOREVER), moment_or(wanted.until, timeline.as_of)
    found = [
        Change(at=to_datetime(at), old=old and timeline.fact(old), new=new and timeline.fact(new))
        for slot in claims.slots_changing(timeline.db, since, until)
        if in_scope(slot.rpartition(claims.SEPARATOR)[2], wanted.project)
        for at, old, new in _turns(timeline.periods(slot))
        if since <= at <= until
    ]
    replaced = [
        Replacement(at=to_datetime(link.at), old=timeline.memory(old), new=timeline.memory(timeline.row(link.new)))
        for link in claims.links_between(timeline.db, since, until)
        if in_scope((old := timeline.row(link.old)).project, wanted.project)
    ]
    return Changes(changes=sorted(found, key=lambda change: change.at), replaced=replaced, warnings=wanted.notices())


def _turns(found: list[Period]) -> Iterator[tuple[int, Period | None, Period | None]]:
    """Each moment at which a value gave way to another, ended, or began."""
    found = [period for period in found if not period.empty]
    starting = {(period.valid_from, claim.id): period for period in found for claim in period.claims}
    followers = set()
    for period in found:
        if period.valid_to < FOREVER:
            follower = starting.get((period.valid_to, period.successor.id)) if period.successor else None
            followers.add(follower)
            yield period.valid_to, period, follower
    yield from ((period.valid_from, None, period) for period in found if period not in followers)


def _slots(timeline: Timeline, wanted: InSlots) -> Iterator[str]:
    namespace, key = fold(wanted.namespace), fold(wanted.key)
    subjects = dict.fromkeys(map(fold, [wanted.subject, wanted.subject and timeline.subject(wanted.subject)]))
    for slot in (slot for subject in subjects for slot in claims.slots(timeline.db, subject)):
        _, its_namespace, its_key, its_project = slot.split(claims.SEPARATOR)
        if namespace in ("", its_namespace) and key in ("", its_key) and in_scope(its_project, wanted.project):
            yield slot


MOST_PERIODS = 50


def timelines(timeline: Timeline, wanted: FindTimelines) -> Timelines:
    found: list[SlotTimeline] = []
    last = position(wanted.cursor) if wanted.cursor else FOREVER
    for key, slot in claims.latest_slots(timeline.db, last, timeline.known_at, wanted.contains):
        subject, namespace, _, project = slot.split(claims.SEPARATOR)
        named = (not wanted.subject or subject in (fold(wanted.subject), timeline.subject(wanted.subject))) and fold(
            wanted.namespace
        ) in ("", namespace)
        if named and in_scope(project, wanted.project) and (one := _timeline_of(timeline, slot)):
            if len(found) == wanted.limit:
                return Timelines(timelines=found, next_cursor=str(last), warnings=wanted.notices())
            found.append(one)
            last = key
    return Timelines(timelines=found, next_cursor=None, warnings=wanted.notices())


def _timeline_of(timeline: Timeline, slot: str) -> SlotTimeline | None:
    periods = sorted((each for each in timeline.periods(slot) if not each.empty), key=lambda each: each.valid_from)
    if not periods:
        return None
    begun = bisect_right(periods, timeline.as_of, key=lambda each: each.valid_from)
    start = max(0, min(begun - MOST_PERIODS // 2, len(periods) - MOST_PERIODS))
    facts = [timeline.fact(period) for period in periods[start : start + MOST_PERIODS]]
    names = facts[-1].model_dump(include={"project", "subject", "namespace", "key"})
    return SlotTimeline(**names, periods=len(periods), facts=facts)
