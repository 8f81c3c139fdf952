"""Promotes a short-term memory that keeps coming up."""

from hmr.facts.ledger import Ledger
from hmr.store.database import Database
from hmr.store.memories import MemoryRow
from hmr.times import local_day

DAYS_TO_PROMOTE = 3


def is_provisional(row: MemoryRow) -> bool:
    return row.tier == "short_term" and not row.immutable


def days_mentioned(db: Database, row: MemoryRow) -> set[int]:
    """The days, as ordinals, on which these words were said or recalled."""
    said = db.column("SELECT occurred_at FROM memories WHERE digest = ?", [row.digest])
    recalled = db.column("SELECT day FROM mentions WHERE memory = ?", [row.key])
    return {local_day(moment).toordinal() for moment in said} | set(recalled)


def mention(ledger: Ledger, row: MemoryRow, at: int) -> None:
    if is_provisional(row) and at >= row.occurred_at:
        ledger.db.run("INSERT OR IGNORE INTO mentions VALUES (?, ?)", [row.key, local_day(at).toordinal()])
        if len(days_mentioned(ledger.db, row)) >= DAYS_TO_PROMOTE:
            ledger.revise_memory(row, tier="long_term")
