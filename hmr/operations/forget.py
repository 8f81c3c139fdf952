"""Erases in bulk: whatever matches some filters, or what an import brought in.

It goes a few memories a commit. If it is interrupted, the same request finishes it.
"""

from collections.abc import Callable
from contextlib import suppress

from hmr.errors import BadInput, DiskFull
from hmr.facts.timeline import Timeline
from hmr.inputs import Forget, UndoImport
from hmr.operations.erase import clear_traces, erase_everywhere, erase_from_backups
from hmr.operations.pipeline import Pipeline, glimpse
from hmr.operations.sync import take_back_edits
from hmr.records import Forgotten, Related, UndoneImport
from hmr.store import imports, memories, passages, repositories, states
from hmr.store.database import Database
from hmr.store.memories import MemoryRow
from hmr.text.names import fold
from hmr.times import to_moment
from hmr.transaction import Reader, Writer

LOT = 64
SAMPLES = 5
# The file is written afresh only if this share of it has gone. Later saves fill less than that.
WORTH_SHRINKING = 0.05


def forget(reader: Reader, writer: Writer, give_way: Callable[[], None], request: Forget) -> Forgotten:
    with reader.snapshot() as timeline:
        db, locked = timeline.db, set(memories.immutable(timeline.db))
        matched = _matching(timeline, request)
        keys, tasks = [key for key in matched if key not in locked], _matching_tasks(db, request)
        samples, spared = samples_of(timeline, keys), len(matched) - len(keys)
        checkouts = [] if spared else _matching_checkouts(db, request)
    counts = {"memories": len(keys), "states": len(tasks), "checkouts": len(checkouts), "spared": spared}
    reply = Forgotten(erased=request.confirm, samples=samples, **counts)
    if not request.confirm:
        return reply
    if request.at_most is not None and len(keys) + len(tasks) > request.at_most:
        raise BadInput(f"at_most: {len(keys) + len(tasks):,} match now. Nothing was erased. Look at them again.")
    reply.samples = []
    with writer.transaction() as ledger:
        repositories.erase(ledger.db, checkouts)
        erase_from_backups(ledger, checkouts)
    reply.memories, reply.warnings = erase_mutable(writer, give_way, keys, tasks)
    return reply


def erase_mutable(
    writer: Writer, give_way: Callable[[], None], keys: list[int], tasks: list[str]
) -> tuple[int, list[str]]:
    return _erase(writer, give_way, keys, tasks, lambda _, row: bool(row.immutable))


def samples_of(timeline: Timeline, keys: list[int]) -> list[Related]:
    spread = keys[:: max(1, len(keys) // SAMPLES)][:SAMPLES]
    return [glimpse(timeline.row(key)) for key in spread if memories.exists(timeline.db, key)]


def undo_import(reader: Reader, pipeline: Pipeline, request: UndoImport) -> UndoneImport:
    writer, give_way = pipeline.writer, pipeline.give_way
    with writer.turn() as timeline:
        db = timeline.db
        run = imports.find(db, request.import_id)
        import_id, size = str(imports.id_of(db, run)), imports.size(db, run)
        keys, tasks = imports.memories_of(db, run, adopted=False), _ids(db, imports.states_of(db, run))
    restored = take_back_edits(reader, pipeline, run)
    count, warnings = _erase(writer, give_way, keys, tasks, lambda db, row: imports.is_adopted(db, row.key))
    with writer.transaction() as ledger:
        imports.remove(ledger.db, run)
    if kept := size - count - len(tasks):
        warnings.insert(0, f"{kept} of its memories stay, because you have since saved, pinned or edited them.")
        writer.empty_log()  # Of the import's label.
    warnings += request.notices()
    return UndoneImport(import_id=import_id, memories=count, states=len(tasks), restored=restored, warnings=warnings)


def _erase(
    writer: Writer,
    give_way: Callable[[], None],
    keys: list[int],
    tasks: list[str],
    is_spared: Callable[[Database, MemoryRow], bool],
) -> tuple[int, list[str]]:
    """Returns how many memories went, and warnings. `is_spared` is asked at the last moment."""
    with writer.turn() as timeline:
        db, count = timeline.db, 0
        before = passages.count(db)
    # Newest first: erasing a memory hands on what it replaced, and this way there is less to hand on.
    keys = sorted(keys, reverse=True)
    for at in range(0, len(keys), LOT):
        give_way()
        with writer.transaction() as ledger:
            rows = [memories.get(db, key) for key in keys[at : at + LOT] if memories.exists(db, key)]
            erase_everywhere(ledger, rows := [row for row in rows if not is_spared(db, row)])
        count += len(rows)
    with writer.transaction() as ledger:
        for runtime_id in tasks:
            states.erase(db, runtime_id)
        erase_from_backups(ledger, tasks)
        worthwhile = passages.count(db) < before * (1 - WORTH_SHRINKING)
    if worthwhile:
        with suppress(DiskFull):  # Later saves use the room.
            writer.shrink()
    return count, clear_traces(writer)


def _matching(timeline: Timeline, request: Forget) -> list[int]:
    db = timeline.db
    projects = repositories.spellings(db, request.project) if request.project else None
    before = to_moment(request.before) if request.before else None
    keys = memories.matching(db, projects, before, source=request.source, session=request.session)
    if request.import_id:
        keys = sorted(
            set(keys).intersection(imports.memories_of(db, imports.find(db, request.import_id), adopted=True))
        )
    return [key for key in keys if not request.status or timeline.standing(timeline.row(key)).status == request.status]


def _matching_tasks(db: Database, request: Forget) -> list[str]:
    """A task goes with its project or its import. Age alone leaves it, since it may still be open."""
    if request.source or request.session or request.status or not (request.project or request.import_id):
        return []
    keys = imports.states_of(db, imports.find(db, request.import_id)) if request.import_id else states.keys(db)
    return [
        task.runtime_id
        for task in (states.get(db, key) for key in keys)
        if not request.project or fold(task.project) == fold(request.project)
        if not request.before or task.saved_at < request.before
    ]


def _matching_checkouts(db: Database, request: Forget) -> list[str]:
    """Those whose hooks are off stay, or the hooks would start again."""
    known = [] if request.goes_by_more_than_project else repositories.every(db)
    return [each.id for each in known if each.hooks and fold(each.project) == fold(request.project)]


def _ids(db: Database, tasks: list[int]) -> list[str]:
    return [states.get(db, key).runtime_id for key in tasks]
