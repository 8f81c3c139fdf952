"""Makes the store follow files of notes: it adds what is new, replaces what was edited and ends what was deleted.

A file's stamp is written last, so a sync that was interrupted is finished by the next.
"""

from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import PurePath
from typing import Any, Literal

from hmr.errors import BadInput, NotFound
from hmr.facts.ledger import Ledger
from hmr.inputs import FilePieces, Sync
from hmr.jobs import Runner
from hmr.operations import save
from hmr.operations.edit import Change, revise
from hmr.operations.imports import LOT_LINES, Entry, Importer, Lot, line_digest
from hmr.operations.piece_matching import Old, former_path, match, old_piece
from hmr.operations.pipeline import Draft, Pipeline, glimpse
from hmr.records import PieceChange, Synced
from hmr.store import claims, export_lines, imports, memories, queues, synced
from hmr.store.database import Database
from hmr.store.memories import MemoryRow
from hmr.store.reasons import CALLER
from hmr.text.names import fold
from hmr.times import FOREVER, to_datetime
from hmr.transaction import Reader

SAMPLES = 5
# What a file says of a piece, besides its words.
_FILED = ("title", "session", "tags", "metadata", "type", "project")
_USERS_OWN = ("pinned", "tier", "immutable")


class Syncer(Importer):
    """Serves one request. Only one may run at a time."""

    def __init__(self, reader: Reader, pipeline: Pipeline, request: Sync) -> None:
        super().__init__(reader, pipeline, request)
        self._files, self._missing = request.files, set(request.missing)
        self._changes: Counter[str] = Counter()
        self._samples: list[PieceChange] = []
        self._renamed: dict[str, str] = {}
        self._lot: Lot = []

    def sync(self) -> Synced:
        first, stamps = 1, {}
        for file in self._files:
            self._pipeline.give_way()
            failed = self._counts["failed"]
            self._sync(file, dict(self._drafts(file, first)))
            first += len(file.pieces)
            stamps[file.path] = file.stamp if file.whole and failed == self._counts["failed"] else None
        failed = self._counts["failed"]
        self._flush()
        with self._reader.view() as timeline:
            stamps = {path: stamp for path, stamp in stamps.items() if stamp != synced.stamp_of(timeline.db, path)}
        if stamps and not self._request.dry_run and failed == self._counts["failed"]:
            with self._pipeline.writer.transaction() as ledger:
                for path, stamp in stamps.items():
                    synced.set_stamp(ledger.db, path, stamp)
        return Synced(**dict(self._finish()), changes=self._changes, samples=self._samples, renamed=self._renamed)

    def _drafts(self, file: FilePieces, first: int) -> Iterator[tuple[int, Draft]]:
        seen = set()
        for number, fields in enumerate(file.pieces, first):
            with self._on_line(number):
                line = self._entries.parse(fields)
                if line and not isinstance(line, export_lines.Note):
                    raise BadInput("A piece is a plain memory.")
                if not isinstance(line, export_lines.Note) or (draft := self._entries.draft(line)).row.digest in seen:
                    self._counts["skipped"] += 1
                    continue
                seen.add(draft.row.digest)
                yield number, draft
        while self._entries.warnings:
            self._warn(self._entries.warnings.pop(0))

    def _sync(self, file: FilePieces, drafts: dict[int, Draft]) -> None:
        path = was = file.path
        with self._reader.snapshot() as timeline:
            db = timeline.db
            if not (keys := synced.pieces_of(db, path)) and self._missing and drafts:
                was = former_path(db, [draft.row for draft in drafts.values()], self._missing) or path
                keys = synced.pieces_of(db, was)
            olds = [old_piece(db, timeline.row(key)) for key in keys]
            shared = {key for key in keys if sum(synced.holders(db, key)) > 1}
        if was != path:
            self._missing.remove(was)
            self._renamed[path] = was
        for draft in drafts.values() if olds else ():
            _keep_in_place(
                draft, olds[0].filed, None if was != path else path, inherits=self._request.projects_inferred
            )
        same, edited, gone = match(olds, {number: draft.row for number, draft in drafts.items()})
        for number, draft in drafts.items():
            old = same.get(number) or edited.get(number)
            columns = _differences(old, draft) if old and number in same else {}
            with self._on_line(number):
                if old and number in same and not (columns and old.row.key in shared):
                    self._follow(was, path, old, columns)
                elif old and _can_replace(old, draft.row) and old.row.key not in shared:
                    self._add(number, path, draft, (was, old.row))
                else:
                    gone += [old] if old else []
                    self._add(number, path, draft, None)
        whole = file.whole and not any(error.line in drafts for error in self._errors)
        for old in gone if whole else ():
            self._end(was, old, shared=old.row.key in shared)

    def _follow(self, was: str, path: str, old: Old, columns: dict[str, Any]) -> None:
        """The same words: under another heading, in another file, or just as they were."""

        def move(ledger: Ledger) -> None:
            if was != path:
                synced.end_piece(ledger.db, was, old.row.key, self._run or 0)
                synced.add_piece(ledger.db, path, old.row.key, old.filed.content)

        if columns and not old.row.immutable:
            self._note("changed", path, old.row._replace(**columns))
            self._revise(old.row, columns, "changed", move)
            return
        self._counts["skipped"] += 1
        if was != path and not self._request.dry_run:
            with self._pipeline.writer.transaction() as ledger:
                move(ledger)

    def _add(self, number: int, path: str, draft: Draft, replaced: tuple[str, MemoryRow] | None) -> None:
        with self._reader.view() as timeline:
            twin = None if replaced else _twin(timeline.db, draft)
        if not twin:
            self._note("changed" if replaced else "added", path, draft.row)
        entry = Entry("memories", partial(self._write_piece, path, draft, replaced), None if twin else draft)
        if self._request.dry_run:
            self._counts["skipped" if twin else "memories"] += 1
            return
        self._lot.append((number, entry))
        if len(self._lot) >= LOT_LINES:
            self._flush()

    def _write_piece(
        self, path: str, draft: Draft, replaced: tuple[str, MemoryRow] | None, ledger: Ledger, run: int
    ) -> bool:
        db = ledger.db
        if not replaced and (twin := _twin(db, draft)):
            synced.add_piece(db, path, twin.key, draft.row.content)
            return False
        if replaced and memories.exists(db, replaced[1].key):
            _succeed(ledger, draft, memories.get(db, replaced[1].key))
            synced.end_piece(db, replaced[0], replaced[1].key, run)
            imports.count_change(db, run, "changed")
        draft.always_new = True
        outcome = save.save_draft(self._pipeline, ledger, draft)
        imports.note(db, run, "memory", outcome.key, line_digest(draft))
        synced.add_piece(db, path, outcome.key, draft.row.content)
        self._entries.saved.append((outcome, draft))
        return True

    def _end(self, path: str, old: Old, *, shared: bool) -> None:
        """What the user has pinned or reworded is theirs, and stays."""

        def release(ledger: Ledger) -> None:
            synced.end_piece(ledger.db, path, old.row.key, self._run or 0)

        row, now = old.row, self._reader.clock.now()
        kept = row.pinned or row.guarded or "content" in old.own
        if not shared:
            self._note("kept" if kept else "ended", path, row)
        if not (kept or shared or row.valid_to <= now):
            with self._reader.view() as timeline:
                start = max([row.valid_from, *(claim.valid_from for claim in claims.of_memory(timeline.db, row.key))])
            self._revise(row, {"valid_to": now} if start < now else {"archived": True}, "ended", release)
        elif not self._request.dry_run:
            with self._pipeline.writer.transaction() as ledger:
                release(ledger)

    def _revise(
        self,
        row: MemoryRow,
        columns: dict[str, Any],
        change: Literal["changed", "ended"],
        also: Callable[[Ledger], None],
    ) -> None:
        def then(ledger: Ledger, new: MemoryRow) -> None:
            synced.note_edit(ledger.db, new, run := self._run_in(ledger))
            imports.count_change(ledger.db, run, change)
            also(ledger)

        if not self._request.dry_run:
            self._pipeline.give_way()
            try:
                revise(self._reader, self._pipeline, row.id, Change(columns), then)
            except NotFound:
                self._warn("A memory was erased while its file was being read.")

    def _note(self, change: Literal["added", "changed", "ended", "kept"], path: str, row: MemoryRow) -> None:
        self._changes[change] += 1
        if self._changes[change] <= SAMPLES:
            self._samples.append(PieceChange(change=change, path=row.source or path, content=glimpse(row).content))

    def _flush(self) -> None:
        if lot := self._lot:
            self._lot = []
            self._write(lot)


