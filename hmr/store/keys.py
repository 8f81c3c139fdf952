"""Finds the store's key, or makes a new one."""

import glob
import logging
import re
import secrets
from dataclasses import dataclass, field, replace
from pathlib import Path

from filelock import BaseFileLock, FileLock

from hmr.errors import CannotOpen, WrongKey
from hmr.settings import Settings
from hmr.store.files import make_private_folder, replacing
from hmr.text.encoding import unicode_encoding

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Key:
    secret: str = field(repr=False)
    origin: str
    retired: bool = False

    @property
    def literal(self) -> str:
        """The key as SQL, since SQLCipher's pragmas take no parameters."""
        if re.fullmatch(r"[0-9a-fA-F]{64}", self.secret):
            return f"\"x'{self.secret}'\""
        return "'" + self.secret.replace("'", "''") + "'"


def keys_to_try(settings: Settings, database: Path) -> list[Key]:
    """The current key, then the retired ones: other stores and old backups may still use them."""
    found = [Key(settings.key.get_secret_value(), "HMR_KEY")] if settings.key else []
    if not found and settings.key_file.exists():
        found.append(read_key(settings.key_file))
    if not found:
        raise WrongKey(
            f"{database} is encrypted or damaged, and there is no key at {settings.key_file}. "
            "Put the key file back, or set HMR_KEY_FILE or HMR_KEY. Nothing was changed."
        )
    earlier = [] if settings.key else retired_files(settings.key_file)[::-1]
    return found + [replace(read_key(path), retired=True) for path in earlier]


def key_for_new_store(settings: Settings) -> Key:
    if not settings.key and not settings.key_file.exists():
        with _file_lock(settings.key_file):
            if not settings.key_file.exists():
                _write(settings.key_file, secrets.token_hex(32))
    key = keys_to_try(settings, settings.storage_path)[0]
    log.warning("The store's key is in %s. Keep a copy: losing the key loses the store.", key.origin)
    return key


def renew(path: Path) -> Key:
    """Puts a new key in the file, and keeps the old one beside it."""
    with _file_lock(path):
        if path.exists():
            last = max((int(each.name.rpartition("-")[2]) for each in retired_files(path)), default=0)
            _write(path.with_name(f"{path.name}.old-{last + 1:03}"), read_key(path).secret)
        _write(path, secrets.token_hex(32))
    return read_key(path)


def retired_files(path: Path) -> list[Path]:
    return sorted(path.parent.glob(f"{glob.escape(path.name)}.old-[0-9][0-9][0-9]"))


def _file_lock(path: Path) -> BaseFileLock:
    """Two stores may share a key file. Without a lock, the second could overwrite the first one's new key."""
    make_private_folder(path.parent)
    return FileLock(f"{path}.lock", mode=0o600)


def _write(path: Path, secret: str) -> None:
    with replacing(path) as draft:
        draft.write_text(secret + "\n", "utf-8")


def read_key(path: Path) -> Key:
    """Editors add line ends and byte-order marks, and some save UTF-16. None of that is part of the key."""
    with path.open("rb") as file:
        raw = file.read(4097)
    try:
        secret = raw.decode(unicode_encoding(raw)).strip()
    except UnicodeDecodeError:
        secret = ""
    if not secret or "\0" in secret or len(raw) > 4096:
        raise CannotOpen(f"{path} holds no key. It should be one line: 64 hex digits, or a passphrase.")
    return Key(secret, str(path))
