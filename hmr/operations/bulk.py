"""Forgets, archives, pins or moves many memories. It commits as it goes, so the same request finishes it."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

from hmr.errors import BadInput, Immutable, NotFound
from hmr.index.catalog import Catalog
from hmr.inputs import Bulk, MemoryFilters, Patch
from hmr.operations import browse, edit, forget
from hmr.operations.pipeline import Pipeline
from hmr.operations.undo import UndoLog
from hmr.records import BulkDone
from hmr.search import listing
from hmr.store import imports, memories
from hmr.transaction import Reader, Writer

LOT = 200
_FLAGS = {
    "archive": {"archived": True},
    "unarchive": {"archived": False},
    "pin": {"pinned": True},
    "unpin": {"pinned": False},
}


@dataclass
class BulkEditor:
    reader: Reader
    writer: Writer
    catalog: Catalog
    pipeline: Pipeline
    undos: UndoLog
    give_way: Callable[[], None]

    def run(self, request: Bulk) -> BulkDone:
        matched = self._matching(request.matching) if request.matching else self._named(request.ids)
        with self.reader.snapshot() as timeline:
            locked = set(memories.immutable(timeline.db))
            keys = [key for key in matched if key not in locked]
            samples = forget.samples_of(timeline, keys)
        reply = BulkDone(done=request.confirm, memories=len(keys), spared=len(matched) - len(keys))
        if not request.confirm:
            return reply.model_copy(update={"samples": samples})
        if request.at_most is not None and len(keys) > request.at_most:
            raise BadInput(f"at_most: {len(keys):,} match now. Nothing was changed. Look at them again.")
        if request.action == "forget":
            reply.memories, reply.warnings = forget.erase_mutable(self.writer, self.give_way, keys, [])
        elif request.action == "move":
            self._move(keys, request.to, reply)
        else:
            self._flag(keys, _FLAGS[request.action], reply)
        return reply

    def _named(self, ids: list[str]) -> list[int]:
        with self.reader.snapshot() as timeline:
            return sorted({row.key for each in ids if (row := memories.with_id(timeline.db, each))})

    def _matching(self, filters: MemoryFilters) -> list[int]:
        """Those that `GET /memories` would list."""
        with self.reader.view(filters) as timeline:
            found, status = listing.candidates(browse.narrowed(self.catalog, timeline, filters), timeline, filters)
        keys: list[int] = found.tolist()
        if not status:
            return keys
        # Working out standings is slow, and a snapshot holds up no search.
        with self.reader.snapshot(filters) as timeline:
            rows = (timeline.row(key) for key in keys if memories.exists(timeline.db, key))
            return [row.key for row in rows if timeline.standing(row).status == status]

    def _flag(self, keys: list[int], flags: dict[str, bool], reply: BulkDone) -> None:
        unseen = 0
        for at in range(0, len(keys), LOT):
            self.give_way()
            with self.writer.transaction() as ledger:
                rows = [memories.get(ledger.db, key) for key in keys[at : at + LOT] if memories.exists(ledger.db, key)]
                rows = [ledger.revise_memory(row, **flags) for row in rows if not row.immutable]
                for row in rows:
                    imports.adopt(ledger.db, row.key)
                if flags.get("pinned"):
                    timeline = ledger.timeline()
                    unseen += sum(bool(edit.why_unseen(timeline, row)) for row in rows)
                reply.undo_id = self.undos.note(ledger, reply.undo_id)
        if unseen:
            reply.warnings.append(f"{unseen:,} of them won't reach the agent, being untrusted or not true now.")

    def _move(self, keys: list[int], project: str | None, reply: BulkDone) -> None:
        """One edit each, because a memory's facts must meet those of its new project."""
        reply.memories = 0
        for key in keys:
            self.give_way()
            with self.reader.snapshot() as timeline:
                memory_id = memories.id_of(timeline.db, key)
            with suppress(NotFound, Immutable):  # It was erased or locked meanwhile.
                edit.edit(self.reader, self.pipeline, memory_id, Patch(project=project))
                reply.memories += 1
