"""Changes to the user's files: worked out first, shown, and only then made."""

import hashlib
import json
import re
import shlex
import shutil
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from hmr.errors import BadInput
from hmr.store.files import replacing
from hmr.text.encoding import unicode_encoding
from service import installation
from service.setup.jsonc import Document
from service.setup.parts import Entry, Keys

BACKUP = ".hmr-backup"
MARK = "Written by `hmr setup`, which replaces or removes this file."
DEFAULT_URL = b"http://127.0.0.1:8077"
# The skills of 3.0.0.
_RELEASED = (
    "d03551dd0c46595920fa8ec0c004c81f9ec9de9ac167fb351a7945d6eaac7ba3",
    "abc71d9eccdfcf35a46f8c88ea04aaf5bf32667bb0d7972afc7c2805c649b80e",
)


@dataclass(frozen=True)
class Change:
    path: Path
    steps: tuple[str, ...]
    content: bytes | None
    """None deletes the file."""
    ours: bool = False
    """HMR wrote the whole file, so it needs no backup."""

    def make(self) -> None:
        # A config is often a link into a dotfiles repository, and must stay one.
        path = self.path.resolve()
        if path.exists() and not self.ours and self.content is not None:
            shutil.copy2(path, next(backup for backup in _backups(self.path) if not backup.exists()))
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
            elif self.content.startswith(b"#!"):
                draft.chmod(0o755)


@dataclass(frozen=True)
class OwnFile:
    """A file that is all HMR's. Any other in its place is the user's: backed up when replaced, and never deleted."""

    what: str
    path: Path
    content: bytes

    def changes(self, *, remove: bool) -> list[Change]:
        held = _read(self.path)
        ours = held is not None and self.is_ours(held)
        if remove:
            return [Change(self.path, (f"remove {self.what}",), None, ours)] * ours
        return [Change(self.path, (f"add {self.what}",), self.content, ours)] * (held != self.content)

    def is_ours(self, held: bytes) -> bool:
        # A skill names the daemon's address, which may have changed since.
        theirs, mine = (re.sub(rb"http://[\w.:\[\]-]+", DEFAULT_URL, each) for each in (held, self.content))
        return theirs == mine or MARK.encode() in held or hashlib.sha256(held).hexdigest() in _RELEASED


@dataclass(frozen=True)
class Config:
    """A file of the host's, in which some parts are HMR's."""

    path: Path
    parts: Sequence[Entry]
    obstacles: Sequence[tuple[Keys, object, str]] = ()
    """For the doctor: a setting, a value or member that the user may have given it, and what that does."""

    def document(self, path: Path | None = None) -> Document:
        raw = _read(path or self.path) or b""
        try:
            text = raw.decode(unicode_encoding(raw))
            if self.path.suffix != ".toml":
                return Document(text)
            from service.setup.toml import TomlDocument  # tomlkit is slow to import.

            return TomlDocument(text)
        except ValueError as error:
            raise _refusal(path or self.path, error) from None

    def changes(self, *, remove: bool) -> list[Change]:
        document = self.document()
        steps: list[str] = []
        before = [self._backup_without(none=none) for none in (True, False)] if remove else []
        try:
            for part in self.parts:
                text = document.text
                if not remove:
                    part.add(document)
                elif part.named or (steps and not (before[1] and part.held(before[1]))):
                    part.remove(document)
                steps += [f"{'remove' if remove else 'add'} {part.what}"] * (document.text != text)
            edited = self._pruned(document, before[0]) if remove else document.text
        except ValueError as error:
            raise _refusal(self.path, error) from None
        if steps and self.path.exists() and not self.path.stat().st_mode & 0o200:
            raise BadInput(f"{self.path} was left alone: it is read-only. Make it writable and run this again.")
        content = None if edited is None else edited.encode(unicode_encoding(_read(self.path) or b""))
        return [Change(self.path, tuple(dict.fromkeys(steps)), content)] if steps else []

    def _backup_without(self, *, none: bool) -> Document | None:
        """The file as it last was with none of our parts, or else without all of them. None if set-up made it."""
        needed = [part for part in self.parts if part.named and part.held(self.document())]
        for backup in reversed([backup for backup in _backups(self.path) if backup.exists()]):
            document = self.document(backup)
            if not (any if none else all)(part.held(document) for part in needed):
                return document
        return None

    def _pruned(self, document: Document, before: Document | None) -> str | None:
        """Without the empty objects that set-up made. None if it made the whole file."""
        for part in self.parts:
            for path in (part.path[:depth] for depth in range(len(part.path), 0, -1)):
                if document.get(*path) in ({}, []) and (before is None or before.get(*path) is None):
                    document.remove(*path)
        if document.text.strip() in ("", "{}") and (before is None or not before.given.strip()):
            return None if before is None else before.given
        return document.text


def whole_file(path: Path, what: str, content: bytes | None) -> list[Change]:
    return [] if _read(path) == content else [Change(path, (what,), content, ours=True)]


def saved_settings() -> list[Change]:
    found = installation.settings_to_save()
    content = (json.dumps(found, indent=2) + "\n").encode()
    what = f"keep {', '.join(found)}" if found else "remove the saved settings"
    return whole_file(installation.settings_file(), what, content if found else None)


def command_on_path() -> OwnFile:
    """A script, because a link could not be told from the one that pipx or uv puts there."""
    script = f'#!/bin/sh\n# {MARK}\nexec {shlex.join(installation.command())} "$@"\n'
    return OwnFile("the `hmr` command", Path.home() / ".local/bin/hmr", script.encode())


def _read(path: Path) -> bytes | None:
    try:
        return path.read_bytes()
    except FileNotFoundError:
        return None
    except OSError as error:
        raise BadInput(f"{path} was left alone: {error.strerror}.") from None


def _refusal(path: Path, error: ValueError) -> BadInput:
    return BadInput(f"{path} was left alone: {error}. Mend it and run this again.")


def _backups(path: Path) -> Iterator[Path]:
    """Oldest first. None is ever overwritten."""
    return (path.with_name(path.name + BACKUP + (f"-{number}" if number > 1 else "")) for number in range(1, 1_000))
