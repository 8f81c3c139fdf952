"""One connection to the database, with its failures turned into errors that name the remedy."""

import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import sqlcipher3
import sqlite_utils

from hmr.errors import Damaged, DiskFull, HMRError, Unavailable

Parameters = Sequence[Any] | Mapping[str, Any]

WAY_BACK = "With the daemon stopped, `hmr restore` puts the newest backup in its place, and keeps this file."
DAMAGED = f"The database is damaged. {WAY_BACK}"
_CORRUPT = ("SQLITE_CORRUPT", "SQLITE_NOTADB")
_OUT_OF_REACH = ("SQLITE_READONLY", "SQLITE_IOERR", "SQLITE_CANTOPEN", "SQLITE_BUSY", "SQLITE_PERM")
# A failure inside an SQL function, such as the one that copies a database, keeps only its message.
_BY_MESSAGE = {
    "database disk image is malformed": "SQLITE_CORRUPT",
    "file is not a database": "SQLITE_NOTADB",
    "database or disk is full": "SQLITE_FULL",
    "disk I/O error": "SQLITE_IOERR",
}
# SQLCipher reads a page that fails its check as zeros. Where that page ends a long value, SQLite notices nothing.
_BLANKED = bytes(16)
_TRUST_SECONDS = 60
LOG_BYTES = 4_000_000


class Database:
    """For one thread at a time. Connections to one store share `damaged`, which is set when any meets damage."""

    def __init__(self, connection: Any, path: Path, damaged: threading.Event) -> None:
        self._connection, self._log = connection, Path(f"{path}-wal")
        self._trusted_until = 0.0
        connection.text_factory = self._text
        self.closed = False
        self.damaged = damaged
        self.utils = sqlite_utils.Database(connection, execute_plugins=False)

    @contextmanager
    def explained(self, *, writing: bool = False) -> Iterator[None]:
        if self.closed:
            raise Unavailable("The store is closed.")
        try:
            yield
        except sqlcipher3.Error as error:
            if isinstance(known := explain(error, writing=writing), Damaged):
                self.damaged.set()
            if known:
                raise known from error
            raise

    @contextmanager
    def writing(self) -> Iterator[None]:
        if self.damaged.is_set():  # Writing could spread the damage.
            raise Damaged(DAMAGED)
        with self.explained(writing=True), self.utils.atomic():
            yield

    def freeze(self) -> None:
        """From now until `thaw`, this connection sees no later commit."""
        self.run("BEGIN")
        self.rows("SELECT 1 FROM meta LIMIT 1")

    def thaw(self) -> None:
        self._connection.rollback()

    def table(self, name: str) -> sqlite_utils.db.Table:
        """Its methods read the schema on each call, so a save and a recall use plain SQL."""
        return self.utils.table(name)

    def rows(self, sql: str, parameters: Parameters = ()) -> list[Any]:
        return list(self._connection.execute(sql, parameters).fetchall())

    def stream(self, sql: str, parameters: Parameters = (), size: int = 2000) -> Iterator[list[Any]]:
        """Rows in bounded lots, for results that may be the size of the store."""
        cursor = self._connection.execute(sql, parameters)
        while lot := cursor.fetchmany(size):
            yield lot

    def column(self, sql: str, parameters: Parameters = ()) -> list[Any]:
        return [row[0] for row in self.rows(sql, parameters)]

    def value(self, sql: str, parameters: Parameters = ()) -> Any:
        return next(iter(self.column(sql, parameters)), None)

    def run(self, sql: str, parameters: Parameters = ()) -> int:
        """Returns how many rows changed."""
        return int(self._connection.execute(sql, parameters).rowcount)

    def insert(self, table: str, fields: Mapping[str, Any]) -> int:
        """Returns the row's key."""
        sql = f"INSERT INTO {table} ({', '.join(fields)}) VALUES ({', '.join('?' * len(fields))})"
        return int(self._connection.execute(sql, tuple(fields.values())).lastrowid)

    def meta(self, name: str) -> Any:
        return self.value("SELECT value FROM meta WHERE name = ?", [name])

    def set_meta(self, name: str, value: str) -> None:
        self.table("meta").insert({"name": name, "value": value}, replace=True)

    def checkpoint(self, *, truncate: bool = False) -> bool:
        """Copies the write-ahead log into the database. False if a reader kept it from being truncated."""
        with self.explained(writing=True):
            mode = "TRUNCATE" if truncate else "PASSIVE"
            return not (self.damaged.is_set() or self.value(f"PRAGMA wal_checkpoint({mode})"))

    def vacuum(self) -> None:
        with self.explained(writing=True):
            self.run("VACUUM")

    def trim_log(self) -> None:
        """Call it after a commit. That is safe in the log already, so a disk too full for this costs nothing."""
        with suppress(DiskFull, FileNotFoundError):
            if self._log.stat().st_size > LOG_BYTES:
                self.checkpoint()

    def verify(self) -> None:
        """Reads every page."""
        if self._has_bad_pages() or self.column("PRAGMA quick_check(1)") != ["ok"]:
            raise Damaged(DAMAGED)

    def verify_values(self) -> None:
        """Raises if a value was read from a bad page. One that is free, or that the log replaces, is harmless."""
        if not self._has_bad_pages():
            return
        for table in self.column("SELECT name FROM sqlite_master WHERE type = 'table' AND rootpage"):
            for lot in self.stream(f'SELECT * FROM "{table}"', size=100):
                if any(isinstance(value, bytes) and value.endswith(_BLANKED) for row in lot for value in row):
                    raise Damaged(DAMAGED)

    def close(self) -> None:
        self.closed = True
        self._connection.text_factory = str  # The garbage collector cannot see a cycle through a connection.
        self._connection.close()

    def _text(self, raw: bytes) -> str:
        # The user's own text may end in zeros too, so check the pages before calling it damage.
        if raw.endswith(_BLANKED) and time.monotonic() >= self._trusted_until:
            if self._has_bad_pages():
                self.damaged.set()
                raise Damaged(DAMAGED)
            self._trusted_until = time.monotonic() + _TRUST_SECONDS
        return raw.decode()

    def _has_bad_pages(self) -> bool:
        return self.value("PRAGMA cipher_integrity_check") not in (None, "database key is undefined")


def explain(error: Exception, *, writing: bool = False) -> HMRError | None:
    """The remedy for a failure of the disk. Anything else is a bug, and gives None."""
    name = getattr(error, "sqlite_errorname", "")
    name = _BY_MESSAGE.get(str(error), name) if name == "SQLITE_ERROR" else name
    # SQLite reports a quota or a file-size limit as a failed write, not as a full disk.
    if name == "SQLITE_FULL" or (writing and name.startswith("SQLITE_IOERR")):
        return DiskFull("The disk is full or refused the write, so nothing was saved. Make room and try again.")
    if name.startswith(_CORRUPT):
        return Damaged(DAMAGED)
    if name.startswith(_OUT_OF_REACH):
        return Unavailable(f"The database cannot be used ({name}). Check its folder's disk and permissions.")
    return None
