"""Opens the store's folder: takes ownership, checks the key and the format, and migrates."""

import logging
import os
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from typing import Any

import sqlcipher3
from filelock import FileLock, Timeout

from hmr.errors import CannotOpen
from hmr.settings import Settings
from hmr.store.database import Database, explain
from hmr.store.files import make_private_folder, replacing
from hmr.store.keys import Key, existing_key, key_for_new_store
from hmr.store.migrations import known_steps, migrations

log = logging.getLogger(__name__)

DATABASE = "memory.db"
INDEX = "memory.hnsw"
_PLAIN_HEADER = b"SQLite format 3\0"


@contextmanager
def open_folder(settings: Settings) -> Iterator[tuple[Database, Key | None]]:
    path = settings.storage_path / DATABASE
    with ExitStack() as stack:
        try:
            make_private_folder(settings.storage_path)
            stack.enter_context(owning(settings.storage_path))
            key = checked_key(path, settings) if path.exists() else _create(path, settings)
            _sign(settings)
            db = stack.enter_context(closing(Database(connect(path, key))))
            _configure(db)
            migrations.apply(db.utils)
        except OSError as error:
            raise CannotOpen(
                f"Cannot use {error.filename or path}: {error.strerror}. Check HMR_STORAGE_PATH and HMR_KEY_FILE."
            ) from error
        except sqlcipher3.Error as error:
            raise CannotOpen(f"Cannot open {path}. {explain(error) or error}") from error
        yield db, key


@contextmanager
def owning(folder: Path) -> Iterator[None]:
    lock = FileLock(folder / "lock", mode=0o600, thread_local=False)
    try:
        lock.acquire(timeout=0)
    except Timeout:
        owner = "another process"
        with suppress(FileNotFoundError):
            owner = (folder / "owner").read_text("utf-8")
        raise CannotOpen(
            f"The store in {folder} is already in use by {owner}. Use that one, or stop it first."
        ) from None
    try:
        yield
    finally:
        lock.release()


def connect(path: Path, key: Key | None, options: str = "mode=rw") -> Any:
    connection = sqlcipher3.connect(f"{path.as_uri()}?{options}", uri=True, check_same_thread=False)
    connection.isolation_level = None
    connection.execute("PRAGMA cipher_log_level = NONE")
    if key:
        if not connection.execute("PRAGMA cipher_version").fetchone():
            raise CannotOpen("This SQLite cannot encrypt. Reinstall the sqlcipher3 package.")
        connection.execute(f"PRAGMA key = {key.literal}")
    return connection


def checked_key(path: Path, settings: Settings) -> Key | None:
    """The key of an existing store, having made sure, without writing, that this release can open it."""
    with path.open("rb") as file:
        header = file.read(len(_PLAIN_HEADER))
    if not header:
        raise CannotOpen(f"{path} is empty, so it is damaged. Restore a backup, or move it away to start afresh.")
    key = None if header == _PLAIN_HEADER else existing_key(settings)
    if not key and settings.encryption:
        log.warning("This store was made with HMR_ENCRYPTION=off, and stays unencrypted.")
    # A read-write connection would fold a leftover log into the file when it closed.
    options = "mode=ro" if Path(f"{path}-wal").exists() else "immutable=1"
    with closing(connect(path, key, options)) as connection:
        try:
            tables = [name for (name,) in connection.execute("SELECT name FROM sqlite_master")]
        except sqlcipher3.DatabaseError as error:
            if key and error.sqlite_errorname == "SQLITE_NOTADB":
                raise CannotOpen(
                    f"The key in {key.origin} does not open {path}: it is the wrong key, or the file is damaged. "
                    "Set HMR_KEY or HMR_KEY_FILE to the store's key. Nothing was changed."
                ) from None
            raise CannotOpen(f"Cannot open {path}. {explain(error) or error}") from error
        if not {"_sqlite_migrations", "meta"} <= set(tables):
            raise CannotOpen(f"{path} is not an HMR store. Choose another HMR_STORAGE_PATH.")
        applied = {name for (name,) in connection.execute("SELECT name FROM _sqlite_migrations")}
    if applied - known_steps():
        raise CannotOpen(f"{path} was written by a newer release of HMR. Upgrade to open it. Nothing was changed.")
    return key


def _create(path: Path, settings: Settings) -> Key | None:
    if Path(f"{path}-wal").exists():
        raise CannotOpen(f"{path} is missing, but its log is there. Put it back, or choose an empty folder.")
    key = key_for_new_store(settings) if settings.encryption else None
    with replacing(path) as draft, closing(Database(connect(draft, key))) as db:
        db.run("PRAGMA journal_mode = MEMORY")
        migrations.apply(db.utils)
    log.info("Made a new store in %s.", path.parent)
    return key


def _sign(settings: Settings) -> None:
    """Leave a note for a second daemon to quote. A full disk must not stop reads for want of it."""
    note = settings.storage_path / "owner"
    with suppress(OSError):
        note.touch(mode=0o600)
        note.write_text(f"process {os.getpid()} (port {settings.port})", "utf-8")


def _configure(db: Database) -> None:
    for pragma in (
        "journal_mode = WAL",
        "synchronous = FULL",
        "fullfsync = ON",  # On macOS a plain fsync stops at the drive's cache.
        "foreign_keys = ON",
        "secure_delete = ON",
        "temp_store = MEMORY",  # Temporary files are not encrypted.
        "cache_size = -16000",
        "journal_size_limit = 8000000",
    ):
        db.rows(f"PRAGMA {pragma}")
