"""The `export`, `backup`, `restore` and `key` commands."""

import codecs
import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

import click

from hmr.connection import Connection
from hmr.errors import NotRunning
from hmr.store.files import replacing
from service.cli.base import ask_daemon, command, json_option, printed_as_json
from service.cli.output import safe, say, warn

if TYPE_CHECKING:
    from hmr.settings import Settings

_FORMATS = {".jsonl": "jsonl", ".md": "markdown", ".csv": "csv"}
_EXISTING = click.Path(exists=True, dir_okay=False, resolve_path=True, path_type=Path)


@command("export memories.jsonl")
@click.argument("file", required=False, type=click.Path(dir_okay=False, path_type=Path))
@click.option("--output", "-o", type=click.Path(dir_okay=False, path_type=Path), help="The same as FILE.")
@click.option(
    "--format",
    "form",
    type=click.Choice(list(_FORMATS.values()), case_sensitive=False),
    help="By default the file's ending decides. Only jsonl restores everything.",
)
@click.option("--yes", "-y", is_flag=True, help="Don't ask before overwriting FILE.")
def export(file: Path | None, output: Path | None, form: str | None, yes: bool) -> None:
    """Write the whole memory, unencrypted, to FILE or to standard output."""
    file = file or output
    if file and file.is_file() and file.suffix.lower() not in (*_FORMATS, ".json", ".txt"):
        raise click.ClickException(f"{safe(file)} is already there, and may not be an export. Choose a new name.")
    if file and file.is_file() and not yes and sys.stdin.isatty():
        click.confirm(f"{safe(file)} is already there. Overwrite it?", abort=True, err=True)
    chunks = Connection().download("/export", {"format": form or _FORMATS.get(file.suffix.lower() if file else "")})
    if file and str(file) != "-":
        with _writing(file) as out:
            out.writelines(chunks)
        warn(f"Wrote {file}. It is not encrypted.")
    elif sys.stdout.isatty():
        for text in codecs.iterdecode(chunks, "utf-8-sig"):
            click.echo(safe(text), nl=False)
    else:
        with _explained("standard output"):
            sys.stdout.buffer.writelines(chunks)
            sys.stdout.buffer.flush()


@command("backup /media/stick/memory.db")
@click.argument("place", required=False, type=click.Path())
@click.option("--replace-all", is_flag=True, help="Then delete the store's other backups, and what only they hold.")
@click.option("--yes", "-y", is_flag=True, help="Don't ask before --replace-all.")
@json_option
def backup(place: str | None, replace_all: bool, yes: bool, as_json: bool) -> None:
    """Take an encrypted copy of the store, into a new file, a folder, or by default the store's own backups."""
    file = Path(place) if place else None
    if place and (place == "-" or (place.endswith(("/", os.sep)) and not Path(place).is_dir())):
        raise click.UsageError("Name a new file, or a folder that exists.")
    if file and file.is_file():
        raise click.ClickException(f"{safe(file)} is already there. Choose a new name, or name a folder.")
    if replace_all and place:
        raise click.UsageError("--replace-all keeps the new backup in the store's folder, so it takes no PLACE.")
    if replace_all and not yes:
        click.confirm("Delete every other backup in the store's folder for good?", abort=True, err=True)
    try:
        reply = ask_daemon("POST /backup", replace_all=replace_all)
    except NotRunning:
        from hmr.store import maintenance

        reply = maintenance.back_up(_settings(), alone=replace_all).model_dump()
        for warning in reply["warnings"]:
            warn(warning)
    if file:
        taken = Path(reply["path"])
        file = _unused(file / taken.name) if file.is_dir() else file
        try:
            with taken.open("rb") as source, _writing(file) as out:
                if os.name == "posix":  # So that a kill leaves no second copy.
                    taken.unlink()
                shutil.copyfileobj(source, out)
        finally:
            taken.unlink(missing_ok=True)
        reply["path"] = str(file.absolute())
    if not printed_as_json(reply, as_json):
        say(f"Wrote {reply['path']} ({reply['bytes'] / 1e6:.1f} MB).")
        if reply["encrypted"]:
            say("Only the store's key opens it. `hmr key` shows where that is.")


