"""The changes of one write. It protects core and immutable memories, and keeps the derived standings right."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from hmr.errors import BadInput, Immutable
from hmr.facts.periods import Effect, Slot, value_of
from hmr.facts.timeline import Slots, Timeline
from hmr.store import claims, marks, memories, questions, queues, reasons
from hmr.store.claims import Claim, Link
from hmr.store.database import Database
from hmr.store.memories import MemoryRow
from hmr.text.names import fold, new_id
from hmr.times import Clock, local_day

DAYS_TO_PROMOTE = 3


class Ledger:
    """`slots` is the writer's cache, which this keeps in step with its changes."""

    def __init__(self, db: Database, clock: Clock, slots: Slots) -> None:
        self.db = db
        self._clock, self._slots = clock, slots
        self.now = clock.now()
        self.touched: set[int] = set()
        self.touched_slots: set[str] = set()
        self.jobs_to_wake: set[str] = set()
        self._outlines: dict[str, set[tuple[str, int, int, int, bool]]] = {}

    def tick(self) -> None:
        """Move to a later moment, so that the items of a batch keep their order."""
        self.now = self._clock.now()

    def timeline(self) -> Timeline:
        return Timeline(self.db, self.now, slots=self._slots)

    def slot(self, name: str) -> Slot:
        return self._slots.get(self.db, name, claims.NOW)

    @contextmanager
    def savepoint(self) -> Iterator[None]:
        """A failure inside takes back only what was done inside."""
        try:
            with self.db.writing():
                yield
        except BaseException:
            for name in self.touched_slots:
                self._slots.drop(name)
            raise

    def add_memory(self, row: MemoryRow) -> MemoryRow:
        row = memories.add(self.db, row)
        self.touched.add(row.key)
        return row

    def revise_memory(self, row: MemoryRow, **changes: Any) -> MemoryRow:
        if (new := row._replace(**changes)) == row:
            return row
        new = new._replace(known_from=self.now)
        memories.revise(self.db, row, new)
        self.touched.add(row.key)
        return new

    def mention(self, row: MemoryRow, at: int) -> None:
        """Notes that a memory came up, and promotes a short-term one that keeps doing so."""
        if row.provisional and at >= row.occurred_at:
            memories.add_mention(self.db, row.key, local_day(at).toordinal())
            if len(memories.days_mentioned(self.db, row)) >= DAYS_TO_PROMOTE:
                self.revise_memory(row, tier="long_term")

    def enqueue(self, queue: queues.Queue, memory: int) -> None:
        queues.add(self.db, queue, memory)
        self.jobs_to_wake.add(queue.removesuffix("_bulk"))

    def admit(self, claim: Claim, *, confirm: bool = False) -> list[Claim]:
        """Add a claim, as accepted or as pending with a question. Returns the claims that it shortened."""
        effect = self.slot(claim.slot).effect_of(claim)
        for key in dict.fromkeys(other.memory for other in reversed(effect.shortened) if other.memory != claim.memory):
            owner = memories.get(self.db, key)
            if owner.immutable or (owner.guarded and not confirm):
                self.add(claim._replace(state="pending"))
                questions.add(self.db, "guarded", owner.key, claim.memory, claim.id, self.now)
                return []
        return self.accept(claim, effect)

    def is_overruled(self, claim: Claim, said_in: MemoryRow, against: int) -> bool:
        """Whether the user has confirmed the memory `against` since this value was first heard."""
        if not (confirmed_at := marks.confirmed_at(self.db, against)):
            return False
        alike = {each.memory for each in self.slot(claim.slot).claims if value_of(each) == value_of(claim)}
        return any(row.recorded_at < confirmed_at for row in [said_in, *(memories.get(self.db, key) for key in alike)])

    def within_rulings(self, claim: Claim, said_in: MemoryRow) -> Claim:
        """An extracted claim, made one of many if it would undo what the user has ruled."""
        rivals = self.slot(claim.slot).effect_of(claim).shortened
        return (
            claim._replace(many=True)
            if any(self.is_overruled(claim, said_in, each.memory) for each in rivals)
            else claim
        )

    def accept(self, claim: Claim, effect: Effect) -> list[Claim]:
        for other in effect.wrong:
            self.revise(other, state="corrected", corrected_by=claim.memory)
        self.add(claim._replace(state="accepted"), effect=effect)
        return effect.shortened

    def supersede(self, old: MemoryRow, new: MemoryRow, *, confirm: bool) -> bool:
        """The caller says that one whole memory takes the place of another. False if that has to wait."""
        require_mutable(old)
        if new.project and fold(new.project) != fold(old.project):
            raise BadInput(
                f"supersedes: {old.id} is outside this project, and a project supersedes nothing outside it."
            )
        pending = old.guarded and not confirm
        self.add(Link(0, old.key, new.key, new.valid_from, pending, reasons.CALLER))
        if pending:
            questions.add(self.db, "guarded", old.key, new.key, None, self.now)
        return not pending

    def hand_on_protection(self, old: MemoryRow, new: MemoryRow) -> None:
        """What replaces a core or immutable memory is so too."""
        if not new.immutable:
            self.revise_memory(new, tier="core" if old.tier == "core" else new.tier, immutable=old.immutable)

    def add(self, record: Claim | Link, *, effect: Effect | None = None, known_from: int | None = None) -> None:
        known_from = self.now if known_from is None else known_from
        if isinstance(record, Link):
            # One replacement is one link, though it may stop being pending.
            for link in claims.links_of(self.db, record.old):
                if (link.old, link.new, link.claim, link.at) == (record.old, record.new, record.claim, record.at):
                    if record.pending or not link.pending:
                        return
                    self.close(link)
        if isinstance(record, Link) or any(
            link.old == record.memory for link in claims.links_of(self.db, record.memory)
        ):
            self.watch(record)
            claims.add(self.db, record, known_from)
            return
        # A new claim that no link cuts is the usual case, and the cached slot can follow it.
        slot = self.slot(record.slot)
        key = claims.add(self.db, record, known_from)
        self.touched.add(record.memory)
        if record.state == "accepted":
            self.touched_slots.add(record.slot)
            if record.slot not in self._outlines:
                effect = effect or slot.effect_of(record._replace(corrects=False))
                self.touched.update(other.memory for other in effect.changed)
            slot.add(record._replace(key=key))

    def close(self, record: Claim | Link) -> None:
        self.watch(record)
        claims.close(self.db, record, self.now)

    def revise(self, record: Claim | Link, **changes: Any) -> None:
        if (new := record._replace(**changes)) != record:
            self.close(record)
            self.watch(new)
            claims.add(self.db, new, self.now)

    def watch(self, record: Claim | Link) -> None:
        """Call just before changing a record's row. `restate` then compares its whole slot with how it was."""
        if isinstance(record, Link):
            self.touched |= {record.old, record.new}
            for claim in claims.of_memory(self.db, record.old):
                self.watch(claim)
            return
        self.touched.add(record.memory)
        self.touched_slots.add(record.slot)
        if record.slot not in self._outlines:
            self._outlines[record.slot] = self.slot(record.slot).outline()
        self._slots.drop(record.slot)

    def restate(self) -> None:
        """Bring the derived standings up to date, as the last step of every write."""
        for name, before in self._outlines.items():
            self.touched.update(memory for _, memory, *_ in before ^ self.slot(name).outline())
        timeline = self.timeline()
        for key in self.touched:
            if memories.exists(self.db, key):
                standing = timeline.standing(timeline.row(key))
                memories.set_standing(self.db, key, standing.listed, standing.holds_from, standing.holds_to, self.now)


def require_mutable(row: MemoryRow) -> None:
    if row.immutable:
        raise Immutable(f'{row.id} is immutable. To change it, first PATCH it with {{"immutable": false}} alone.')


def require_order(valid_from: int, valid_to: int) -> None:
    if valid_to <= valid_from:
        raise BadInput(
            "valid_to: the period ends before it starts. Give an earlier valid_from; by default it is occurred_at."
        )


def new_claim(now: int, memory: MemoryRow, subject: str, namespace: str | None, key: str, value: str) -> Claim:
    """A claim with its memory's project and period, and no citation yet."""
    return Claim(
        key=0,
        id=new_id("fact"),
        memory=memory.key,
        recorded_at=now,
        state="accepted" if memory.trusted else "untrusted",
        origin="named",
        kind=None,
        corrects=False,
        corrected_by=None,
        slot=claims.slot_of(subject, namespace, key, memory.project),
        project=memory.project,
        subject=subject,
        namespace=namespace,
        name=key,
        value=value,
        many=False,
        valid_from=memory.valid_from,
        valid_to=memory.valid_to,
        start=0,
        quote="",
    )
