"""What is done to a store that no daemon has open: backing it up, restoring it, and changing its key."""

import os
import secrets
import shutil
from contextlib import closing, suppress
from pathlib import Path
from typing import NamedTuple

from pydantic import SecretStr

from hmr.errors import BadInput, CannotOpen, Damaged, NotFound, WrongKey
from hmr.records import Backup
from hmr.settings import Settings
from hmr.store import backups, connections, keys
from hmr.store.files import replace
from hmr.store.folder import DATABASE, INDEX, SNAPSHOT, checked_key, opening, owning
from hmr.store.keys import Key
from hmr.store.leftovers import RESTORED, RESTORING, SET_ASIDE, finish_restore


class Checked(NamedTuple):
    path: Path
    key: Key | None
    memories: int
    states: int


def has_store(settings: Settings) -> bool:
    return (settings.storage_path / DATABASE).exists()


def database_of(settings: Settings) -> Path:
    if not has_store(settings):
        raise NotFound(f"There is no store in {settings.storage_path}. Check HMR_STORAGE_PATH.")
    return settings.storage_path / DATABASE


def present_key(settings: Settings) -> Key | None:
    """Before there is a store, where its key is expected."""
    if not has_store(settings):
        return Key("", "HMR_KEY" if settings.key else str(settings.key_file)) if settings.encryption else None
    with opening(database := database_of(settings)):
        return checked_key(database, settings)


def back_up(settings: Settings, *, alone: bool = False) -> Backup:
    with opening(database := database_of(settings)), owning(settings.storage_path):
        key = checked_key(database, settings)
        return backups.described(backups.take(database, key, "manual", alone=alone), key)


def newest_backup(settings: Settings) -> Path:
    for path in backups.of_kinds(settings.storage_path / DATABASE, "manual", *backups.AUTOMATIC)[-1:]:
        return path
    raise NotFound(f"There is no backup in {settings.storage_path}. Name the file to restore.")


def check(settings: Settings, path: Path) -> Checked:
    """Reads every page, and changes nothing."""
    with opening(path):
        key = checked_key(path, settings)
        try:
            with closing(connections.connect(path, key, connections.untouched(path))) as db, db.explained():
                db.verify()
                counts = (db.table(table).count for table in ("memories", "states"))
                return Checked(path, key, *counts)
        except Damaged:
            raise CannotOpen(f"{path} is damaged. Restore an earlier backup. Nothing was changed.") from None


def check_backup(settings: Settings, path: Path, key_file: Path | None) -> Checked:
    try:
        return check(settings.model_copy(update={"key": None, "key_file": key_file}) if key_file else settings, path)
    except WrongKey:
        raise WrongKey(
            f"{path} is damaged, or is under another key: name that key's file with --key-file. "
            "If it is an export, use `hmr import`. Nothing was changed."
        ) from None


def restore(settings: Settings, backup: Checked) -> Path | None:
    """Returns where the database that it replaced now is."""
    database = settings.storage_path / DATABASE
    with opening(database), owning(settings.storage_path):
        wants_key = backup.key or settings.encryption
        key = keys.key_for_new_store(settings) if wants_key else None
        incoming = database.with_name(RESTORING)
        connections.copy(backup.path, backup.key, incoming, key, connections.untouched(backup.path))
        kept = _set_aside(database)
        _drop_caches(settings.storage_path)
        replace(incoming, database.with_name(RESTORED))
        finish_restore(database)
    return kept


def change_key(settings: Settings, passphrase: str | None) -> tuple[Key, list[Path]]:
    """Returns the new key, and the backups that it could not be given to.

    The store comes last, and an old key file stays beside the new, so stopping anywhere loses nothing.
    """
    if passphrase is not None and (passphrase != passphrase.strip() or not passphrase.isprintable() or not passphrase):
        raise BadInput("A passphrase must be one line of text, with no space at either end.")
    with opening(database := database_of(settings)), owning(settings.storage_path):
        old = check(settings, database).key
        # An earlier try that was interrupted may have got as far as some of the backups.
        tries = [settings, settings.model_copy(update={"key": SecretStr(passphrase) if passphrase else None})]
        paths = backups.of_kinds(database, "manual", "replaced", *backups.AUTOMATIC)
        copies = {path: found.key for path in paths if (found := _first_to_open(tries, path))}
        new = Key(passphrase, "HMR_KEY") if passphrase else keys.renew(settings.key_file)
        for path, key in (copies | {database: old}).items():
            _encrypt_again(path, key, new)
        _drop_caches(settings.storage_path)
    return new, [path for path in paths if path not in copies]


def _drop_caches(folder: Path) -> None:
    for name in (INDEX, SNAPSHOT):
        (folder / name).unlink(missing_ok=True)


def _first_to_open(tries: list[Settings], path: Path) -> Checked | None:
    for settings in tries:
        with suppress(CannotOpen):
            return check(settings, path)
    return None


def _encrypt_again(path: Path, old: Key | None, new: Key) -> None:
    was, incoming = path.stat(), path.with_name("rekeyed.part")
    # Closing folds the log in. Left behind, it would be played into the new file.
    with closing(connections.connect(path, old)) as db:
        db.rows("PRAGMA journal_mode = DELETE")
    connections.copy(path, old, incoming, new)
    with closing(connections.connect(incoming, new)) as db:
        db.set_meta("index_key", secrets.token_hex(32))
    os.utime(incoming, ns=(was.st_atime_ns, was.st_mtime_ns))
    replace(incoming, path)


def _set_aside(database: Path) -> Path | None:
    """Keeps it byte for byte, with its log, under names that `finish_restore` makes final."""
    for earlier_try in backups.folder_of(database).glob(f"*{SET_ASIDE}"):
        earlier_try.unlink()
    kept = backups.new_path(database, "replaced")
    for ending in (ending for ending in ("", "-wal") if Path(f"{database}{ending}").exists()):
        source, target = Path(f"{database}{ending}"), Path(f"{kept}{ending}{SET_ASIDE}")
        try:
            target.hardlink_to(source)
        except OSError:  # Not every file system has links.
            shutil.copy2(source, target)
    return kept if database.exists() else None
