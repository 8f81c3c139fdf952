"""Changes to the user's files: worked out first, shown, and only then made."""

import json
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from hmr.errors import BadInput
from hmr.store.files import replacing
from hmr.text.encoding import unicode_encoding
from service import installation

BACKUP = ".hmr-backup"


@dataclass(frozen=True)
class Change:
    path: Path
    what: str
    content: bytes | None
    """None deletes the file."""
    ours: bool = False
    """HMR wrote the whole file, so it needs no backup."""

    def make(self) -> None:
        # A config is often a link into a dotfiles repository, and must stay one.
        path = self.path.resolve()
        if path.exists() and not self.ours and self.content is not None:
            shutil.copy2(path, _next_backup(self.path))
        if self.content is None:
            path.unlink(missing_ok=True)
            if self.ours and not any(path.parent.iterdir()):
                path.parent.rmdir()
            return
        path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(path) as draft:
            draft.write_bytes(self.content)
            if path.exists():
                shutil.copymode(path, draft)


def whole_file(path: Path, what: str, content: bytes | None) -> list[Change]:
    held = path.read_bytes() if path.exists() else None
    return [] if held == content else [Change(path, what, content, ours=True)]


def edited_file(path: Path, what: str, edit: Callable[[str, str | None], str | None]) -> list[Change]:
    """`edit` gets the text, and the text before HMR first touched it. It returns None to delete the file."""
    try:
        raw = path.read_bytes() if path.exists() else b""
    except OSError as error:
        raise BadInput(f"{path} was left alone: {error.strerror}.") from None
    backup = path.with_name(path.name + BACKUP)
    encoding = unicode_encoding(raw)
    try:
        text = raw.decode(encoding)
        new = edit(text, backup.read_bytes().decode(encoding, "replace") if backup.exists() else None)
    except ValueError as error:
        raise BadInput(f"{path} was left alone: {error}. Mend it and run this again.") from None
    if new != text and path.exists() and not path.stat().st_mode & 0o200:
        raise BadInput(f"{path} was left alone: it is read-only. Make it writable and run this again.")
    return [] if new == text else [Change(path, what, None if new is None else new.encode(encoding))]


def saved_settings() -> list[Change]:
    found = installation.settings_to_save()
    content = (json.dumps(found, indent=2) + "\n").encode()
    what = f"keep {', '.join(found)}" if found else "remove the saved settings"
    return whole_file(installation.settings_file(), what, content if found else None)


def _next_backup(path: Path) -> Path:
    """No backup is ever overwritten."""
    names = (path.name + BACKUP + (f"-{number}" if number > 1 else "") for number in range(1, 10_000))
    return next(backup for backup in map(path.with_name, names) if not backup.exists())
