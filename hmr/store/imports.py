"""Which import brought each memory and state, so that it comes in once and can be taken back."""

from typing import Literal

from hmr.errors import NotFound
from hmr.records import ImportRun
from hmr.store.database import Database
from hmr.store.memories import IS_PIECE
from hmr.text.names import new_id
from hmr.times import to_datetime

Kind = Literal["memory", "state"]


def unfinished(db: Database, label: str | None) -> int | None:
    key: int | None = db.value("SELECT max(key) FROM imports WHERE label = ? AND NOT finished", [label])
    return key


def begin(db: Database, label: str | None, now: int) -> int:
    return db.insert("imports", {"id": new_id("imp"), "label": label, "started_at": now, "finished": False})


def finish(db: Database, key: int) -> None:
    db.run("UPDATE imports SET finished = 1 WHERE key = ?", [key])


def id_of(db: Database, key: int | None) -> str | None:
    found: str | None = db.value("SELECT id FROM imports WHERE key = ?", [key])
    return found


def find(db: Database, import_id: str | None) -> int:
    """Without an id, the last one."""
    if key := db.value("SELECT max(key) FROM imports WHERE id = coalesce(?, id)", [import_id]):
        return int(key)
    raise NotFound("There is no such import to take back: it never ran, or is already undone.")


def last_started_at(db: Database) -> int:
    return db.value("SELECT max(started_at) FROM imports") or 0


def remove(db: Database, key: int) -> None:
    db.table("imports").delete_where("key = ?", [key])


def remove_if_empty(db: Database, key: int) -> None:
    if not holds_over(db, key, 0):
        db.run("DELETE FROM imports WHERE key = ? AND NOT (changed OR ended)", [key])


def count_change(db: Database, key: int, change: Literal["changed", "ended"]) -> None:
    db.run(f"UPDATE imports SET {change} = {change} + 1 WHERE key = ?", [key])


def newest(db: Database) -> list[ImportRun]:
    sql = """SELECT id, label, started_at, finished, count(memory), count(state), changed, ended
             FROM imports LEFT JOIN imported ON import = key GROUP BY key ORDER BY key DESC"""
    rows = (dict(zip(ImportRun.model_fields, row, strict=True)) for row in db.rows(sql))
    return [ImportRun(**row | {"started_at": to_datetime(row["started_at"])}) for row in rows]


def note(db: Database, key: int, kind: Kind, item: int, digest: bytes | None) -> None:
    db.insert("imported", {"import": key, kind: item, "digest": digest})


def has(db: Database, digest: bytes) -> bool:
    return bool(db.value("SELECT 1 FROM imported WHERE digest = ?", [digest]))


def digest_of(db: Database, memory: int) -> bytes | None:
    digest: bytes | None = db.value("SELECT digest FROM imported WHERE memory = ?", [memory])
    return digest


def brought(db: Database, key: int | None, memory: int) -> bool:
    return bool(db.value("SELECT 1 FROM imported WHERE memory = ? AND +import = ?", [memory, key]))


def pieces(db: Database, key: int) -> list[int]:
    return db.column(
        f"SELECT memory FROM imported JOIN memories m ON m.key = memory WHERE import = ? AND {IS_PIECE}", [key]
    )


def holds_over(db: Database, key: int | None, count: int) -> bool:
    return bool(db.value("SELECT 1 FROM imported WHERE import = ? LIMIT 1 OFFSET ?", [key, count]))


def memories_of(db: Database, key: int, *, adopted: bool) -> list[int]:
    """With `adopted`, also those that the user has made their own."""
    return db.column("SELECT memory FROM imported WHERE import = ? AND memory AND adopted <= ?", [key, adopted])


def states_of(db: Database, key: int) -> list[int]:
    return db.column("SELECT state FROM imported WHERE import = ? AND state", [key])


def adopt(db: Database, memory: int) -> None:
    """The user has saved, pinned or edited it. Its row stays, so that the line doesn't come in again."""
    db.run("UPDATE imported SET adopted = 1 WHERE memory = ? AND NOT adopted", [memory])


def is_adopted(db: Database, memory: int) -> bool:
    return bool(db.value("SELECT adopted FROM imported WHERE memory = ?", [memory]))


def unlabel_emptied(db: Database) -> None:
    """A label can tell as much as a memory. The import stays, or undoing the last would reach the one before."""
    tables = [name for name in ("imported", "import_edits") if db.table(name).exists()]  # A backup may be older.
    emptied = " AND ".join(f"NOT EXISTS (SELECT 1 FROM {name} WHERE import = key)" for name in tables)
    db.run(f"UPDATE imports SET label = NULL WHERE {emptied}")


def release_state(db: Database, state: int) -> None:
    """A task that was continued here is no longer the import's to take back."""
    db.table("imported").delete_where("state = ?", [state])


def size(db: Database, key: int) -> int:
    return db.table("imported").count_where("import = ?", [key])
