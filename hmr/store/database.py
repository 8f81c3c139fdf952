"""The store's one connection, shared between threads under one lock."""

import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import sqlcipher3
import sqlite_utils

from hmr.errors import Damaged, DiskFull, HMRError, Unavailable
from hmr.pace import Pace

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


class Database:
    """Use the query methods inside `reading` or `writing`."""

    def __init__(self, connection: Any) -> None:
        self._connection = connection
        self._lock = threading.RLock()
        self._closed = False
        self._trusted_until = 0.0
        connection.text_factory = self._text
        self.pace = Pace()
        self.damaged = False
        self.utils = sqlite_utils.Database(connection, execute_plugins=False)

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Hold the lock, which also guards the indexes in memory."""
        if not self._lock.acquire(blocking=False):
            with self.pace.serving():
                self._lock.acquire()
        try:
            if self._closed:
                raise Unavailable("The store is closed.")
            yield
        except sqlcipher3.Error:
            with self.explained():
                raise
        finally:
            self._lock.release()

    @contextmanager
    def explained(self, *, writing: bool = False) -> Iterator[None]:
        try:
            yield
        except sqlcipher3.Error as error:
            if known := explain(error, writing=writing):
                self.damaged |= isinstance(known, Damaged)
                raise known from error
            raise

    @contextmanager
    def writing(self) -> Iterator[None]:
        if self.damaged:  # Writing could spread the damage.
            raise Damaged(DAMAGED)
        with self.reading(), self.explained(writing=True), self.utils.atomic():
            yield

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
        """Returns the row's key. sqlite-utils' own insert reads the schema on every call."""
        sql = f"INSERT INTO {table} ({', '.join(fields)}) VALUES ({', '.join('?' * len(fields))})"
        return int(self._connection.execute(sql, tuple(fields.values())).lastrowid)

    def meta(self, name: str) -> Any:
        return self.value("SELECT value FROM meta WHERE name = ?", [name])

    def set_meta(self, name: str, value: str) -> None:
        self.run("INSERT OR REPLACE INTO meta VALUES (?, ?)", [name, value])

    def empty_log(self) -> bool:
        """Erased text lives on in the write-ahead log until this succeeds."""
        with self.reading():
            return not (self.damaged or self.value("PRAGMA wal_checkpoint(TRUNCATE)"))

    def verify(self) -> None:
        """Reads every page."""
        if self._has_bad_pages() or self.column("PRAGMA quick_check(1)") != ["ok"]:
            raise Damaged(DAMAGED)

    def verify_values(self) -> None:
        """Lets a bad page pass if it holds nothing: it may be free, or torn by a crash and mended by the log."""
        if not self._has_bad_pages():
            return
        for table in self.column("SELECT name FROM sqlite_master WHERE type = 'table' AND rootpage"):
            for lot in self.stream(f'SELECT * FROM "{table}"', size=100):
                if any(isinstance(value, bytes) and value.endswith(_BLANKED) for row in lot for value in row):
                    raise Damaged(DAMAGED)

    def close(self) -> None:
        with self._lock:
            self._closed = True
            self._connection.text_factory = str  # The garbage collector cannot see a cycle through a connection.
            self._connection.close()

    def _text(self, raw: bytes) -> str:
        # The user's own text may end in zeros, so the pages decide.
        if raw.endswith(_BLANKED) and time.monotonic() >= self._trusted_until:
            if self._has_bad_pages():
                self.damaged = True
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
