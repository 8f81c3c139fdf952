"""Brings JSON Lines in, a few lines a commit. A bad line is reported, and the rest come in."""

import hashlib
import json
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import groupby
from operator import attrgetter
from typing import Any, NamedTuple, cast

from pydantic import BaseModel

from hmr.errors import BadInput, Immutable, NotFound, NotJson, TooLarge
from hmr.facts.ledger import Ledger
from hmr.importers.decoding import MAX_LINE, text_lines
from hmr.inputs import MAX_BATCH, Import, Ingest
from hmr.operations import import_history, save
from hmr.operations.pipeline import Draft, Pipeline, draft_of, split
from hmr.parsing import json_object
from hmr.records import Imported, LineError
from hmr.store import export_lines, imports
from hmr.store.database import Database
from hmr.text.masking import Masker
from hmr.text.private import without_private_parts
from hmr.times import DAY, FOREVER, moment_or
from hmr.transaction import Reader

# Other writes wait for a commit, so it is kept short.
LOT_LINES = 16
LOT_CHARS = 20_000
MOST_ERRORS = 1000
MOST_WARNINGS = 20
_ADDED = ("memories", "states", "history")
_CLOCKED = ("recorded_at", "known_from", "known_to")
# A fact's quote is left out: it has to match its memory, which is masked.
_FREE_TEXT = (
    *("content", "title", "summary", "tags", "metadata", "namespace", "project", "source", "speaker", "session"),
    *("subject", "key", "value", "goal", "plan", "context"),
)


class Entry(NamedTuple):
    counts_as: str
    write: Callable[[Ledger, int], bool]
    """Takes the import's key, and returns whether anything was added."""
    draft: Draft | None = None
    known_from: int | None = None


Lot = list[tuple[int, Entry]]


