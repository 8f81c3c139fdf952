"""The parts of an open store that every operation works with."""

from collections.abc import Iterator
from contextlib import contextmanager

from hmr.facts.ledger import Ledger
from hmr.facts.slots import Slots
from hmr.facts.timeline import Timeline
from hmr.index.embedding import Embedding
from hmr.index.search_index import SearchIndex
from hmr.inputs import Viewpoint
from hmr.store import states
from hmr.store.database import Database
from hmr.times import Clock


class Workspace:
    def __init__(self, db: Database, index: SearchIndex, embedding: Embedding) -> None:
        self.db = db
        self.index = index
        self.embedding = embedding
        self.clock = Clock(self.changed_at())
        # Readers of the present share a cache: of memories until the next write, and of a slot until it changes.
        self._slots = Slots()
        self._present = Timeline(db, 0, slots=self._slots)

    def changed_at(self) -> int:
        return max(int(self.index.catalog["changed_at"].max()), states.last_saved_at(self.db))

    @contextmanager
    def read(self, viewpoint: Viewpoint | None = None) -> Iterator[Timeline]:
        with self.db.reading():
            if self._present.overgrown:
                self._present.forget()
            now = self.clock.now()
            yield self._present.seen_from(viewpoint, now) if viewpoint else self._present.at(now)

    def ledger(self) -> Ledger:
        return Ledger(self.db, self.clock, self._slots)

    @contextmanager
    def write(self) -> Iterator[Ledger]:
        """All or nothing. The indexes follow only after the commit, and before anyone else reads."""
        with self.db.reading():
            with self.db.writing():
                yield (ledger := self.ledger())
                changed = ledger.restate()
            for name, slot in changed.items():
                self._slots.put(name, slot)
            if ledger.touched:
                self._present.forget()
                self.index.refresh(ledger.touched)
