"""Counts recalls towards a short-term memory's promotion, without making a recall wait for a write."""

import logging
from collections import deque
from collections.abc import Callable

from hmr.errors import DiskFull, Unavailable
from hmr.store import memories
from hmr.store.memories import MemoryRow
from hmr.transaction import Writer

log = logging.getLogger(__name__)


class Mentions:
    """`wake` has the job runner call `write`."""

    def __init__(self, writer: Writer, wake: Callable[[], None]) -> None:
        self._writer, self._wake = writer, wake
        self._waiting: deque[tuple[int, int]] = deque()

    def note(self, rows: list[MemoryRow], at: int) -> None:
        if not (provisional := [(row.key, at) for row in rows if row.provisional]):
            return
        self._waiting.extend(provisional)
        if self._writer.lock.acquire(blocking=False):
            try:
                self.write()
            finally:
                self._writer.lock.release()
        else:
            self._wake()

    def write(self) -> None:
        try:
            with self._writer.lock:
                if waiting := [self._waiting.popleft() for _ in range(len(self._waiting))]:
                    with self._writer.transaction() as ledger:
                        for key, at in waiting:
                            if memories.exists(ledger.db, key):
                                ledger.mention(memories.get(ledger.db, key), at)
        except (DiskFull, Unavailable) as error:
            log.warning("A recall was not counted towards promotion: %s", error)
