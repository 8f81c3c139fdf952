"""Keeps a few recent backups while the store serves, and erases from them what is erased from the store."""

import logging
import os
import threading
import time
from contextlib import closing
from pathlib import Path

from hmr.errors import Damaged, Unavailable
from hmr.facts.ledger import Ledger
from hmr.facts.slots import Slots
from hmr.operations import erase
from hmr.records import Backup
from hmr.settings import Settings
from hmr.store import backups, connections, imports, memories, queues, states
from hmr.store.folder import DATABASE
from hmr.store.keys import Key
from hmr.worker import Worker
from hmr.workspace import Workspace

log = logging.getLogger(__name__)

EVERY_SECONDS = 24 * 3600
# A sleeping laptop stops timers, so the time of day is looked at this often.
LOOK_SECONDS = 600.0
AFTER_START_SECONDS = 60.0
LOT = 500


class Keeper:
    def __init__(self, workspace: Workspace, settings: Settings, key: Key | None) -> None:
        self._workspace, self._settings, self._key = workspace, settings, key
        self._database = settings.storage_path / DATABASE
        self._copying = threading.Lock()
        self._look_at = time.monotonic() + AFTER_START_SECONDS
        self.worker = Worker("backups", self._step)

    def close(self) -> None:
        self.worker.stop(patience=2)

    def take(self, kind: backups.Kind = "manual", keep: int | None = None) -> Backup:
        try:
            with self._copying:
                path = backups.take(self._database, self._key, kind, keep)
        except Damaged:
            self._workspace.db.damaged = True  # A backup reads every row, so it may be the first to know.
            raise
        except OSError as error:
            raise Unavailable(f"Cannot write a backup beside {self._database}: {error.strerror}.") from error
        self._workspace.db.empty_log()
        return described(path, self._key)

    def _step(self) -> float | None:
        db = self._workspace.db
        with db.reading():
            ids = queues.first(db, LOT)
        if ids:
            with self._copying:
                for path in backups.of_kinds(self._database, *backups.AUTOMATIC):
                    self._erase_from(path, ids)
            with db.writing():
                queues.remove(db, ids)
            return 0
        if time.monotonic() >= self._look_at:
            self._look_at = time.monotonic() + LOOK_SECONDS
            if self._is_due():
                self.take("daily", self._settings.backups)
        return self._look_at - time.monotonic()

    def _is_due(self) -> bool:
        with self._workspace.read():
            changed_at = max(self._workspace.changed_at(), imports.last_started_at(self._workspace.db)) / 1e6
        taken_at = max((path.stat().st_mtime for path in backups.of_kinds(self._database, "daily")[-1:]), default=0)
        # A time in the future means that the clock has been set back.
        is_old = abs(time.time() - taken_at) >= EVERY_SECONDS
        return bool(self._settings.backups) and is_old and changed_at > min(taken_at, time.time())

    def _erase_from(self, path: Path, ids: list[str]) -> None:
        was = path.stat()
        try:
            with closing(connections.connect(path, self._key)) as db, db.explained():
                connections.configure(db, journal="DELETE")
                with db.writing():
                    self._remove(Ledger(db, self._workspace.clock, Slots()), ids)
        except Damaged:
            log.warning("The backup %s cannot be opened, so what was erased may remain in it.", path)
        os.utime(path, ns=(was.st_atime_ns, was.st_mtime_ns))

    def _remove(self, ledger: Ledger, ids: list[str]) -> None:
        for each in ids:
            states.erase(ledger.db, each)
            if row := memories.with_id(ledger.db, each):
                erase.unravel(ledger, row)
        ledger.restate()


