"""The store seen through both clocks: what held at `as_of`, going by what was known at `known_at`."""

import copy
import json
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any, NamedTuple, Self

from hmr.facts.periods import Period, Slot, closest, value_of
from hmr.inputs import Status, Viewpoint
from hmr.records import SOURCE_CHARS, Citation, Fact, Memory, Question
from hmr.store import claims, marks, memories, questions, reasons
from hmr.store.claims import NOW, Claim, Link
from hmr.store.database import Database
from hmr.store.marks import Mark
from hmr.store.memories import MemoryRow
from hmr.store.questions import QuestionRow
from hmr.text.context import in_context
from hmr.text.names import fold, in_scope, opening
from hmr.times import FOREVER, end_to_datetime, local_day, moment_or, to_datetime

TITLE_CHARS = 60
SUMMARY_CHARS = 200
MOST_CACHED = 5000
LONGEST_CACHED = 2000
MOST_CACHED_CLAIMS = 10_000
QUOTED_CHARS = 160
MOST_QUESTIONS = 3
LONGEST_CHAIN = 50
USER = {fold(name) for name in ("user", "the user", "I", "me", "myself")}
# In `pet/name`, the name is not the user's.
NAMING_NAMESPACES = ("", "identity", "personal", "profile", "user")
_WORDING = {
    "guarded": "You told me “{old}”, and now “{new}”{period}. Should the new one replace the old?",
    "change": "Earlier I noted “{old}”, and later “{new}”. Does the later one replace it, or are both true?",
    "near_repeat": "“{old}” and “{new}” look alike. Should the second replace the first, or are both worth keeping?",
}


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


class Slots:
    """A cache of the slots that were used last."""

    def __init__(self) -> None:
        self._kept: dict[str, tuple[Slot, int]] = {}
        self._size = 0

    def get(self, db: Database, name: str, known_at: int) -> Slot:
        if not (slot := self.drop(name)):
            accepted = (claim for claim in claims.in_slot(db, name, known_at) if claim.state == "accepted")
            slot = Slot(accepted, claims.replacements_in(db, name, known_at))
        while self._size > MOST_CACHED_CLAIMS:
            self.drop(next(iter(self._kept)))
        self._kept[name] = slot, len(slot.claims) + 1
        self._size += len(slot.claims) + 1
        return slot

    def drop(self, name: str) -> Slot | None:
        slot, size = self._kept.pop(name, (None, 0))
        self._size -= size
        return slot


