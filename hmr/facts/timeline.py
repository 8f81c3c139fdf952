"""The store seen through both clocks: what held at `as_of`, going by what was known at `known_at`."""

import copy
import json
from collections.abc import Container
from typing import Any, NamedTuple, Self

from hmr.facts.periods import Period, closest, value_of
from hmr.facts.slots import Slot, Slots
from hmr.inputs import Status, Viewpoint
from hmr.records import Citation, Fact, Memory
from hmr.store import claims, memories
from hmr.store.claims import NOW, Claim, Link
from hmr.store.database import Database
from hmr.store.memories import MemoryRow
from hmr.text.names import opening
from hmr.times import end_to_datetime, moment_or, to_datetime

TITLE_CHARS = 60
SUMMARY_CHARS = 200
MOST_CACHED = 5000
LONGEST_CACHED = 2000


class Standing(NamedTuple):
    status: Status
    holds_from: int
    holds_to: int
    successor: int | None
    reason: str | None
    claims: list[Claim]

    @property
    def listed(self) -> bool:
        """Whether recall may return it, as current or as faded."""
        return self.status not in ("pending", "archived") and self.reason != "corrected"


class Timeline:
    """Caches what it reads, so after a write make a new one.

    `slots` may be shared with other timelines of the present. It is passed over for those that a write is `changing`.
    """

    def __init__(
        self, db: Database, as_of: int, known_at: int = NOW, slots: Slots | None = None, changing: Container[str] = ()
    ) -> None:
        self.db = db
        self.as_of = as_of
        self.known_at = known_at
        self.project: str | None = None
        self._rows: dict[int, MemoryRow] = {}
        self._records: dict[int, tuple[list[Claim], list[Link]]] = {}
        self._slots, self._changing, self._changed = slots or Slots(), changing, Slots()

    def seen_from(self, viewpoint: Viewpoint, now: int) -> "Timeline":
        # "What did we believe then" is about then, or the answer would drift as planned values came due.
        known_at = moment_or(viewpoint.known_at, NOW)
        as_of = moment_or(viewpoint.as_of, min(known_at, now))
        other = Timeline(self.db, as_of, known_at) if known_at < now else self.at(as_of)
        other.project = viewpoint.project
        return other

    def at(self, as_of: int) -> Self:
        """The same knowledge, and the same cache, at another time."""
        other = copy.copy(self)
        other.as_of = as_of
        return other

    @property
    def overgrown(self) -> bool:
        return len(self._rows) + len(self._records) > MOST_CACHED

    def forget(self) -> None:
        """Memories, but not slots."""
        self._records.clear()
        self._rows.clear()

    def row(self, key: int) -> MemoryRow:
        row = self._rows.get(key) or memories.get(self.db, key, self.known_at)
        if len(row.content) + len(row.metadata) < LONGEST_CACHED:
            self._rows[key] = row
        return row

    def id_of(self, key: int) -> str:
        return self._rows[key].id if key in self._rows else memories.id_of(self.db, key)

    def slot(self, name: str) -> Slot:
        return (self._changed if name in self._changing else self._slots).get(self.db, name, self.known_at)

    def periods(self, slot: str) -> list[Period]:
        return self.slot(slot).periods

    def shares(self, slot: str) -> dict[str, list[Period]]:
        return self.slot(slot).shares

    def holding(self, slot: str) -> list[Period]:
        return [period for period in self.periods(slot) if period.status(self.as_of) == "current"]

    def is_hidden(self, claim: Claim) -> bool:
        """A project's own value hides the project-less one there."""
        return bool(self.project and not claim.project and self.holding(claims.in_project(claim.slot, self.project)))

    def is_hidden_whole(self, row: MemoryRow, standing: Standing) -> bool:
        stated = standing.claims
        return bool(row.follows_facts and stated and all(self.is_hidden(claim) for claim in stated))

    def standing(self, row: MemoryRow) -> Standing:
        stated, links = self._records_of(row.key)
        onward = [link for link in links if link.old == row.key and not link.pending]
        link = next((link for link in onward if not link.claim), None)
        held = [share for claim in stated if claim.state == "accepted" for share in self._shares_of(claim)]
        if not (held and row.follows_facts):
            held.append(Period(row.valid_from, row.valid_to, []))
        period = closest(held, self.as_of)
        start, end = min(each.valid_from for each in held), max(each.valid_to for each in held)
        status, successor, reason = period.status(self.as_of), None, None
        if status == "superseded" and period.successor:
            successor, reason = period.successor.memory, _new_value(period.successor)
        elif status == "superseded":
            successor, reason = next(
                ((each.new, each.reason) for each in onward if each.at >= period.valid_to), (None, None)
            )
        if link and link.at <= end:
            end = max(start, link.at)
            if link.at <= self.as_of:
                status, successor, reason = "superseded", link.new, link.reason
        states = {claim.state for claim in stated}
        if row.follows_facts and states and "accepted" not in states:
            status = "pending" if "pending" in states else "archived"
            if corrector := next((claim.corrected_by for claim in stated if claim.corrected_by), None):
                status, successor, reason, end = "superseded", corrector, "corrected", start
        if row.trusted and any(link.pending and link.new == row.key for link in links):
            status = "pending"
        return Standing("archived" if row.archived else status, start, end, successor, reason, stated)

    def memory(self, row: MemoryRow) -> Memory:
        return Memory(**self.fields(row, self.standing(row)))

    def versions(self, row: MemoryRow) -> list[Memory]:
        """Each earlier version appears as it stood just before the next edit."""
        found = memories.versions(self.db, row)
        ends = [later.known_from - 1 for later in found[1:]]
        earlier = [Timeline(self.db, end, end).memory(old) for old, end in zip(found, ends, strict=False)]
        return [*earlier, self.memory(row)]

    def fields(self, row: MemoryRow, standing: Standing) -> dict[str, Any]:
        """The fields of a `Memory`, for it and the replies that extend it."""
        return row._asdict() | {
            "title": row.title or opening(row.content, TITLE_CHARS),
            "summary": row.summary or opening(row.content, SUMMARY_CHARS),
            "tags": json.loads(row.tags),
            "metadata": json.loads(row.metadata),
            "occurred_at": to_datetime(row.occurred_at),
            "recorded_at": to_datetime(row.recorded_at),
            "edited_at": to_datetime(row.known_from) if row.known_from > row.recorded_at else None,
            "valid_from": to_datetime(standing.holds_from),
            "valid_to": end_to_datetime(standing.holds_to),
            "status": standing.status,
            "superseded_by": self.id_of(standing.successor) if standing.successor else None,
            "superseded_reason": standing.reason,
            "facts": self._facts_of(standing.claims),
        }

    def fact(self, period: Period, status: Status | None = None) -> Fact:
        claim = period.claims[0]
        return Fact(
            id=claim.id,
            project=claim.project,
            subject=claim.subject,
            namespace=claim.namespace,
            key=claim.name,
            value=claim.value,
            many=claim.many,
            origin=claim.origin,
            valid_from=to_datetime(period.valid_from),
            valid_to=end_to_datetime(period.valid_to),
            recorded_at=to_datetime(claim.recorded_at),
            status=status or period.status(self.as_of),
            citation=Citation(
                memory_id=self.id_of(claim.memory),
                quote=claim.quote,
                start=claim.start,
                end=claim.start + len(claim.quote),
                source=claim.source,
            ),
        )

    def unaccepted_fact(self, claim: Claim) -> Fact:
        if claim.state == "corrected":
            return self.fact(Period(claim.valid_from, claim.valid_from, [claim]), "superseded")
        period = Period(claim.valid_from, claim.valid_to, [claim])
        return self.fact(period, "pending" if claim.state == "pending" else "archived")

    def _records_of(self, key: int) -> tuple[list[Claim], list[Link]]:
        if key not in self._records:
            stated = [claim for claim in claims.of_memory(self.db, key, self.known_at) if claim.state != "untrusted"]
            self._records[key] = stated, claims.links_of(self.db, key, self.known_at)
        return self._records[key]

    def _shares_of(self, claim: Claim) -> list[Period]:
        return self.shares(claim.slot)[claim.id]

    def _facts_of(self, stated: list[Claim]) -> list[Fact]:
        # A memory that was said again holds one claim for each time.
        held: dict[tuple[str, str], list[Period]] = {}
        for claim in stated:
            if claim.state == "accepted":
                held.setdefault((claim.slot, value_of(claim)), []).extend(self._shares_of(claim))
        nearest = [closest(found, self.as_of) for found in held.values()]
        accepted = [self.fact(each, "superseded" if self.is_hidden(each.claims[0]) else None) for each in nearest]
        return accepted + [self.unaccepted_fact(claim) for claim in stated if claim.state != "accepted"]


def _new_value(successor: Claim) -> str:
    return f"{successor.name} of {successor.subject} became “{opening(successor.value, TITLE_CHARS)}”"
