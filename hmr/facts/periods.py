"""Turns the claims on one slot into periods. Pure, so any past belief can be worked out again."""

import heapq
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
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


def shares(found: Iterable[Period]) -> dict[str, list[Period]]:
    """For each claim's id, its periods, counted from the claim's own start."""
    by_claim: dict[str, list[Period]] = defaultdict(list)
    for period in found:
        for claim in period.claims:
            start = max(period.valid_from, claim.valid_from)
            by_claim[claim.id].append(Period(start, period.valid_to, [claim], period.successor, period.replaced))
    return by_claim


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


def _spans(claims: Sequence[Claim], replaced_at: Mapping[str, int]) -> Iterator[Span]:
    """A claim yields to later ones that are single-valued or restate it. Equal starts go to the newer word."""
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
    """Hearing later that a value ends also ends what was said of it before."""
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
    for start, end, claim in spans:
        period = latest.get(value_of(claim))
        if period and start <= period.valid_to:
            period.valid_to = max(period.valid_to, end)
            if claim not in period.claims:
                period.claims.append(claim)
        else:
            found.append(Period(start, end, [claim]))
            latest[value_of(claim)] = found[-1]
    return found
