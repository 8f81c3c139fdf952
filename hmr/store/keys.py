"""Finds the store's key, or makes one for a new store."""

import json
import logging
import re
import secrets
from dataclasses import dataclass, field
from pathlib import Path

from filelock import FileLock

from hmr.errors import CannotOpen
from hmr.settings import Settings
from hmr.store.files import make_private_folder, replacing

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Key:
    secret: str = field(repr=False)
    origin: str

    @property
    def literal(self) -> str:
        """The key as SQL, since SQLCipher's pragmas take no parameters."""
        if re.fullmatch(r"[0-9a-fA-F]{64}", self.secret):
            return f"\"x'{self.secret}'\""
        return "'" + self.secret.replace("'", "''") + "'"


def existing_key(settings: Settings) -> Key:
    if settings.key:
        return Key(settings.key.get_secret_value(), "HMR_KEY")
    if not settings.key_file.exists():
        raise CannotOpen(
            f"The store in {settings.storage_path} is encrypted, and there is no key at {settings.key_file}. "
            "Put the key file back, or set HMR_KEY_FILE or HMR_KEY. Nothing was changed."
        )
    return read_key(settings.key_file)


def key_for_new_store(settings: Settings) -> Key:
    if not settings.key and not settings.key_file.exists():
        make_private_folder(settings.key_file.parent)
        # Two new stores may share the file, and the second must not replace the first one's key.
        with FileLock(f"{settings.key_file}.lock", mode=0o600):
            if not settings.key_file.exists():
                with replacing(settings.key_file) as draft:
                    draft.write_text(secrets.token_hex(32) + "\n", "ascii")
    key = existing_key(settings)
    log.warning("The store's key is in %s. Keep a copy: losing the key loses the store.", key.origin)
    return key


def read_key(path: Path) -> Key:
    """Editors add line ends and byte-order marks, and some save UTF-16. None of that is part of the key."""
    with path.open("rb") as file:
        raw = file.read(4097)
    try:
        secret = raw.decode(json.detect_encoding(raw)).strip()
    except UnicodeDecodeError:
        secret = ""
    if not secret or "\0" in secret or len(raw) > 4096:
        raise CannotOpen(f"{path} holds no key. It should be one line: 64 hex digits, or a passphrase.")
    return Key(secret, str(path))
