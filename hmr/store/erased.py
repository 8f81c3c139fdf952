"""The ids of erased memories and states that the daemon's own backups may still hold."""

from collections.abc import Iterable

from hmr.store.database import Database


def add(db: Database, ids: Iterable[str]) -> None:
    for each in ids:
        db.run("INSERT OR IGNORE INTO erased VALUES (?)", [each])


def first(db: Database, limit: int) -> list[str]:
    return db.column("SELECT id FROM erased LIMIT ?", [limit])


def remove(db: Database, ids: Iterable[str]) -> None:
    for each in ids:
        db.run("DELETE FROM erased WHERE id = ?", [each])


def count(db: Database) -> int:
    return int(db.value("SELECT count(*) FROM erased"))