def _keep_in_place(draft: Draft, filed: MemoryRow, same_path: str | None, *, inherits: bool) -> None:
    """A file's source depends on which folder was imported, and its project on the options. Neither is news."""
    if inherits and not draft.row.project:
        draft.row = draft.row._replace(project=filed.project)
    if same_path and PurePath(same_path).as_posix().endswith(f"/{filed.source}"):
        draft.row = draft.row._replace(source=filed.source)


def _differences(old: Old, draft: Draft) -> dict[str, Any]:
    names = [*_FILED, "source", *["occurred_at"] * bool(draft.request and draft.request.occurred_at)]
    new = {name: getattr(draft.row, name) for name in names if name not in old.own}
    return {name: value for name, value in new.items() if value != getattr(old.row, name)}


def _can_replace(old: Old, new: MemoryRow) -> bool:
    in_reach = "project" in old.own or fold(old.row.project) == fold(new.project)
    return in_reach and not (old.row.immutable or "content" in old.own)


def _succeed(ledger: Ledger, draft: Draft, old: MemoryRow) -> None:
    """It takes over the user's pin and labels, and holds from now, whatever date its file bears."""
    own = old_piece(ledger.db, old).own.intersection([*_FILED, *_USERS_OWN]) - {"title", "session"}
    start = max(ledger.now, old.valid_from + 1, draft.row.valid_from)
    draft.row = draft.row._replace(**{name: getattr(old, name) for name in own}, valid_from=start)
    if draft.request:
        over = ledger.timeline().standing(old).successor or old.valid_to < FOREVER
        changes = {"valid_from": to_datetime(start), "supersedes": None if over else old.id, "confirm": True}
        draft.request = draft.request.model_copy(update=changes)