class Timeline:
    """Caches what it reads, so after a write make a new one, or call `forget`."""

    def __init__(self, db: Database, as_of: int, known_at: int = NOW, slots: Slots | None = None) -> None:
        self.db = db
        self.as_of = as_of
        self.known_at = known_at
        self.project: str | None = None
        self._slots = slots or Slots()
        self._rows: dict[int, MemoryRow] = {}
        self._records: dict[int, tuple[list[Claim], list[Link]]] = {}
        self._labels: dict[int, tuple[str, str | None]] = {}
        self._marks: dict[int, list[Mark]] = {}
        self._takes_many: dict[str, bool] = {}
        self._names: set[str] | None = None

    def seen_from(self, viewpoint: Viewpoint, now: int) -> "Timeline":
        # Without `as_of`, `known_at` sets both clocks. Otherwise its answer would change as planned values came due.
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

    def forget(self, slots: Iterable[str] = ()) -> None:
        """Drops what it has cached of memories, and these slots."""
        for cache in (self._rows, self._records, self._labels, self._marks, self._takes_many):
            cache.clear()
        for name in slots:
            self._slots.drop(name)

    def row(self, key: int) -> MemoryRow:
        row = self._rows.get(key) or memories.get(self.db, key, self.known_at)
        self._trim()
        if len(row.content) + len(row.metadata) < LONGEST_CACHED:
            self._rows[key] = row
        return row

    def slot(self, name: str) -> Slot:
        return self._slots.get(self.db, name, self.known_at)

    def periods(self, slot: str) -> list[Period]:
        return self.slot(slot).periods

    def shares(self, claim: Claim) -> list[Period]:
        return self.slot(claim.slot).shares(claim)

    def takes_many(self, slot: str) -> bool:
        if slot not in self._takes_many:
            self._takes_many[slot] = claims.takes_many(self.db, slot)
        return self._takes_many[slot]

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
        held = [share for claim in stated if claim.state == "accepted" for share in self.shares(claim)]
        if not (held and row.follows_facts):
            held.append(Period(row.valid_from, row.valid_to, []))
        period = closest(held, self.as_of)
        start, end = min(each.valid_from for each in held), max(each.valid_to for each in held)
        status, successor, reason = period.status(self.as_of), None, None
        if status == "superseded" and period.successor:
            successor, reason = period.successor.memory, claims.citing(reasons.NEW_VALUE, period.successor)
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

    def line_from(self, key: int) -> Iterator[tuple[MemoryRow, Standing]]:
        """This memory, and each that has taken its place in turn."""
        for _ in range(LONGEST_CHAIN):
            yield (row := self.row(key)), (standing := self.standing(row))
            if not standing.successor:
                return
            key = standing.successor

    def last_in_line(self, key: int) -> tuple[MemoryRow, Standing]:
        return list(self.line_from(key))[-1]

    def outdated_by(self, row: MemoryRow, standing: Standing) -> MemoryRow | None:
        """For a memory that still holds: a later one that holds, and has probably replaced it or some of its facts."""
        if standing.status != "current":
            return None
        later = [link.new for link in self._records_of(row.key)[1] if link.old == row.key and not link.pending]
        for claim in standing.claims if len(standing.claims) > 1 or not row.follows_facts else ():
            period = closest(self.shares(claim), self.as_of) if claim.state == "accepted" else None
            if period and period.successor and period.valid_to <= self.as_of:
                later.append(period.successor.memory)
        later += [mark.by for mark in self._marks_of(row.key) if mark.kind == "outdated" and mark.by]
        for key in dict.fromkeys(reversed(later)):
            other, its = self.last_in_line(key) if key != row.key else (row, standing)
            if other.key != row.key and other.trusted and its.status == "current":
                return other
        return None

    def wordings(self, key: int) -> list[int]:
        """The memory and its restatements, whether or not they hold, in the order saved."""
        restated = any(mark.kind == "restated" for mark in self._marks_of(key))
        return marks.wordings(self.db, key, self.known_at) if restated else [key]

    def names_of_user(self) -> list[str]:
        """The name that the user has given, and the first name alone."""
        stated = (
            period.claims[0]
            for slot in claims.slots_named(self.db, "user", ["name"], None)
            for period in self.holding(slot)
        )
        names = [claim.value for claim in stated if fold(claim.namespace) in NAMING_NAMESPACES]
        return [*names, *(name.split()[0] for name in names if " " in name.strip())]

    def subject(self, given: str) -> str:
        """One person has one subject, however they are spoken of."""
        if fold(given) not in USER and self._names is None:
            self._names = set(map(fold, self.names_of_user()))
        return "user" if fold(given) in USER or fold(given) in (self._names or ()) else given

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
            "context": row.context,
            "tags": json.loads(row.tags),
            "metadata": json.loads(row.metadata),
            "occurred_at": to_datetime(row.occurred_at),
            "recorded_at": to_datetime(row.recorded_at),
            "edited_at": to_datetime(row.known_from) if row.known_from > row.recorded_at else None,
            "valid_from": to_datetime(standing.holds_from),
            "valid_to": end_to_datetime(standing.holds_to),
            "status": standing.status,
            "superseded_by": memories.id_of(self.db, standing.successor) if standing.successor else None,
            "superseded_reason": standing.reason
            and reasons.worded(self.db, standing.reason, row.key, standing.successor or row.key),
            "outdated_by": newer.id if (newer := self.outdated_by(row, standing)) else None,
            "facts": self._facts_of(standing.claims),
        }

    def fact(self, period: Period, status: Status | None = None) -> Fact:
        claim = period.claims[0]
        memory_id, source = self._labels_of(claim.memory)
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
                memory_id=memory_id,
                quote=claim.quote,
                start=claim.start,
                end=claim.start + len(claim.quote),
                source=source,
            ),
        )

    def unaccepted_fact(self, claim: Claim) -> Fact:
        if claim.state == "corrected":
            return self.fact(Period(claim.valid_from, claim.valid_from, [claim]), "superseded")
        period = Period(claim.valid_from, claim.valid_to, [claim])
        return self.fact(period, "pending" if claim.state == "pending" else "archived")

    def questions_about(self, keys: Iterable[int]) -> list[Question]:
        """The newest few that are open."""
        found = filter(self.is_open, reversed(questions.about(self.db, keys, self.known_at)))
        return list(map(self.worded, islice(found, MOST_QUESTIONS)))

    def open_questions(self, project: str | None) -> Iterator[Question]:
        """Newest first."""
        for question in reversed(questions.unsettled(self.db)):
            if in_scope(self.row(question.new).project, project) and self.is_open(question):
                yield self.worded(question)

    def _trim(self) -> None:
        if len(self._rows) + len(self._records) + len(self._labels) > MOST_CACHED:
            self.forget()

    def is_open(self, question: QuestionRow) -> bool:
        """A doubt lapses once either of its memories no longer holds."""
        pair = (question.old, question.new)
        return question.kind == "guarded" or all(self.standing(self.row(key)).status == "current" for key in pair)

    def opponent(self, question: QuestionRow) -> int:
        """The memory that a waiting value would displace now. Another answer may have replaced the one asked about."""
        for claim in self._records_of(question.new)[0]:
            if claim.id == question.claim and claim.state == "pending":
                rivals = [each.memory for each in self.slot(claim.slot).effect_of(claim).shortened]
                guards = [key for key in rivals if key != question.new and self.row(key).guarded]
                if guards and question.old not in rivals:
                    return guards[-1]
        return question.old

    def worded(self, question: QuestionRow) -> Question:
        old, new = self.row(self.opponent(question)), self.row(question.new)
        old_words, new_words, period = old.content, new.content, ""
        for claim in self._records_of(new.key)[0]:
            if claim.id == question.claim:
                rivals = self._records_of(old.key)[0]
                old_words = next((rival.quote for rival in rivals if rival.slot == claim.slot), old_words)
                new_words = claim.quote
                period = f" from {local_day(claim.valid_from)}" if claim.valid_from != new.occurred_at else ""
                period += f" until {local_day(claim.valid_to)}" if claim.valid_to < FOREVER else ""
        sides = {"old": (old, old_words), "new": (new, new_words)}
        quoted = {side: in_context(row.context, opening(words, QUOTED_CHARS)) for side, (row, words) in sides.items()}
        text = _WORDING[question.kind].format(**quoted, period=period)
        return Question(id=question.id, text=text, kind=question.kind, memory_ids=[old.id, new.id])

    def _labels_of(self, key: int) -> tuple[str, str | None]:
        """What a citation shows of a memory. A long memory isn't cached, and may have a thousand facts."""
        if key not in self._labels:
            row = self.row(key)
            self._labels[key] = row.id, row.source and row.source[:SOURCE_CHARS]
        return self._labels[key]

    def _marks_of(self, key: int) -> list[Mark]:
        if key not in self._marks:
            self._marks[key] = marks.of_memory(self.db, key, self.known_at)
        return self._marks[key]

    def _records_of(self, key: int) -> tuple[list[Claim], list[Link]]:
        if key not in self._records:
            self._trim()
            stated = [claim for claim in claims.of_memory(self.db, key, self.known_at) if claim.state != "untrusted"]
            self._records[key] = stated, claims.links_of(self.db, key, self.known_at)
        return self._records[key]

    def _facts_of(self, stated: list[Claim]) -> list[Fact]:
        # A memory that was said again holds one claim for each time.
        held: dict[tuple[str, str], list[Period]] = {}
        for claim in stated:
            if claim.state == "accepted":
                held.setdefault((claim.slot, value_of(claim)), []).extend(self.shares(claim))
        nearest = [closest(found, self.as_of) for found in held.values()]
        accepted = [self.fact(each, "superseded" if self.is_hidden(each.claims[0]) else None) for each in nearest]
        return accepted + [self.unaccepted_fact(claim) for claim in stated if claim.state != "accepted"]
