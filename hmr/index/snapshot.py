"""The catalog and the vectors as they stood at a clean stop. Reading them from SQLite takes most of a large start.

The file exists only while the store is closed, so it never outlives an erasure. It counts only if the database holds
its stamp, so it is never used with a restored or a changed one.
"""

import logging
import secrets
from contextlib import suppress
from pathlib import Path
from typing import Any

from hmr import __version__
from hmr.errors import HMRError
from hmr.index import array_file
from hmr.store.database import Database

log = logging.getLogger(__name__)

FEWEST_PASSAGES = 5000


def save(db: Database, path: Path, state: dict[str, Any]) -> None:
    stamp = f"{__version__} {secrets.token_hex(16)}"
    try:
        with db.writing():
            db.set_meta("snapshot", stamp)
        array_file.write(path, bytes.fromhex(db.meta("index_key")), state | {"stamp": stamp})
    except (OSError, HMRError) as error:
        log.warning("The next start will be slower, because %s was not written (%s).", path, type(error).__name__)


def take(db: Database, path: Path) -> dict[str, Any] | None:
    """Reads it and removes it."""
    stamp, state = db.meta("snapshot"), array_file.read(path, bytes.fromhex(db.meta("index_key")))
    with suppress(OSError, HMRError):  # A store that cannot be written now starts the slow way.
        path.unlink(missing_ok=True)
        if stamp:
            with db.writing():
                db.set_meta("snapshot", "")
        if state and state["stamp"] == stamp and stamp.startswith(f"{__version__} "):
            return state
    return None
