"""Brings JSON Lines in, a few lines a commit. A bad line is reported, and the rest come in."""

import hashlib
import json
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import groupby
from typing import Any, NamedTuple

from pydantic import BaseModel

from hmr.errors import BadInput, Immutable, NotFound, NotJson, TooLarge
from hmr.facts.ledger import Ledger
from hmr.inputs import MAX_BATCH, Import, Ingest
from hmr.masking import Masker
from hmr.pace import in_background
from hmr.parsing import json_object
from hmr.records import Imported, LineError
from hmr.store import imports, states
from hmr.times import DAY, FOREVER, moment_or
from hmr.transfer import lines, restoring
from hmr.transfer.decoding import MAX_LINE, text_lines
from hmr.understanding.backlog import Backlog
from hmr.workspace import Workspace
from hmr.writing import drafts, saving
from hmr.writing.drafts import Draft

# A commit holds the store's lock, so it is kept short.
LOT_LINES = 16
LOT_CHARS = 20_000
MOST_ERRORS = 1000
MOST_WARNINGS = 20
_ADDED = ("memories", "states", "history")
_OF_THE_LINE = (BadInput, NotJson, TooLarge, NotFound, Immutable)
_CLOCKED = ("recorded_at", "known_from", "known_to")
_FREE_TEXT = (
    *("content", "title", "summary", "tags", "metadata", "namespace", "project", "source", "speaker", "session"),
    *("subject", "key", "value", "quote", "reason", "goal", "plan", "context"),
)


class Entry(NamedTuple):
    """A line, ready to write."""

    number: int
    counts_as: str
    write: Callable[[Ledger, int], bool]
    """Takes the import's key, and returns whether anything was added."""
    draft: Draft | None = None
    known_from: int | None = None