@command("restore /media/stick/memory.db")
@click.argument("file", required=False, type=_EXISTING)
@click.option("--yes", "-y", is_flag=True, help="Don't ask first.")
@click.option("--dry-run", is_flag=True, help="Only check the backup.")
@click.option("--key-file", type=_EXISTING, help="The backup's key, if it isn't this computer's.")
def restore(file: Path | None, yes: bool, dry_run: bool, key_file: Path | None) -> None:
    """Check a backup, by default the newest, and put it in the store's place. Stop the daemon first."""
    from hmr.store import maintenance

    settings = _settings()
    checked = maintenance.check_backup(settings, file or maintenance.newest_backup(settings), key_file)
    say(f"{checked.path} is sound. It holds {checked.memories} memories and {checked.states} saved tasks.")
    if dry_run:
        return
    if maintenance.has_store(settings) and not yes:
        click.confirm(f"Put it in place of the store in {safe(settings.storage_path)}?", abort=True)
    kept = maintenance.restore(settings, checked)
    say("Restored. Start the daemon again." + (f" The database that it replaced is now {kept}." if kept else ""))


@command("key --change")
@click.option("--change", is_flag=True, help="Encrypt the store and its backups with a new key. Stop the daemon first.")
@click.option("--passphrase", is_flag=True, help="With --change: ask for a passphrase, to give as HMR_KEY.")
def key(change: bool, passphrase: bool) -> None:
    """Show where the store's key is, or change it. The key itself is never printed."""
    if passphrase and not change:
        raise click.UsageError("--passphrase goes with --change.")
    if change:
        _change_key(passphrase)
    elif origin := _origin():
        place = "the passphrase in HMR_KEY" if origin == "HMR_KEY" else f"in {origin}"
        say(f"The key is {place}. Keep a copy: without it, the store and its backups are lost.")
    else:
        say("The store is not encrypted. `hmr key --change` encrypts it.")


def _origin() -> str | None:
    try:
        origin: str | None = ask_daemon("GET /status")["encryption"]["key"]
    except NotRunning:
        from hmr.store import maintenance

        origin = found.origin if (found := maintenance.present_key(_settings())) else None
    return origin


def _change_key(ask: bool) -> None:
    from hmr.store import maintenance

    settings = _settings()
    phrase = click.prompt("New passphrase", hide_input=True, confirmation_prompt=True) if ask else None
    new, left = maintenance.change_key(settings, phrase)
    if phrase:
        say("Changed. From now on, start the daemon with HMR_KEY set to the new passphrase.")
    else:
        say(f"Changed. The new key is in {new.origin}. Keep a copy." + (" Unset HMR_KEY." if settings.key else ""))
    say("Backups kept elsewhere, and other stores, still need the old key, so don't throw it away yet.")
    for path in left:
        warn(f"{path} could not be opened, and was left as it is.")


def _settings() -> "Settings":
    from hmr.settings import read_settings

    return read_settings()


def _unused(path: Path) -> Path:
    names = (path.with_stem(f"{path.stem}-{number}") if number > 1 else path for number in range(1, sys.maxsize))
    return next(name for name in names if not name.exists())


@contextmanager
def _writing(path: Path) -> Iterator[BinaryIO]:
    """A regular file is replaced atomically. A device or a pipe is written directly."""
    is_device = path.exists() and not path.is_file()
    with (
        _explained(path),
        nullcontext(path) if is_device else replacing(path.resolve()) as draft,
        draft.open("wb") as out,
    ):
        yield out


@contextmanager
def _explained(place: object) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise  # A reader such as `head` closed the pipe, and click exits quietly.
    except OSError as error:
        raise click.ClickException(safe(f"Cannot write {place}: {error.strerror}.")) from None
