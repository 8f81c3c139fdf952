"""Erases a memory or a whole import, leaving the store as if it had never been saved."""

from hmr.facts import answers, conflicts
from hmr.facts.ledger import Ledger
from hmr.inputs import UndoImport
from hmr.pace import in_background
from hmr.records import Deleted, UndoneImport
from hmr.store import claims, imports, memories, questions, queues
from hmr.store.claims import Claim, Link
from hmr.store.database import Database
from hmr.store.memories import MemoryRow
from hmr.workspace import Workspace


def erase(workspace: Workspace, memory_id: str) -> Deleted:
    with workspace.write() as ledger:
        row = memories.find(ledger.db, memory_id)
        conflicts.require_mutable(row)
        timeline = ledger.timeline()
        reply = Deleted(**timeline.fields(row, timeline.standing(row)))
        remove(ledger, row)
    reply.warnings += clear_traces(workspace.db)
    return reply


def remove(ledger: Ledger, row: MemoryRow) -> None:
    unravel(ledger, row)
    queues.add(ledger.db, [row.id])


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


def clear_traces(db: Database) -> list[str]:
    """Returns warnings."""
    if db.empty_log():
        return []
    return ["Erased, but a running export or backup keeps a trace in the database's log until it ends."]


LOT = 16


@in_background()
def undo(workspace: Workspace, request: UndoImport) -> UndoneImport:
    """It goes a few memories a commit. If it is interrupted, calling it again finishes it."""
    db, count = workspace.db, 0
    with workspace.read():
        run = imports.find(db, request.import_id)
        import_id = str(imports.id_of(db, run))
    while True:
        db.pace.give_way()
        with workspace.write() as ledger:
            if not (keys := imports.erasable(db, run, LOT)):
                states = imports.erase_states(db, run)
                queues.add(db, states)
                kept = imports.size(db, run)
                imports.remove(db, run)
                break
            for key in keys:
                remove(ledger, memories.get(db, key))
        count += len(keys)
    warnings = [f"{kept} of its memories were made immutable afterwards, and stay."] if kept else []
    warnings += request.notices() + clear_traces(db)
    return UndoneImport(import_id=import_id, memories=count, states=len(states), warnings=warnings)
