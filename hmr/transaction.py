"""How operations reach the store: readers see the last commit, whole, while one writer prepares the next."""

import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

from hmr.facts.ledger import Ledger
from hmr.facts.timeline import Slots, Timeline
from hmr.index import snapshot
from hmr.index.catalog import read_rows
from hmr.index.keywords import by_term
from hmr.index.search_index import SearchIndex
from hmr.inputs import Viewpoint
from hmr.store import passages, states
from hmr.store.connections import Connections
from hmr.store.database import Database
from hmr.store.folder import SNAPSHOT
from hmr.times import Clock

# Each waits a tenth of a second for readers to finish.
TRIES_TO_EMPTY_LOG = 3
RETRY_SECONDS = 5


class Reader:
    def __init__(self, connections: Connections, index: SearchIndex, clock: Clock) -> None:
        self._connections, self._index, self.clock = connections, index, clock
        self.shared = Timeline(connections.searcher, 0)
        """Every view shares its cache: of memories until the next write, and of a slot until it changes."""

    @contextmanager
    def view(self, viewpoint: Viewpoint | None = None) -> Iterator[Timeline]:
        """For short reads. The search index may be used inside, and agrees with the database."""
        with self._index.lock, self.shared.db.explained():
            yield self._seen(self.shared, viewpoint)

    @contextmanager
    def snapshot(self, viewpoint: Viewpoint | None = None) -> Iterator[Timeline]:
        """For reads of any length, without the search index. It holds up nobody."""
        with self._connections.snapshot() as db:
            yield self._seen(Timeline(db, 0), viewpoint)

    def _seen(self, timeline: Timeline, viewpoint: Viewpoint | None) -> Timeline:
        now = self.clock.now()
        return timeline.seen_from(viewpoint, now) if viewpoint else timeline.at(now)


class Writer:
    def __init__(self, connections: Connections, index: SearchIndex, reader: Reader, wake: Callable[..., None]) -> None:
        self._db, self._index, self._shared, self._wake = connections.writer, index, reader.shared, wake
        self._connections, self._slots = connections, Slots()
        self.clock, self.path = reader.clock, connections.path
        self.lock = threading.RLock()
        """Taken before the index's lock, never after."""
        self.log_has_traces = False
        """Something erased is still in the write-ahead log, because a reader was using it."""

    @contextmanager
    def turn(self) -> Iterator[Timeline]:
        """Keeps other writers out, so that what is read here still holds in a transaction begun inside."""
        with self.lock, self._db.explained():
            yield Timeline(self._db, self.clock.now(), slots=self._slots)

    @contextmanager
    def transaction(self) -> Iterator[Ledger]:
        """All or nothing. Views move on to the commit, and to the index that follows it, in one short step."""
        with self.lock, ExitStack() as after_commit:
            ledger = Ledger(self._db, self.clock, self._slots)
            with ledger.savepoint():
                yield ledger
                ledger.restate()
                publish = self._prepare_to_publish(ledger, after_commit) if ledger.touched else None
            if publish:
                publish()
            self._db.trim_log()
        self._wake(*ledger.jobs_to_wake)

    def empty_log(self) -> bool:
        """Clears the write-ahead log of what was erased. False if a long read is using it."""
        with self.lock:
            self.log_has_traces = not any(self._db.checkpoint(truncate=True) for _ in range(TRIES_TO_EMPTY_LOG))
            if self.log_has_traces:
                self._wake("log")
            return not self.log_has_traces

    def shrink(self) -> None:
        """Writes the database afresh without its empty room. Reads go on meanwhile."""
        with self.lock:
            self._db.vacuum()

    def tend_log(self) -> float | None:
        """The background job that empties the log once the long read has ended."""
        if self.log_has_traces:
            with self.lock:
                self.log_has_traces = not self._db.checkpoint(truncate=True)
        return RETRY_SECONDS if self.log_has_traces else None

    def close(self) -> None:
        """Waits for the write and the view in hand."""
        with self.lock, self._index.lock:
            self._index.close()
            if not self._db.closed and self._index.catalog.size > snapshot.FEWEST_PASSAGES:
                state = self._index.catalog.state() | self._index.vectors.state()
                snapshot.save(self._db, self.path.with_name(SNAPSHOT), state)
            self._connections.close()

    def _prepare_to_publish(self, ledger: Ledger, cleanup: ExitStack) -> Callable[[], None]:
        """Reads what the index will need, and holds views to the last commit until the result is called."""
        db, index = self._db, self._index
        rows = list(read_rows(db, ledger.touched))
        added = passages.keys_after(db, index.catalog.size - 1)
        terms, codes = by_term(passages.terms(db, added)), list(passages.vectors(db, added))
        ledger.jobs_to_wake.update(["graph"] if codes else [])

        def thaw() -> None:
            with index.lock:
                self._shared.db.thaw()

        def publish() -> None:
            with index.lock:
                cleanup.close()
                self._shared.forget(ledger.touched_slots)
                if len(erased := index.catalog.refresh(ledger.touched, rows)):
                    index.vectors.erase(erased)
                index.keywords.note_added(terms)
                index.vectors.add(codes)
            if len(erased):
                index.discard_file()
                ledger.jobs_to_wake.add("graph")

        cleanup.callback(thaw)
        with index.lock:
            self._shared.db.freeze()
        return publish


def last_change(db: Database, index: SearchIndex) -> int:
    return max(int(index.catalog["changed_at"].max()), states.last_changed_at(db))
