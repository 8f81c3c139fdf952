"""Erases a memory or a whole import, leaving the store as if it had never been saved."""

from collections.abc import Callable

from hmr.facts import answers
from hmr.facts.ledger import Ledger, require_mutable
from hmr.inputs import UndoImport
from hmr.records import Deleted, UndoneImport
from hmr.store import claims, imports, memories, questions, queues
from hmr.store.claims import Claim, Link
from hmr.store.memories import MemoryRow
from hmr.times import FOREVER
from hmr.transaction import Reader, Writer

LOT = 16
EXPIRY_SECONDS = 3600.0


def erase(writer: Writer, memory_id: str) -> Deleted:
    with writer.transaction() as ledger:
        row = memories.find(ledger.db, memory_id)
        require_mutable(row)
        timeline = ledger.timeline()
        reply = Deleted(**timeline.fields(row, timeline.standing(row)))
        unravel(ledger, row)
        erase_from_backups(ledger, [row.id])
    reply.warnings += clear_traces(writer)
    return reply


def undo_import(writer: Writer, give_way: Callable[[], None], request: UndoImport) -> UndoneImport:
    """It goes a few memories a commit. If it is interrupted, calling it again finishes it."""
    count = 0
    with writer.turn() as timeline:
        db = timeline.db
        run = imports.find(db, request.import_id)
        import_id = str(imports.id_of(db, run))
    while True:
        give_way()
        with writer.transaction() as ledger:
            if not (rows := [memories.get(db, key) for key in imports.erasable(db, run, LOT)]):
                erase_from_backups(ledger, states := imports.erase_states(db, run))
                kept = imports.size(db, run)
                imports.remove(db, run)
                break
            for row in rows:
                unravel(ledger, row)
            erase_from_backups(ledger, [row.id for row in rows])
        count += len(rows)
    warnings = [f"{kept} of its memories were made immutable afterwards, and stay."] if kept else []
    warnings += request.notices() + clear_traces(writer)
    return UndoneImport(import_id=import_id, memories=count, states=len(states), warnings=warnings)


def expire_captured(reader: Reader, writer: Writer) -> float:
    """The background job. A turn that the user has pinned, or made core, stays for good instead."""
    with reader.view() as timeline:
        if not memories.expired(timeline.db, timeline.as_of, 1):
            return EXPIRY_SECONDS
    with writer.transaction() as ledger:
        for row in memories.expired(ledger.db, ledger.now, LOT):
            if row.pinned or row.guarded:
                ledger.revise_memory(row, valid_to=FOREVER)
            else:
                unravel(ledger, row)
                erase_from_backups(ledger, [row.id])
    clear_traces(writer)
    return 0


def unravel(ledger: Ledger, row: MemoryRow) -> None:
    """This also runs on backups, so it has to work on the schema of the release before."""
    db = ledger.db
    links = claims.links_of(db, row.key)
    records: list[Claim | Link] = [*links, *claims.of_memory(db, row.key), *claims.corrected_by(db, row.key)]
    for record in records:
        ledger.watch(record)
    waiting = [question for question in questions.about(db, [row.key]) if question.old == row.key]
    claims.hand_on_corrections(db, row.key)
    memories.erase(db, row.key)
    ledger.touched.add(row.key)
    # What it replaced is still replaced by whatever replaced it.
    for onward in [link for link in links if link.old == row.key and not link.pending][:1]:
        for link in links:
            if link.new == row.key and not link.pending and link.old != onward.new:
                ledger.add(onward._replace(old=link.old, claim=link.claim))
    for question in waiting:
        answers.withdraw(ledger, question)


def erase_from_backups(ledger: Ledger, ids: list[str]) -> None:
    queues.add_erased(ledger.db, ids)
    ledger.jobs_to_wake.add("backups")


def clear_traces(writer: Writer) -> list[str]:
    """Returns warnings."""
    if writer.empty_log():
        return []
    return ["Erased, but a running export or backup keeps a trace in the database's log until it ends."]
