"""Brings JSON Lines in, a few lines a commit. A bad line is reported, and the rest come in."""

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import groupby

from hmr.errors import BadInput, Immutable, NotFound, NotJson, TooLarge
from hmr.importers.decoding import MAX_LINE, text_lines
from hmr.inputs import MAX_BATCH, Import
from hmr.pace import in_background
from hmr.records import Imported, LineError
from hmr.store import imports
from hmr.text.masking import Masker
from hmr.transfer import lines
from hmr.transfer.entries import Entries, Entry
from hmr.understanding.backlog import Backlog
from hmr.workspace import Workspace
from hmr.writing import drafts

# A commit holds the store's lock, so it is kept short.
LOT_LINES = 16
LOT_CHARS = 20_000
MOST_ERRORS = 1000
MOST_WARNINGS = 20
_ADDED = ("memories", "states", "history")

Lot = list[tuple[int, Entry]]


class Importer:
    """Serves one request."""

    def __init__(self, workspace: Workspace, backlog: Backlog, request: Import) -> None:
        self._workspace, self._backlog, self._request = workspace, backlog, request
        self._entries = Entries(workspace, backlog, dry_run=request.dry_run)
        self._label = Masker().mask(request.label)
        self._counts: Counter[str] = Counter()
        self._errors: list[LineError] = []
        self._warnings = dict.fromkeys(request.notices())
        self._awaits_end = False
        with workspace.read():
            self._run = imports.unfinished(workspace.db, self._label)

    @in_background()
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
            self._workspace.db.pace.give_way()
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
            if isinstance(line := self._entries.parse(text), lines.Header | lines.End):
                self._awaits_end = isinstance(line, lines.Header)
            elif not (entry := self._entries.prepare(line)):
                self._counts["skipped"] += 1
        if isinstance(line, lines.Header) and (line.format != lines.FORMAT or line.version > lines.VERSION):
            raise BadInput(f"This export is not version {lines.VERSION} of HMR's format. Upgrade HMR to import it.")
        return entry

    def _write(self, lot: Lot) -> None:
        workspace, db = self._workspace, self._workspace.db
        with db.reading():
            small = not imports.holds_over(db, self._run, MAX_BATCH)
        if small:  # Past that, keywords find a memory at once, and its vectors and facts follow.
            drafts.embed(workspace.embedding, [entry.draft for _, entry in lot if entry.draft], hurry=False)
        db.pace.give_way()
        with workspace.write() as ledger:
            if not (self._run and imports.id_of(db, self._run)):  # Or it has been taken back meanwhile.
                self._run = imports.unfinished(db, self._label) or imports.begin(db, self._label, ledger.now)
            for number, entry in lot:
                with self._on_line(number), db.writing():
                    self._counts[entry.counts_as if entry.write(ledger, self._run) else "skipped"] += 1
            if not imports.holds_over(db, self._run, 0):
                imports.remove(db, self._run)
            # Dating the change truly spares every later question about the past from working them out again.
            ledger.now = max(entry.known_from or ledger.now for _, entry in lot)
        keys, self._entries.queued = self._entries.queued, []
        while small and keys:
            db.pace.give_way()
            keys = keys[len(self._backlog.read(keys, briefly=True)) :]
        self._backlog.wake()

    def _finish(self) -> Imported:
        db, request = self._workspace.db, self._request
        if self._awaits_end and not request.more:
            self._warn("The export has no end line, so it was cut short. What it holds came in.")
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
