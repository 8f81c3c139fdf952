"""The background job that keeps watched paths in sync."""

import logging
import os
import time
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from hmr.errors import BadInput, TooLarge
from hmr.importers import watch_list
from hmr.importers.items import Options
from hmr.importers.sources import DATABASE_LOG
from hmr.importers.transfer import NOTHING_ENDED, Store, Transfer
from hmr.records import Watched

log = logging.getLogger(__name__)

# An editor saves in several steps, so a sync waits for quiet, but not for ever.
QUIET_SECONDS, LONGEST_WAIT = 0.4, 3.0
# A path that is missing, or that the system will not watch, is read this often. Any other is checked for a move.
POLL_SECONDS = 10.0
# A transcript grows all day, so each sync is followed by a rest this many times as long, up to the longest wait.
REST = 4
NEVER = float("inf")


@dataclass(eq=False)
class Watch:
    path: Path
    options: Options
    wake: Callable[[], None]
    due: float = 0
    first_change: float = NEVER
    not_before: float = 0
    observer: Any = None
    inode: int | None = None
    """Of the folder that the observer follows."""
    synced_at: datetime | None = None
    problem: str | None = None
    busy: bool = False

    def dispatch(self, event: Any) -> None:
        """Called by watchdog, on its thread."""
        paths = [Path(os.fsdecode(each)) for each in (event.src_path, event.dest_path) if each]
        # The system's watch ends with its folder, and a new folder may well get the same inode.
        if lost := event.is_directory and event.event_type == "deleted" and self.path.is_relative_to(paths[0]):
            self.inode = None
        if lost or any(map(self._matters, paths)):
            now = time.monotonic()
            self.first_change = min(self.first_change, now)
            self.due = max(min(now + QUIET_SECONDS, self.first_change + LONGEST_WAIT), self.not_before)
            self.wake()

    def _matters(self, path: Path) -> bool:
        path = Path(str(path).removesuffix(DATABASE_LOG))
        return path.is_relative_to(self.path) and not any(part[0] == "." for part in path.relative_to(self.path).parts)

    @property
    def folder(self) -> Path:
        """A file is replaced when it is saved, so its folder is watched."""
        return self.path if self.path.is_dir() else self.path.parent

    @property
    def has_moved(self) -> bool:
        """No event tells of that."""
        try:
            return self.inode is not None and self.inode != self.folder.stat().st_ino
        except OSError:
            return True

    def observe(self) -> str | None:
        """Returns why the system will not watch it."""
        from watchdog import events, observers

        if not self.path.exists():
            self.stop()
            raise BadInput(f"{self.path} is missing. {NOTHING_ENDED}")
        folder = self.folder
        # Without a filter, our own reading would be an event.
        kinds = [events.FileCreatedEvent, events.FileModifiedEvent, events.FileDeletedEvent, events.FileMovedEvent]
        kinds += [events.DirCreatedEvent, events.DirDeletedEvent, events.DirMovedEvent]
        try:
            if self.inode != (inode := folder.stat().st_ino):
                self.stop()
                self.observer, self.inode = observers.Observer(), inode
                self.observer.schedule(self, str(folder), recursive=folder == self.path, event_filter=kinds)
                self.observer.start()
        except OSError as error:
            self.stop()
            return f"It cannot be watched ({error.strerror}), so it is looked at every {POLL_SECONDS:.0f} seconds."
        return None

    def stop(self) -> None:
        observer, self.observer, self.inode = self.observer, None, None
        if observer:
            observer.stop()


class Watcher:
    def __init__(self, store: Store, folder: Path, wake: Callable[[], None]) -> None:
        self._store, self._folder, self._wake = store, folder, wake
        self._watches: dict[str, Watch] = {}
        self._stopped = False

    def listed(self) -> list[Watched]:
        """Also has the job read the list again, which is how it learns of a change to it."""
        self._wake()
        known = self._watches
        return [
            Watched(
                path=path,
                project=options.project,
                synced_at=known[path].synced_at if path in known else None,
                problem=known[path].problem if path in known else None,
            )
            for path, options in watch_list.read(self._folder).items()
        ]

    @property
    def waiting(self) -> int:
        return sum((each.busy or each.due < NEVER) and not each.problem for each in list(self._watches.values()))

    def step(self) -> float | None:
        wanted = watch_list.read(self._folder)
        if {path: each.options for path, each in self._watches.items()} != wanted:
            self._stop_watches()
            self._watches = {path: Watch(Path(path), options, self._wake) for path, options in wanted.items()}
        for watch in self._watches.values():
            if (watch.due <= time.monotonic() or watch.has_moved) and not self._stopped:
                self._sync(watch)
        due = min((watch.due for watch in self._watches.values()), default=NEVER)
        return min(max(0, due - time.monotonic()), POLL_SECONDS) if self._watches else None

    def stop(self) -> None:
        self._stopped = True
        self._stop_watches()

    def _sync(self, watch: Watch) -> None:
        started, again = time.monotonic(), True
        watch.busy, watch.due, watch.first_change = True, NEVER, NEVER
        try:
            # Before the sync, so that no change falls between the two.
            unwatched = watch.observe()
            report = Transfer(self._store, watch.path, watch.options, dry_run=False, unattended=True).run()
            failed = [f"{each['place']}: {each['detail']}" for each in report.errors[:1]]
            emptied = [warning for warning in report.warnings if NOTHING_ENDED in warning]
            watch.problem = next(iter(failed + emptied), unwatched)
            watch.synced_at, again = datetime.now(UTC), bool(unwatched)
        except (BadInput, TooLarge) as error:
            if watch.problem != str(error):
                log.warning("A watched path was not synced. %s", error)
            watch.problem = str(error)
        finally:
            now = time.monotonic()
            watch.not_before = now + min((now - started) * REST, LONGEST_WAIT)
            watch.busy, watch.due = False, min(watch.due, now + POLL_SECONDS if again else NEVER)

    def _stop_watches(self) -> None:
        for watch in self._watches.values():
            watch.stop()
