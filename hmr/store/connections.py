"""Connections to a database file: keyed, checked, and configured."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import sqlcipher3

from hmr.errors import CannotOpen
from hmr.store.database import Database
from hmr.store.files import replacing
from hmr.store.keys import Key

PLAIN_HEADER = b"SQLite format 3\0"


def connect(path: Path, key: Key | None, options: str = "mode=rw") -> Database:
    connection = sqlcipher3.connect(f"{path.as_uri()}?{options}", uri=True, check_same_thread=False, timeout=0.1)
    connection.isolation_level = None
    connection.execute("PRAGMA cipher_log_level = NONE")
    if key:
        if not connection.execute("PRAGMA cipher_version").fetchone():
            raise CannotOpen("This SQLite cannot encrypt. Reinstall the sqlcipher3 package.")
        connection.execute(f"PRAGMA key = {key.literal}")
    connection.execute("PRAGMA temp_store = MEMORY")  # Temporary files are not encrypted.
    connection.execute("PRAGMA secure_delete = ON")  # Or a page that splits leaves copies that no erasure reaches.
    return Database(connection)


def untouched(path: Path) -> str:
    """Options for looking at a file that nobody is writing. A read-write connection would fold its log into it."""
    return "mode=ro" if Path(f"{path}-wal").exists() else "immutable=1"


def configure(db: Database, journal: str = "WAL") -> None:
    for pragma in (
        f"journal_mode = {journal}",
        "synchronous = FULL",
        "fullfsync = ON",  # On macOS a plain fsync stops at the drive's cache.
        "foreign_keys = ON",
        "cache_size = -16000",
        "journal_size_limit = 8000000",
    ):
        db.rows(f"PRAGMA {pragma}")


@contextmanager
def frozen(path: Path, key: Key | None) -> Iterator[Database]:
    """The store as it stands now, to read at leisure while it goes on being written."""
    with closing(connect(path, key, "mode=ro")) as db, db.explained():
        db.run("BEGIN")
        db.rows("SELECT 1 FROM meta")
        yield db


def copy(source: Path, key: Key | None, target: Path, new_key: Key | None, options: str = "mode=ro") -> None:
    """A consistent copy. It reads every row, so a damaged source fails and leaves `target` as it was."""
    with closing(connect(source, key, options)) as db, db.explained():
        db.verify_values()
    with replacing(target) as draft, closing(connect(draft, new_key)) as db, db.explained(writing=True):
        db.rows("PRAGMA journal_mode = OFF")
        db.run(f"ATTACH ? AS source KEY {key.literal if key else repr('')}", [f"{source.as_uri()}?{options}"])
        db.run("BEGIN")
        db.rows("SELECT sqlcipher_export('main', 'source')")
        db.run("COMMIT")
