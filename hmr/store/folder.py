"""Opens the store's folder: takes ownership, checks the key and the format, and migrates."""

import logging
import os
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path

import sqlcipher3
from filelock import FileLock, Timeout

from hmr.errors import CannotOpen, Damaged, DiskFull, WrongKey
from hmr.settings import Settings
from hmr.store import backups
from hmr.store.connections import PLAIN_HEADER, Connections, configure, connect, untouched
from hmr.store.database import WAY_BACK, explain
from hmr.store.files import make_private_folder, replacing
from hmr.store.keys import Key, key_for_new_store, keys_to_try
from hmr.store.leftovers import finish_restore, remove_leftovers
from hmr.store.migrations import known_steps, migrations

log = logging.getLogger(__name__)

DATABASE = "memory.db"
INDEX = "memory.hnsw"
SNAPSHOT = "memory.start"


@contextmanager
def open_folder(settings: Settings) -> Iterator[Connections]:
    path = settings.storage_path / DATABASE
    with ExitStack() as stack:
        with opening(path):
            stack.enter_context(owning(settings.storage_path))
            key = checked_key(path, settings) if path.exists() else _create(path, settings)
            remove_leftovers(path)
            _warn_of(key, settings)
            _write_owner(settings)
            connections = stack.enter_context(closing(Connections(path, key)))
            with (db := connections.writer).explained():
                configure(db)
                if migrations.pending(db.utils):
                    log.info("Upgrading the store, after a backup to %s.", backups.take(path, key, "upgrade", keep=1))
                    migrations.apply(db.utils)
        yield connections


@contextmanager
def opening(path: Path) -> Iterator[None]:
    """Turns a failure of the disk into a refusal that names the file."""
    try:
        yield
    except OSError as error:
        raise CannotOpen(
            f"Cannot use {error.filename or path}: {error.strerror}. Check HMR_STORAGE_PATH and HMR_KEY_FILE."
        ) from error
    except (sqlcipher3.Error, Damaged, DiskFull) as error:
        raise CannotOpen(f"Cannot open {path}. {explain(error) or error}") from error


@contextmanager
def owning(folder: Path) -> Iterator[None]:
    make_private_folder(folder)
    lock = FileLock(folder / "lock", mode=0o600, thread_local=False)
    try:
        lock.acquire(timeout=0)
    except Timeout:
        owner = "another process"
        with suppress(FileNotFoundError):
            owner = (folder / "owner").read_text("utf-8")
        raise CannotOpen(
            f"The store in {folder} is already in use by {owner}. Use that one, or stop it first with `hmr stop`."
        ) from None
    try:
        finish_restore(folder / DATABASE)
        yield
    finally:
        lock.release()


def checked_key(path: Path, settings: Settings) -> Key | None:
    """The key of a store or a backup, having made sure, without writing, that this release can open it."""
    with path.open("rb") as file:
        header = file.read(len(PLAIN_HEADER))
    if not header:
        raise CannotOpen(f"{path} is empty, so it is damaged. {WAY_BACK} Or move it away to start afresh.")
    keys = [None] if header == PLAIN_HEADER else keys_to_try(settings, path)
    for key in keys:
        with opening(path), closing(connect(path, key, untouched(path))) as db:
            try:
                tables = db.utils.table_names()
            except sqlcipher3.DatabaseError as error:
                if key and error.sqlite_errorname == "SQLITE_NOTADB":
                    continue
                raise
            if not {"_sqlite_migrations", "meta"} <= set(tables):
                raise CannotOpen(f"{path} is not an HMR store. Choose another HMR_STORAGE_PATH.")
            if {step["name"] for step in db.table("_sqlite_migrations").rows} - known_steps():
                raise CannotOpen(
                    f"{path} was written by a newer release of HMR. Upgrade to open it. Nothing was changed."
                )
            return key
    raise WrongKey(
        f"The key in {keys[0] and keys[0].origin} does not open {path}: it is the wrong key, or the file is damaged. "
        "Set HMR_KEY or HMR_KEY_FILE to its key, or put a backup in its place with `hmr restore`. Nothing was changed."
    )


def _warn_of(key: Key | None, settings: Settings) -> None:
    if not key and settings.encryption:
        log.warning(
            "This store was made with HMR_ENCRYPTION=off, and stays unencrypted. `hmr key --change` encrypts it."
        )
    if key and key.retired:
        log.warning("This store still uses the earlier key in %s. `hmr key --change` gives it a new one.", key.origin)


def _create(path: Path, settings: Settings) -> Key | None:
    if Path(f"{path}-wal").exists() or backups.of_kinds(path, "daily", "upgrade", "manual"):
        raise CannotOpen(
            f"{path} is missing, but its log or its backups are there. "
            "Put it back, run `hmr restore`, or choose an empty folder."
        )
    key = key_for_new_store(settings) if settings.encryption else None
    with replacing(path) as draft, closing(connect(draft, key)) as db:
        db.run("PRAGMA journal_mode = MEMORY")
        migrations.apply(db.utils)
    log.info("Made a new store in %s.", path.parent)
    return key


def _write_owner(settings: Settings) -> None:
    """Names this process, for a second daemon's error. On a full disk the store opens without it."""
    note = settings.storage_path / "owner"
    with suppress(OSError):
        note.touch(mode=0o600)
        note.write_text(f"process {os.getpid()} (port {settings.port})", "utf-8")
