"""Takes back an answer, a ruling or a bulk change, by a new write that leaves the history whole."""

from typing import NamedTuple

from hmr.errors import Conflict, NotFound
from hmr.facts.ledger import Ledger, require_mutable
from hmr.inputs import UndoChange
from hmr.records import Undone
from hmr.store import changes, claims, marks, memories, questions
from hmr.store.changes import Row
from hmr.store.claims import Claim, Link
from hmr.store.database import Database
from hmr.store.marks import Mark
from hmr.store.questions import QuestionRow
from hmr.text.names import new_id
from hmr.transaction import Writer

MOST_KEPT = 200
_FLAGS = ("tier", "immutable", "pinned", "archived")
_OVERTAKEN = "It cannot be undone, because one of its memories has since been changed or erased."


class Step(NamedTuple):
    """One transaction."""

    moment: int
    memories: list[int]


class UndoLog:
    """It lives in memory only. It suits writes that change flags, claims, links, marks and questions, but no words."""

    def __init__(self, writer: Writer) -> None:
        self._writer = writer
        self._steps: dict[str, list[Step]] = {}

    def note(self, ledger: Ledger, undo_id: str | None = None) -> str:
        """Call it last in a transaction. With an id, the transaction is one more step of that change."""
        undo_id = undo_id or new_id("undo")
        self._steps.setdefault(undo_id, []).append(Step(ledger.now, sorted(ledger.touched)))
        if len(self._steps) > MOST_KEPT:
            self._steps.pop(next(iter(self._steps)))
        return undo_id

    def undo(self, request: UndoChange) -> Undone:
        if not (steps := self._steps.get(request.undo_id)):
            raise NotFound("There is no such change to undo: it is undone already, or the daemon has since restarted.")
        while steps:
            with self._writer.lock:
                if steps:  # Another request may have been undoing it too.
                    with self._writer.transaction() as ledger:
                        _revert(ledger, steps[-1])
                    steps.pop()
        return Undone(warnings=request.notices())


def _revert(ledger: Ledger, step: Step) -> None:
    db = ledger.db
    if not all(memories.exists(db, key) for key in step.memories):
        raise Conflict(_OVERTAKEN)
    closed = changes.rows_at(db, "known_to", *step)
    for row in changes.rows_at(db, "known_from", *step):
        if not (standing := _as_it_stands(db, row)):
            raise Conflict(_OVERTAKEN)
        _close(ledger, standing)
    for row in closed:
        if not _as_it_stands(db, row):
            _reopen(ledger, row)
    changes.withdraw_answers(db, *step)
    for key in step.memories:
        _reset_flags(ledger, key, step.moment)
    ledger.touched.update(step.memories)


def _as_it_stands(db: Database, row: Row) -> Row | None:
    """The open row that says the same. Undoing a later change may have put a copy in its place."""
    if isinstance(row, Claim):
        return next((each for each in claims.of_memory(db, row.memory) if each[1:] == row[1:]), None)
    if isinstance(row, Link):
        return next((each for each in claims.links_of(db, row.old) if each[1:] == row[1:]), None)
    if isinstance(row, Mark):
        alike = (each for each in reversed(marks.of_memory(db, row.memory)) if each.kind == row.kind)
        return next((each for each in alike if (each.memory, each.by) == (row.memory, row.by)), None)
    asked = (each for each in questions.about(db, [row.new]) if each.claim == row.claim)
    return next((each for each in asked if (each.old, each.new) == (row.old, row.new)), None)


def _close(ledger: Ledger, row: Row) -> None:
    if isinstance(row, QuestionRow):
        questions.close(ledger.db, row, "withdrawn", ledger.now)
    elif isinstance(row, Mark):
        marks.close(ledger.db, row, ledger.now)
    else:
        ledger.close(row)


def _reopen(ledger: Ledger, row: Row) -> None:
    if isinstance(row, QuestionRow):
        questions.add(ledger.db, row.kind, row.old, row.new, row.claim, ledger.now)
    elif isinstance(row, Mark):
        marks.add(ledger.db, row.kind, row.memory, row.by, ledger.now)
    else:
        ledger.watch(row)
        claims.add(ledger.db, row, ledger.now)


def _reset_flags(ledger: Ledger, key: int, moment: int) -> None:
    row, before, after = (memories.get(ledger.db, key, *known) for known in ([], [moment - 1], [moment]))
    if flags := {name: getattr(before, name) for name in _FLAGS if before.differs(after, (name,))}:
        if "immutable" not in flags:
            require_mutable(row)
        ledger.revise_memory(row, **flags)
