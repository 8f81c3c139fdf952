"""The backups in a store's folder. Each is a whole database under the store's key."""

import shutil
import time
from pathlib import Path
from typing import Literal, get_args

from hmr.errors import DiskFull
from hmr.records import Backup
from hmr.store import connections
from hmr.store.files import make_private_folder
from hmr.store.keys import Key

Kind = Literal["daily", "upgrade", "manual", "replaced"]
AUTOMATIC: tuple[Kind, ...] = ("daily", "upgrade")
# A backup must not take the room that saves need.
SPARE_BYTES = 100_000_000


def folder_of(database: Path) -> Path:
    return database.parent / "backups"


def of_kinds(database: Path, *kinds: Kind) -> list[Path]:
    """Oldest first."""
    return sorted(path for kind in kinds for path in folder_of(database).glob(f"*-{kind}.db"))


def new_path(database: Path, kind: Kind) -> Path:
    """Numbered, because a clock can be set back."""
    make_private_folder(folder := folder_of(database))
    numbers = [int(number) for path in folder.iterdir() if (number := path.name.partition("-")[0]).isdecimal()]
    return folder / f"{max(numbers, default=0) + 1:05}-{time.strftime('%Y-%m-%d')}-{kind}.db"


def take(database: Path, key: Key | None, kind: Kind, keep: int | None = None, *, alone: bool = False) -> Path:
    """Once it is whole, `keep` removes older ones of its kind, and `alone` all others."""
    for leftover in folder_of(database).glob("*.part"):
        leftover.unlink()
    if shutil.disk_usage(database.parent).free < database.stat().st_size + SPARE_BYTES * (kind == "daily"):
        raise DiskFull(f"There is no room for a backup of {database}. Make room and try again.")
    connections.copy(database, key, path := new_path(database, kind), key)
    for old in of_kinds(database, kind)[:-keep] if keep else ():
        old.unlink()
    for old in set(of_kinds(database, *get_args(Kind))) - {path} if alone else ():
        Path(f"{old}-wal").unlink(missing_ok=True)
        old.unlink()
    return path


def described(path: Path, key: Key | None) -> Backup:
    warning = "The store is not encrypted, so neither is its backup. `hmr key --change` encrypts both."
    return Backup(path=str(path), bytes=path.stat().st_size, encrypted=bool(key), warnings=[] if key else [warning])
