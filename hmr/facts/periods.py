"""Turns the claims on one slot into periods. Pure, so any past belief can be worked out again."""

import heapq
from bisect import bisect_left, bisect_right, insort
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby, islice
from operator import attrgetter
from typing import NamedTuple

from hmr.inputs import Status
from hmr.store.claims import Claim
from hmr.times import FOREVER


@dataclass(eq=False)
class Period:
    """One value's unbroken run. It is empty if the value was replaced at the moment it began."""

    valid_from: int
    valid_to: int
    claims: list[Claim]
    successor: Claim | None = None
    replaced: bool = False

    @property
    def empty(self) -> bool:
        return self.valid_to <= self.valid_from

    def status(self, at: int) -> Status:
        if at < self.valid_from:
            return "future"
        if at < self.valid_to:
            return "current"
        return "superseded" if self.replaced else "ended"


class Span(NamedTuple):
    start: int
    end: int
    claim: Claim


class Effect(NamedTuple):
    """What accepting a claim would do to the others in its slot."""

    shortened: list[Claim]
    wrong: list[Claim]
    """Those that it corrects."""
    changed: list[Claim]
    """Those whose shares differ in any way."""


class Window(NamedTuple):
    """Enough of a slot's claims to give its exact periods after `since` and up to `until`."""

    claims: list[Claim]
    since: int
    until: int


_START = attrgetter("valid_from")
_RECORDED = attrgetter("recorded_at", "key")
# How many starts on either side of a claim a window reaches, at each try.
_REACHES = (2, 16, 128)


class Slot:
    """The accepted claims on one slot. `cuts` says when links ended them, by id.

    A question about one claim is answered from the claims around it, so that it costs the same in a long history.
    """

    def __init__(self, claims: Iterable[Claim], cuts: Mapping[str, int]) -> None:
        self.cuts = cuts
        self.claims: list[Claim] = []
        self._singles: list[Claim] = []
        self._by_value: dict[str, list[Claim]] = {}
        self._ending: list[tuple[int, int, str | None]] = []
        self._mixed = False
        for claim in sorted(claims, key=_START):
            self.add(claim)

    def add(self, claim: Claim) -> None:
        alike = self._by_value.setdefault(value_of(claim), [])
        self._mixed |= bool(alike and alike[0].many != claim.many)
        for ordered in (self.claims, alike) if claim.many else (self.claims, alike, self._singles):
            insort(ordered, claim, key=_START)
        for end in {claim.valid_to, self.cuts.get(claim.id, FOREVER)} - {FOREVER}:
            self._ending.append((claim.valid_from, end, value_of(claim) if claim.many else None))
        vars(self).pop("periods", None)
        vars(self).pop("_by_claim", None)

    @cached_property
    def periods(self) -> list[Period]:
        return periods(sorted(self.claims, key=_RECORDED), self.cuts)

    def periods_of(self, claim: Claim, *, exact_start: bool = True) -> list[Period]:
        """The periods that a claim has a part in."""
        for window in () if "periods" in vars(self) else self._windows(claim):
            found = _by_claim(periods(window.claims, self.cuts))[claim.id]
            since = window.since if exact_start else -FOREVER
            if all(since < period.valid_from and period.valid_to <= window.until for period in found):
                return found
        return self._by_claim[claim.id]

    def shares(self, claim: Claim) -> list[Period]:
        """A claim's periods, counted from its own start."""
        return [
            Period(max(each.valid_from, claim.valid_from), each.valid_to, [claim], each.successor, each.replaced)
            for each in self.periods_of(claim, exact_start=False)
        ]

    def outline(self) -> set[tuple[str, int, int, int, bool]]:
        """Where two outlines differ, the memories named there need their standings worked out again."""
        return _outline(self.periods)

    def effect_of(self, claim: Claim) -> Effect:
        for window in () if claim.corrects else self._windows(claim):
            effect = self._effect(window.claims, claim)
            # A change at the window's edge may reach back along a run of one value.
            if all(other.valid_from > window.since for other in effect.changed):
                return effect
        return self._effect(sorted(self.claims, key=_RECORDED), claim)

    @cached_property
    def _by_claim(self) -> dict[str, list[Period]]:
        return _by_claim(self.periods)

    def _effect(self, others: list[Claim], claim: Claim) -> Effect:
        if not others:
            return Effect([], [], [])
        before = periods(others, self.cuts)
        wrong = [each for period in corrected(before, claim)[:1] for each in period.claims] if claim.corrects else []
        gone = {other.id for other in wrong}
        kept = sorted([*(other for other in others if other.id not in gone), claim], key=attrgetter("recorded_at"))
        had, has = _outline(before), _outline(periods(kept, self.cuts))
        gain: dict[str, int] = defaultdict(int)
        for share in had ^ has:
            gain[share[0]] += (share[3] - share[2]) * (1 if share in has else -1)
        changed = [other for other in others if other.id in gain]
        return Effect([other for other in changed if gain[other.id] < 0], wrong, changed)

    def _windows(self, claim: Claim) -> Iterator[Window]:
        """Ever wider. Each edge is the start of a claim that closes the open ones before it."""
        alike = self._by_value.get(value := value_of(claim), [])
        # One of many values ignores the others, unless some value was said both as one of many and as the only one.
        apart = claim.many and not self._mixed and (not alike or alike[0].many)
        closers, pools = (alike, [alike, self._singles]) if apart else (self._singles, [self.claims])
        end = claim.valid_to if claim.valid_to < FOREVER else claim.valid_from
        first, last = bisect_left(closers, claim.valid_from, key=_START), bisect_right(closers, end, key=_START)
        for reach in _REACHES:
            since = self._nth_start(closers, range(first - 1, -1, -1), reach, -FOREVER)
            until = self._nth_start(closers, range(last, len(closers)), reach, FOREVER)
            spans = [(bisect_left(pool, since, key=_START), bisect_right(pool, until, key=_START)) for pool in pools]
            if sum(stop - start for start, stop in spans) * 2 > len(self.claims):
                return
            # A claim with an end can resume after a rival, so an edge must not cut through one.
            if not any(
                (start < since < stop or start < until < stop) and (not apart or of in (None, value))
                for start, stop, of in self._ending
            ):
                inside = [each for pool, span in zip(pools, spans, strict=True) for each in pool[slice(*span)]]
                yield Window(sorted(inside, key=_RECORDED), since, until)

    def _nth_start(self, claims: list[Claim], places: range, count: int, default: int) -> int:
        met = map(claims.__getitem__, places)
        starts = groupby(each.valid_from for each in met if self.cuts.get(each.id, FOREVER) > each.valid_from)
        return next(islice((start for start, _ in starts), count - 1, None), default)