def _twin(db: Database, draft: Draft) -> MemoryRow | None:
    """The same piece from a copy of the file, or from an export. One that its files have dropped is history."""
    for other in memories.with_same_words(db, draft.row, ["source"]):
        replaced = any((link.old, link.reason) == (other.key, CALLER) for link in claims.links_of(db, other.key))
        if any(synced.holders(db, other.key)) or not (replaced or other.archived or other.valid_to < FOREVER):
            return other
    return None


def take_back_edits(reader: Reader, pipeline: Pipeline, run: int) -> int:
    """Puts back what an import changed or ended, unless it has been changed again. Returns how many memories."""
    with reader.snapshot() as timeline:
        edits, restored = synced.edits_by(timeline.db, run), set()
    with pipeline.writer.transaction() as ledger:
        synced.take_back(ledger.db, run)
    for key, at in edits:
        with reader.snapshot() as timeline:
            if not memories.exists(timeline.db, key):
                continue
            row = timeline.row(key)
            made = next(columns for when, _, columns in synced.edits_of(timeline.db, row) if when == at)
        before = {name: was for name, (was, now) in made.items() if getattr(row, name) == now}
        if before and not row.immutable:
            revise(reader, pipeline, row.id, Change(before), lambda ledger, new: synced.note_edit(ledger.db, new, None))
            restored.add(key)
    return len(restored)


def read_old_pieces(reader: Reader, pipeline: Pipeline, jobs: Runner) -> float | None:
    """The background job that gives the pieces of an earlier release their context."""

    def read(keys: list[int]) -> None:
        with reader.view() as timeline:
            ids = [memories.id_of(timeline.db, key) for key in queues.among(timeline.db, "pieces", keys)]
        for memory_id in ids:
            revise(reader, pipeline, memory_id, Change({}, afresh=True), done)

    def done(ledger: Ledger, row: MemoryRow) -> None:
        queues.remove(ledger.db, "pieces", row.key)
        if row.known_from == ledger.now:
            synced.note_edit(ledger.db, row, None)

    set_aside = jobs.set_aside("pieces")
    with reader.view() as timeline:
        if not (keys := queues.first(timeline.db, "pieces", 1, set_aside)):
            return jobs.rest("pieces", set_aside)
    jobs.attempt("pieces", {keys[0]: keys[0]}, read)
    return 0