class Importer:
    """Serves one request."""

    def __init__(self, reader: Reader, pipeline: Pipeline, request: Import) -> None:
        self._reader, self._pipeline, self._request = reader, pipeline, request
        self._entries = Entries(reader, pipeline, request)
        self._label = Masker().mask(request.label)
        self._counts: Counter[str] = Counter()
        self._errors: list[LineError] = []
        self._warnings = dict.fromkeys(request.notices())
        self._awaits_end = self._pieces_are_old = False
        with reader.view() as timeline:
            self._run = imports.unfinished(timeline.db, self._label)

    def run(self, chunks: Iterable[bytes]) -> Imported:
        for lot in self._lots(chunks):
            if self._request.dry_run:
                self._counts.update(entry.counts_as for _, entry in lot)
                continue
            for _, alike in groupby(lot, key=lambda each: each[1].known_from is None):
                self._write(list(alike))
        return self._finish()

    def _lots(self, chunks: Iterable[bytes]) -> Iterator[Lot]:
        lot: Lot = []
        size = 0
        for number, text in enumerate(text_lines(chunks), 1):
            self._pipeline.give_way()
            if text != "" and (entry := self._entry(number, text)):
                lot.append((number, entry))
                size += len(text or "")
            while self._entries.warnings:
                self._warn(self._entries.warnings.pop(0))
            if len(lot) >= LOT_LINES or size >= LOT_CHARS:
                yield lot
                lot, size = [], 0
        yield lot

    def _entry(self, number: int, text: str | None) -> Entry | None:
        line = entry = None
        with self._on_line(number):
            if text is None:
                raise TooLarge(f"The line is over the limit of {MAX_LINE:,} characters.")
            if isinstance(
                line := self._entries.parse(json_object(text, "line")), export_lines.Header | export_lines.End
            ):
                self._awaits_end = isinstance(line, export_lines.Header)
                self._pieces_are_old |= isinstance(line, export_lines.Header) and line.written_by == "3.0.0"
            elif not line or not (entry := self._entries.prepare(line)):
                self._counts["skipped"] += 1
        if isinstance(line, export_lines.Header) and (
            line.format != export_lines.FORMAT or line.version > export_lines.VERSION
        ):
            raise BadInput(
                f"This export is not version {export_lines.VERSION} of HMR's format. Upgrade HMR to import it."
            )
        return entry

    def _write(self, lot: Lot) -> None:
        pipeline, drafts = self._pipeline, [entry.draft for _, entry in lot if entry.draft]
        with self._reader.view() as timeline:
            small = not imports.holds_over(timeline.db, self._run, MAX_BATCH)
        if small:  # Past that, keywords find a memory at once, and its vectors and facts follow.
            for draft in filter(attrgetter("request"), drafts):
                pipeline.extract(draft)
            pipeline.embed(drafts, hurry=False)
        pipeline.give_way()
        with pipeline.writer.transaction() as ledger:
            run = self._run_in(ledger)
            for number, entry in lot:
                with self._on_line(number), ledger.savepoint():
                    self._counts[entry.counts_as if entry.write(ledger, run) else "skipped"] += 1
            imports.remove_if_empty(ledger.db, run)
            # Dating the change truly spares every later question about the past from working them out again.
            ledger.now = max(entry.known_from or ledger.now for _, entry in lot)
        save.read_now(pipeline, self._entries.saved)
        self._entries.saved.clear()

    def _run_in(self, ledger: Ledger) -> int:
        if not (self._run and imports.id_of(ledger.db, self._run)):  # Or it has been taken back meanwhile.
            self._run = imports.unfinished(ledger.db, self._label) or imports.begin(ledger.db, self._label, ledger.now)
        return self._run

    def _finish(self) -> Imported:
        request = self._request
        if self._awaits_end and not request.more:
            self._warn("The export has no end line, so it was cut short. What it holds came in.")
        import_id = None
        if self._run and not request.dry_run:
            with self._pipeline.writer.transaction() as ledger:
                import_id = imports.id_of(ledger.db, self._run)
                if self._pieces_are_old and import_id:  # The header is only in the first of a large export's requests.
                    ledger.db.set_meta("old_export", import_id)
                if not request.more:
                    imports.finish(ledger.db, self._run)
                    # Only now, or the facts that were drawn without a heading would come in after their correction.
                    is_old = ledger.db.meta("old_export") == import_id
                    for key in imports.pieces(ledger.db, self._run) if is_old else ():
                        ledger.enqueue("pieces", key)
        return Imported(
            import_id=import_id,
            dry_run=request.dry_run,
            imported={name: self._counts[name] for name in _ADDED},
            skipped=self._counts["skipped"],
            failed=self._counts["failed"],
            errors=sorted(self._errors, key=lambda error: error.line),
            warnings=list(self._warnings),
        )

    @contextmanager
    def _on_line(self, number: int) -> Iterator[None]:
        """Reports what is wrong with the line. A fault of the store, such as a full disk, ends the import."""
        try:
            yield
        except (BadInput, NotJson, TooLarge, NotFound, Immutable) as error:
            self._counts["failed"] += 1
            if len(self._errors) < MOST_ERRORS:
                self._errors.append(LineError(line=number, detail=str(error)))

    def _warn(self, warning: str) -> None:
        if len(self._warnings) < MOST_WARNINGS:
            self._warnings[warning] = None