def value_of(claim: Claim) -> str:
    """Values that differ only in case or spacing are the same value."""
    return " ".join(claim.value.casefold().split())


def periods(claims: Sequence[Claim], replaced_at: Mapping[str, int]) -> list[Period]:
    """`claims` are in the order recorded. `replaced_at` says when links cut them short."""
    spans = sorted(_spans(claims, replaced_at), key=lambda span: (span.start, span.claim.recorded_at))
    starters = {span.start: span.claim for span in spans if span.start < span.end and not span.claim.many}
    found = _merged(spans)
    for period in found:
        rival = starters.get(period.valid_to)
        if rival and value_of(rival) != value_of(period.claims[0]):
            period.successor = rival
        cut = any(replaced_at.get(claim.id) == period.valid_to for claim in period.claims)
        period.replaced = cut or period.successor is not None
    return found


def closest(found: Sequence[Period], at: int) -> Period:
    """The period that holds at `at`; else the last to have ended; else the first to come."""
    begun = [period for period in found if period.valid_from <= at]
    if begun:
        return max(begun, key=lambda period: period.valid_to)
    return min(found, key=lambda period: period.valid_from)


def corrected(found: Sequence[Period], claim: Claim) -> list[Period]:
    """The periods that a correction may mean. More than one makes it ambiguous."""
    at = claim.valid_from
    unended = [period for period in found if not period.empty and at < period.valid_to]
    holding = [period for period in unended if period.valid_from <= at]
    following = [period for period in unended if period.valid_from > at][:1]
    same_start = [period for period in holding if period.valid_from == at]
    same_value = [period for period in holding + following if value_of(period.claims[0]) == value_of(claim)]
    return same_start or same_value[:1] or holding or following


def _by_claim(found: Iterable[Period]) -> dict[str, list[Period]]:
    by_claim: dict[str, list[Period]] = defaultdict(list)
    for period in found:
        for claim in period.claims:
            by_claim[claim.id].append(period)
    return by_claim


def _outline(found: Iterable[Period]) -> set[tuple[str, int, int, int, bool]]:
    return {
        (claim.id, claim.memory, max(period.valid_from, claim.valid_from), period.valid_to, period.replaced)
        for period in found
        for claim in period.claims
    }


def _spans(claims: Sequence[Claim], replaced_at: Mapping[str, int]) -> Iterator[Span]:
    """A claim gives way to later ones that are single-valued or restate it. Of equal starts, the newer claim wins."""
    ends = _stated_ends(claims)
    singles: list[tuple[int, Span]] = []
    alike: dict[str, list[tuple[int, Span]]] = defaultdict(list)
    ordered = sorted(claims, key=lambda claim: claim.valid_from)
    for rank, claim in reversed(list(enumerate(ordered))):
        end = min(ends[claim.id], replaced_at.get(claim.id, FOREVER))
        whole = Span(claim.valid_from, max(claim.valid_from, end), claim)
        later = heapq.merge(reversed(singles), reversed(alike[value_of(claim)]))
        yield from list(_remains(whole, (span for _, span in later))) or [whole._replace(end=whole.start)]
        if whole.start < whole.end:
            (alike[value_of(claim)] if claim.many else singles).append((rank, whole))


def _stated_ends(claims: Sequence[Claim]) -> dict[str, int]:
    """A later claim that gives a value an end also ends the earlier claims of that value."""
    ends = {}
    endings: dict[str, list[Claim]] = defaultdict(list)
    for claim in reversed(claims):
        heard_later = endings[value_of(claim)]
        covering = (other.valid_to for other in heard_later if other.valid_from <= claim.valid_from < other.valid_to)
        ends[claim.id] = min([claim.valid_to, *covering])
        if claim.valid_to < FOREVER:
            heard_later.append(claim)
    return ends


def _remains(span: Span, rivals: Iterable[Span]) -> Iterator[Span]:
    """A claim with no stated end is closed for good. One with an end resumes after a shorter rival."""
    start = span.start
    for rival in rivals:
        if rival.start >= span.end:
            break
        if start < rival.start:
            yield Span(start, rival.start, span.claim)
        start = max(start, rival.end)
        if span.claim.valid_to == FOREVER or start >= span.end:
            return
    if start < span.end:
        yield Span(start, span.end, span.claim)


def _merged(spans: Iterable[Span]) -> list[Period]:
    found: list[Period] = []
    latest: dict[str, Period] = {}
    joined: dict[str, Period] = {}
    for start, end, claim in spans:
        period = latest.get(value := value_of(claim))
        if not period or start > period.valid_to:
            found.append(period := Period(start, end, []))
        period.valid_to = max(period.valid_to, end)
        if joined.get(claim.id) is not period:
            period.claims.append(claim)
        latest[value] = joined[claim.id] = period
    return found
