"""Keeps a few recent backups while the store serves, and erases from them what is erased from the store."""

import logging
import os
import threading
import time
from contextlib import closing
from pathlib import Path

from hmr.errors import Damaged, Unavailable
from hmr.facts.ledger import Ledger
from hmr.facts.timeline import Slots
from hmr.index.search_index import SearchIndex
from hmr.operations import erase
from hmr.records import Backup
from hmr.store import backups, imports, memories, queues, repositories, states
from hmr.store.connections import Connections, configure, connect
from hmr.transaction import Reader, Writer, last_change

log = logging.getLogger(__name__)

EVERY_SECONDS = 24 * 3600
# A sleeping laptop stops timers, so the time of day is looked at this often.
LOOK_SECONDS = 600.0
AFTER_START_SECONDS = 60.0
LOT = 500


class Backups:
    def __init__(self, connections: Connections, reader: Reader, writer: Writer, index: SearchIndex, keep: int) -> None:
        self._database, self._key, self._damaged = connections.path, connections.key, connections.damaged
        self._reader, self._writer, self._index, self._keep = reader, writer, index, keep
        self._copying = threading.Lock()
        self._look_at = time.monotonic() + AFTER_START_SECONDS

    def take(self, kind: backups.Kind = "manual", keep: int | None = None, *, alone: bool = False) -> Backup:
        try:
            with self._copying:
                path = backups.take(self._database, self._key, kind, keep, alone=alone)
        except Damaged:
            self._damaged.set()  # A backup reads every row, so it may be the first to know.
            raise
        except OSError as error:
            raise Unavailable(f"Cannot write a backup beside {self._database}: {error.strerror}.") from error
        self._writer.tend_log()
        return backups.described(path, self._key)

    def step(self) -> float | None:
        """The background job."""
        with self._reader.view() as timeline:
            ids = queues.first_erased(timeline.db, LOT)
        if ids:
            with self._copying:
                for path in backups.of_kinds(self._database, *backups.AUTOMATIC):
                    self._erase_from(path, ids)
            with self._writer.transaction() as ledger:
                queues.remove_erased(ledger.db, ids)
            return 0
        if time.monotonic() >= self._look_at:
            self._look_at = time.monotonic() + LOOK_SECONDS
            if self._is_due():
                self.take("daily", self._keep)
        return self._look_at - time.monotonic()

    def _is_due(self) -> bool:
        with self._reader.view() as timeline:
            changed_at = max(last_change(timeline.db, self._index), imports.last_started_at(timeline.db)) / 1e6
        taken_at = max((path.stat().st_mtime for path in backups.of_kinds(self._database, "daily")[-1:]), default=0)
        # A time in the future means that the clock has been set back.
        is_old = abs(time.time() - taken_at) >= EVERY_SECONDS
        return bool(self._keep) and is_old and changed_at > min(taken_at, time.time())

    def _erase_from(self, path: Path, ids: list[str]) -> None:
        was = path.stat()
        try:
            with closing(connect(path, self._key)) as db, db.explained():
                configure(db, journal="DELETE")
                with db.writing():
                    self._remove(Ledger(db, self._writer.clock, Slots()), ids)
        except Damaged:
            log.warning("The backup %s cannot be opened, so what was erased may remain in it.", path)
        os.utime(path, ns=(was.st_atime_ns, was.st_mtime_ns))

    def _remove(self, ledger: Ledger, ids: list[str]) -> None:
        for each in ids:
            states.erase(ledger.db, each)
        repositories.erase(ledger.db, ids)
        erase.unravel(ledger, [row for each in ids if (row := memories.with_id(ledger.db, each))])
        imports.unlabel_emptied(ledger.db)
        ledger.restate()
