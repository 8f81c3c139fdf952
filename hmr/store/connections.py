"""Connections to a database file: keyed, checked, and configured."""

import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import sqlcipher3

from hmr.errors import CannotOpen, Damaged, Unavailable
from hmr.store.database import LOG_BYTES, Database
from hmr.store.files import replacing
from hmr.store.keys import Key

PLAIN_HEADER = b"SQLite format 3\0"
MOST_IDLE = 4


def connect(path: Path, key: Key | None, options: str = "mode=rw", damaged: threading.Event | None = None) -> Database:
    connection = sqlcipher3.connect(f"{path.as_uri()}?{options}", uri=True, check_same_thread=False, timeout=0.1)
    connection.isolation_level = None
    connection.execute("PRAGMA cipher_log_level = NONE")
    if key:
        if not connection.execute("PRAGMA cipher_version").fetchone():
            raise CannotOpen("This SQLite cannot encrypt. Reinstall the sqlcipher3 package.")
        connection.execute(f"PRAGMA key = {key.literal}")
    connection.execute("PRAGMA temp_store = MEMORY")  # Temporary files are not encrypted.
    connection.execute("PRAGMA secure_delete = ON")  # Or a page that splits leaves copies that no erasure reaches.
    return Database(connection, path, damaged or threading.Event())


def untouched(path: Path) -> str:
    """Options for looking at a file that nobody is writing. A read-write connection would fold its log into it."""
    return "mode=ro" if Path(f"{path}-wal").exists() else "immutable=1"


def configure(db: Database, journal: str = "WAL") -> None:
    for pragma in (
        f"journal_mode = {journal}",
        "synchronous = FULL",
        "fullfsync = ON",  # On macOS a plain fsync stops at the drive's cache.
        "foreign_keys = ON",
        "cache_size = -8000",
        f"journal_size_limit = {LOG_BYTES}",
        "wal_autocheckpoint = 0",  # It would run inside the commit, while a reader still holds the log open.
    ):
        db.rows(f"PRAGMA {pragma}")


class Connections:
    """An open store's connections: one that writes, one that searches, and a pool for all other reads."""

    def __init__(self, path: Path, key: Key | None) -> None:
        self.path, self.key = path, key
        self.writer = connect(path, key)
        self.damaged = self.writer.damaged
        self.searcher = self._reader()
        self._idle: list[Database] = []
        self._lock = threading.Lock()

    @contextmanager
    def snapshot(self) -> Iterator[Database]:
        """The last commit, to read for as long as need be while the store goes on being written."""
        with self._lock:
            if self.writer.closed:
                raise Unavailable("The store is closed.")
            idle = self._idle.pop() if self._idle else None
        db = idle or self._reader()
        try:
            with db.explained():
                db.freeze()
                yield db
        except BaseException:
            db.close()  # A query that was left half-read would keep its view of the store.
            raise
        db.thaw()
        with self._lock:
            if self.writer.closed or len(self._idle) == MOST_IDLE:
                db.close()
            else:
                self._idle.append(db)

    def close(self) -> None:
        """The last connection to close copies the log into the database, unless it can only read."""
        if self.writer.closed:
            return
        order = [self.searcher, self.writer]
        if self.damaged.is_set():  # A damaged file must stay as it is.
            order.reverse()
            with suppress(Damaged), self.searcher.explained():
                self.searcher.rows("PRAGMA schema_version")
        with self._lock:
            for db in [*self._idle, *order]:
                db.close()

    def _reader(self) -> Database:
        with self.writer.explained():
            return connect(self.path, self.key, "mode=ro", self.damaged)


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
