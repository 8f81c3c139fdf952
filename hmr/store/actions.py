"""What each consolidation did, so that it can be undone."""

from hmr.store.database import Database


def add(db: Database, run: str, action: str, memory: int, question: str | None) -> bool:
    """False if it is there already. For a judged pair, `question` is the later memory's id."""
    table = db.table("actions")
    if table.count_where("memory = ? AND run = ? AND action = ? AND question IS ?", [memory, run, action, question]):
        return False
    table.insert({"run": run, "action": action, "memory": memory, "question": question})
    return True


def last_run(db: Database) -> str | None:
    return next((row["run"] for row in db.table("actions").rows_where(order_by="key DESC", limit=1)), None)


def remove_run(db: Database, run: str | None) -> list[tuple[str, int, str | None]]:
    """Returns each action that it had, with its memory and its question."""
    done = [(row["action"], row["memory"], row["question"]) for row in db.table("actions").rows_where("run = ?", [run])]
    db.table("actions").delete_where("run = ?", [run])
    return done