class Importer:
    """Serves one request."""

    def __init__(self, workspace: Workspace, backlog: Backlog, request: Import) -> None:
        self._workspace, self._backlog, self._request = workspace, backlog, request
        self._label = Masker().mask(request.label)
        self._counts: Counter[str] = Counter()
        self._errors: list[LineError] = []
        self._warnings = dict.fromkeys(request.notices())
        self._seen_in_dry_run: set[bytes] = set()
        self._awaits_end = False
        self._to_read: list[int] = []
        with workspace.read():
            self._run = imports.unfinished(workspace.db, self._label)

    @in_background()
    def run(self, chunks: Iterable[bytes]) -> Imported:
        for lot in self._lots(chunks):
            if self._request.dry_run:
                self._counts.update(entry.counts_as for entry in lot)
                continue
            for _, alike in groupby(lot, key=lambda entry: entry.known_from is None):
                self._write(list(alike))
        return self._finish()

    def _lots(self, chunks: Iterable[bytes]) -> Iterator[list[Entry]]:
        lot: list[Entry] = []
        size = 0
        for number, text in enumerate(text_lines(chunks), 1):
            self._workspace.db.pace.give_way()
            if (line := self._parsed(number, text)) is None:
                continue
            if isinstance(line, lines.Header | lines.End):
                self._frame(line)
            elif entry := self._prepared(number, line):
                lot.append(entry)
                size += len(text or "")
            if len(lot) >= LOT_LINES or size >= LOT_CHARS:
                yield lot
                lot, size = [], 0
        yield lot

    def _parsed(self, number: int, text: str | None) -> BaseModel | None:
        try:
            if text is None:
                raise TooLarge(f"The line is over the limit of {MAX_LINE:,} characters.")
            if not text:
                return None
            fields = json_object(text, "line")
            if "record" in fields:  # A plain memory is masked as any save is.
                fields |= self._masked({name: fields[name] for name in _FREE_TEXT if name in fields})
            return lines.read_line(fields)
        except _OF_THE_LINE as error:
            self._fail(number, error)
        return None

    def _masked(self, texts: dict[str, Any]) -> dict[str, Any]:
        masker = Masker()
        if all(isinstance(texts.get(name), str) for name in ("key", "value")):
            masker.learn(texts["value"], texts["key"])
        safe = dict(zip(texts, masker.mask(list(texts.values())), strict=True))
        self._warn(masker.warnings)
        return safe

    def _frame(self, line: lines.Header | lines.End) -> None:
        self._awaits_end = isinstance(line, lines.Header)
        if isinstance(line, lines.Header) and (line.format != lines.FORMAT or line.version > lines.VERSION):
            raise BadInput(f"This export is not version {lines.VERSION} of HMR's format. Upgrade HMR to import it.")

    def _prepared(self, number: int, line: Any) -> Entry | None:
        """None for a line that is bad, or is here already. Finding that out now saves embedding it."""
        try:
            self._check_clock(line)
            entry = self._entry(number, line)
        except _OF_THE_LINE as error:
            self._fail(number, error)
            return None
        self._counts["skipped"] += entry is None
        return entry

    def _entry(self, number: int, line: Any) -> Entry | None:
        db = self._workspace.db
        if isinstance(line, lines.Note):
            draft, request = drafts.draft_of(line, self._workspace.clock.now())
            draft.row = draft.row._replace(archived=line.archived)
            self._warn(draft.warnings)
            digest = _digest(draft.row.digest.hex(), request, {"occurred_at", "valid_from", "valid_to", "facts"})
            with db.reading():
                known = self._has(digest) or saving.is_repeat(self._workspace, draft, request)
            return None if known else Entry(number, "memories", partial(self._note, draft, request, digest), draft)
        if isinstance(line, lines.StateLine):
            digest = _digest("state", line, set(lines.StateLine.model_fields))
            with db.reading():
                known = self._has(digest) or states.exists(db, line.runtime_id)
            return None if known else Entry(number, "states", partial(_state, line, digest))
        if isinstance(line, lines.Version):
            with db.reading():
                if not restoring.is_news(db, line):
                    return None
            draft, kind = Draft(line.row(), []), "memories" if line.version <= 1 else "history"
            write = partial(restoring.version, self._workspace, line, draft)
            return Entry(number, kind, write, draft, line.known_from)
        return Entry(number, "history", partial(restoring.history, line))

    def _has(self, digest: bytes) -> bool:
        seen = digest in self._seen_in_dry_run
        if self._request.dry_run:
            self._seen_in_dry_run.add(digest)
        return seen or imports.has(self._workspace.db, digest)

    def _check_clock(self, line: Any) -> None:
        """Whatever this store learns next must come after what it takes over."""
        clock = self._workspace.clock
        moments = [getattr(line, name, 0) for name in _CLOCKED] if isinstance(line, lines.Line) else []
        moments += [moment_or(line.saved_at, 0)] if isinstance(line, lines.StateLine) else []
        latest = max((moment for moment in moments if moment < FOREVER), default=0)
        if latest > clock.now() + DAY:
            raise BadInput("It was recorded in the future. Check this machine's clock.")
        if not self._request.dry_run:
            clock.reach(latest)

    def _write(self, entries: list[Entry]) -> None:
        workspace, db = self._workspace, self._workspace.db
        with db.reading():
            small = not imports.holds_over(db, self._run, MAX_BATCH)
        if small:  # Past that, keywords find a memory at once, and its vectors and facts follow.
            drafts.embed(workspace.embedding, [entry.draft for entry in entries if entry.draft], hurry=False)
        db.pace.give_way()
        with workspace.write() as ledger:
            if not (self._run and imports.id_of(db, self._run)):  # Or it has been taken back meanwhile.
                self._run = imports.begin(db, self._label, ledger.now)
            for entry in entries:
                try:
                    with db.writing():
                        self._counts[entry.counts_as if entry.write(ledger, self._run) else "skipped"] += 1
                except _OF_THE_LINE as error:
                    self._fail(entry.number, error)
            if not self._counts.keys() & _ADDED and not imports.holds_over(db, self._run, 0):
                imports.remove(db, self._run)
            # Dating the change truly spares every later question about the past from working them out again.
            ledger.now = max(entry.known_from or ledger.now for entry in entries)
        keys, self._to_read = self._to_read, []
        while small and keys:
            db.pace.give_way()
            keys = keys[len(self._backlog.read(keys, briefly=True)) :]
        self._backlog.wake()

    def _note(self, draft: Draft, request: Ingest, digest: bytes, ledger: Ledger, run: int) -> bool:
        if imports.has(ledger.db, digest):
            return False
        outcome = saving.save_one(self._workspace, ledger, draft, request, again=False)
        if outcome.created:
            imports.note(ledger.db, run, "memory", outcome.key, digest)
            if not draft.row.archived:
                self._backlog.add(outcome.key, has_facts=bool(request.facts))
                self._to_read.append(outcome.key)
        return outcome.created

    def _finish(self) -> Imported:
        db, request = self._workspace.db, self._request
        if self._awaits_end and not request.more:
            self._warn(["The export has no end line, so it was cut short. What it holds came in."])
        with db.writing():
            if self._run and not (request.more or request.dry_run):
                imports.finish(db, self._run)
            import_id = None if request.dry_run else imports.id_of(db, self._run)
        return Imported(
            import_id=import_id,
            dry_run=request.dry_run,
            imported={name: self._counts[name] for name in _ADDED},
            skipped=self._counts["skipped"],
            failed=self._counts["failed"],
            errors=sorted(self._errors, key=lambda error: error.line),
            warnings=list(self._warnings),
        )

    def _fail(self, number: int, error: Exception) -> None:
        self._counts["failed"] += 1
        if len(self._errors) < MOST_ERRORS:
            self._errors.append(LineError(line=number, detail=str(error)))

    def _warn(self, warnings: list[str]) -> None:
        if len(self._warnings) < MOST_WARNINGS:
            self._warnings |= dict.fromkeys(warnings)


def _state(line: lines.StateLine, digest: bytes, ledger: Ledger, run: int) -> bool:
    if imports.has(ledger.db, digest) or states.exists(ledger.db, line.runtime_id):
        return False
    ledger.tick()
    key = states.add(ledger.db, line, moment_or(line.saved_at, ledger.now), line.runtime_id)
    imports.note(ledger.db, run, "state", key, digest)
    return True


def _digest(words: str, request: BaseModel, names: set[str]) -> bytes:
    """Of what the line itself says, so it stays equal after the memory has been edited or superseded."""
    said = request.model_dump(mode="json", include=names, exclude_defaults=True)
    return hashlib.sha256(json.dumps([words, said], sort_keys=True).encode()).digest()[:16]