class Entries:
    """Turns each line into what writes it."""

    def __init__(self, reader: Reader, pipeline: Pipeline, request: Import) -> None:
        self._reader, self._pipeline, self._dry_run = reader, pipeline, request.dry_run
        self._projects_inferred = request.projects_inferred
        self._seen_in_dry_run: set[bytes] = set()
        self.warnings: list[str] = []
        self.saved: list[tuple[save.Outcome, Draft]] = []
        """The memories written so far that wait to be read for facts."""

    def parse(self, fields: dict[str, Any]) -> BaseModel | None:
        """None for a memory that is private through and through. An export holds what the user chose to store."""
        exported = fields.get("runtime_id") if fields.get("record") == "state" else fields.get("record")
        if not exported and (kept := without_private_parts(fields)) != fields:
            self.warnings.append("Text inside <private> was left out, to the end of a record that never closes it.")
            if (fields := kept).get("content") == "":
                return None
        if "record" in fields:  # A plain memory is masked as any save is.
            fields |= self._masked(fields, Masker(only_sure=bool(exported)))
        return export_lines.read_line(fields)

    def prepare(self, line: Any) -> Entry | None:
        """None for what is here already. Finding that out now saves embedding it."""
        self._check_clock(line)
        if isinstance(line, export_lines.Note):
            return self._note(line)
        if isinstance(line, export_lines.StateLine):
            digest = _digest("state", line, set(export_lines.StateLine.model_fields))
            with self._reader.view() as timeline:
                known = self._has(timeline.db, digest) or import_history.has_state(timeline.db, line)
            return None if known else Entry("states", partial(import_history.state, line, digest))
        if isinstance(line, export_lines.Version):
            with self._reader.view() as timeline:
                if import_history.has(timeline.db, line):
                    return None
            draft, kind = Draft(row := line.row(), pieces=split(row)), "history" if line.version > 1 else "memories"
            return Entry(kind, partial(import_history.version, self._pipeline, line, draft), draft, line.known_from)
        return Entry("history", partial(import_history.history, line))

    def draft(self, line: export_lines.Note) -> Draft:
        draft = draft_of(line, self._reader.clock.now())
        draft.row, draft.bulk = draft.row._replace(archived=line.archived), True
        self.warnings += draft.warnings
        return draft

    def _note(self, line: export_lines.Note) -> Entry | None:
        draft = self.draft(line)
        request, digest = draft.request or line, line_digest(draft)
        with self._reader.view() as timeline:
            if self._has(timeline.db, digest) or save.original_of(timeline, request, *draft.as_said(timeline)):
                return None
            if self._projects_inferred and imports.has(timeline.db, line_digest(draft, project=None)):
                return None
        return Entry("memories", partial(self._write_note, draft, digest), draft)

    def _write_note(self, draft: Draft, digest: bytes, ledger: Ledger, run: int) -> bool:
        if imports.has(ledger.db, digest):
            return False
        outcome = save.save_draft(self._pipeline, ledger, draft, again=False)
        if outcome.created:
            imports.note(ledger.db, run, "memory", outcome.key, digest)
            self.saved.append((outcome, draft))
        return outcome.created

    def _masked(self, fields: dict[str, Any], masker: Masker) -> dict[str, Any]:
        texts = {name: fields[name] for name in _FREE_TEXT if name in fields}
        if fields.get("origin") == "named" and all(isinstance(texts.get(name), str) for name in ("key", "value")):
            masker.learn(texts["value"], texts["key"])
        safe = masker.fields(texts)
        self.warnings += masker.warnings
        return safe

    def _has(self, db: Database, digest: bytes) -> bool:
        seen = digest in self._seen_in_dry_run
        if self._dry_run:
            self._seen_in_dry_run.add(digest)
        return seen or imports.has(db, digest)

    def _check_clock(self, line: BaseModel) -> None:
        """Whatever this store learns next must come after what it takes over."""
        clock = self._reader.clock
        moments = [getattr(line, name, 0) for name in _CLOCKED] if isinstance(line, export_lines.Line) else []
        moments += [moment_or(getattr(line, name, None), 0) for name in ("saved_at", "finished_at")]
        latest = max((moment for moment in moments if moment < FOREVER), default=0)
        if latest > clock.now() + DAY:
            raise BadInput("It was recorded in the future. Check this machine's clock.")
        if not self._dry_run:
            clock.reach(latest)


def line_digest(draft: Draft, **otherwise: Any) -> bytes:
    words = draft.row._replace(**otherwise).digest.hex()
    return _digest(words, cast(Ingest, draft.request), {"occurred_at", "valid_from", "valid_to", "facts"})


def _digest(words: str, request: BaseModel, names: set[str]) -> bytes:
    """Of what the line itself says, so it stays equal after the memory has been edited or superseded."""
    said = request.model_dump(mode="json", include=names, exclude_defaults=True)
    return hashlib.sha256(json.dumps([words, said], sort_keys=True).encode()).digest()[:16]
