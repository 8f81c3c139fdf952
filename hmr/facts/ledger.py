"""One write to the store. Every change goes through it, so that it knows which memories to restate."""

from typing import Any

from hmr.facts.slots import Slot, Slots
from hmr.facts.timeline import Timeline
from hmr.store import claims, memories
from hmr.store.claims import Claim, Link
from hmr.store.database import Database
from hmr.store.memories import MemoryRow
from hmr.times import Clock

_RESTATE = """INSERT INTO standings VALUES (?1, ?2, ?3, ?4, ?5) ON CONFLICT DO UPDATE
              SET listed = ?2, holds_from = ?3, holds_to = ?4, changed_at = max(changed_at, ?5)"""


class Ledger:
    def __init__(self, db: Database, clock: Clock, slots: Slots) -> None:
        self.db = db
        self._clock, self._slots = clock, slots
        self.now = clock.now()
        self.touched: set[int] = set()
        self._outlines: dict[str, set[tuple[int, ...]]] = {}

    def tick(self) -> None:
        """Move to a later moment, so that the items of a batch keep their order."""
        self.now = self._clock.now()

    def timeline(self, as_of: int | None = None) -> Timeline:
        return Timeline(self.db, self.now if as_of is None else as_of, slots=self._slots, changing=self._outlines)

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

    def add(self, record: Claim | Link) -> int:
        self.watch(record)
        return claims.add(self.db, record, self.now)

    def close(self, record: Claim | Link) -> None:
        self.watch(record)
        claims.close(self.db, record, self.now)

    def revise(self, record: Claim | Link, **changes: Any) -> None:
        if (new := record._replace(**changes)) != record:
            self.close(record)
            self.add(new)

    def watch(self, record: Claim | Link) -> None:
        """Call before a record changes."""
        if isinstance(record, Link):
            self.touched |= {record.old, record.new}
            for claim in claims.of_memory(self.db, record.old):
                self.watch(claim)
            return
        self.touched.add(record.memory)
        if record.slot not in self._outlines:
            self._outlines[record.slot] = self._slots.get(self.db, record.slot, claims.NOW).outline

    def restate(self) -> dict[str, Slot]:
        """Bring the derived standings up to date, as the last step of every write. Returns the slots that changed."""
        timeline, changed = self.timeline(), {}
        for name, before in self._outlines.items():
            changed[name] = timeline.slot(name)
            self.touched.update(memory for memory, *_ in before ^ changed[name].outline)
        for key in self.touched:
            if memories.exists(self.db, key):
                standing = timeline.standing(timeline.row(key))
                fields = key, standing.listed, standing.holds_from, standing.holds_to, self.now
                self.db.run(_RESTATE, fields)
        return changed
