"""What a killed restore, key change or backup leaves in the store's folder. Only the folder's owner may call these."""

import logging
from pathlib import Path

from hmr.store import backups
from hmr.store.files import replace

log = logging.getLogger(__name__)

# Before a restored database gets the second name the restore is dropped, and after that it is finished.
RESTORING, RESTORED = "restored.db", "restored.ready"
SET_ASIDE = ".aside"


def finish_restore(database: Path) -> None:
    if (incoming := database.with_name(RESTORED)).exists():
        for kept in backups.folder_of(database).glob(f"*{SET_ASIDE}"):
            replace(kept, kept.with_suffix(""))
        for ending in ("-wal", "-shm"):  # The old log would be played into the new file.
            Path(f"{database}{ending}").unlink(missing_ok=True)
        replace(incoming, database)


def remove_leftovers(database: Path) -> None:
    """Each may be a whole copy of the store, which no erasure would reach."""
    patterns = [RESTORING, f"{RESTORING}.part", "rekeyed.part*", "memory.*.part"]
    patterns += ["backups/*.part*", f"backups/*{SET_ASIDE}"]
    for path in [path for pattern in patterns for path in database.parent.glob(pattern)]:
        try:
            path.unlink(missing_ok=True)
        except OSError as error:
            log.warning("Cannot remove %s, which interrupted work left behind: %s.", path, error.strerror)
