"""One import from start to end, for `hmr import` and for a watched path. Notes are synced, and the rest is added."""

import json
import os
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from itertools import chain
from pathlib import Path
from typing import Protocol

from hmr import __version__, inputs, records
from hmr.errors import BadInput
from hmr.importers import notes
from hmr.importers.items import LeftOut, Notice, Options, Problem
from hmr.importers.placing import Placing
from hmr.importers.reader import Line, Read, Reader
from hmr.importers.report import Report
from hmr.importers.sources import Source, is_zip
from hmr.text.names import path_digest

LOT_RECORDS = 100
LOT_BYTES = 1_000_000
# A note is sent in one request. A larger one comes in as any other file does.
MOST_SYNCED_BYTES = 5_000_000
MOST_MISSING = 10_000
NOTHING_ENDED = "Nothing that came from it was ended."


class Store(Protocol):
    """A `Client` or a `MemoryStore`."""

    def import_lines(self, chunks: Iterable[bytes], request: inputs.Import) -> records.Imported: ...
    def sync_files(self, request: inputs.Sync) -> records.Synced: ...
    def known_files(self) -> records.KnownFiles: ...
    def identify_project(self, request: inputs.Repository) -> records.Identified: ...


class Transfer:
    """With `unattended`, a file that hasn't changed is never read again, so what the user erased of it stays out."""

    def __init__(self, store: Store, path: Path, options: Options, *, dry_run: bool, unattended: bool = False) -> None:
        self._store, self._given, self._path, self._options = store, path, Path(_named(path.resolve())), options
        self._unattended, self.report, self.started = unattended, Report(dry_run=dry_run), False
        self._placing = Placing(
            lambda body: store.identify_project(inputs.Repository(**body, dry_run=dry_run)).model_dump()
        )
        self._lines: list[Line] = []
        self._files: list[tuple[inputs.FilePieces, list[Line]]] = []
        self._count = self._bytes = 0
        self._known: dict[str, records.KnownFile] = {}
        self._missing: list[str] | None = None

    def run(self, show_progress: Callable[[int, int], None] = lambda *_: None) -> Report:
        self._known, report, found = self._store.known_files().files, self.report, set()
        own = {each.path for each in self._known.values() if each.pieces and self._is_inside(each.path)}
        stack = ExitStack()
        try:
            reader = stack.enter_context(Reader(self._given, self._options))
        except BadInput as error:
            raise BadInput(f"{error} {NOTHING_ENDED}" if own else str(error)) from None
        with stack:
            report.left_out.update(dict(reader.not_chosen))
            packed, alone = is_zip(self._given), not self._given.is_dir()
            for source, items in reader.files():
                found.add(path := str(self._path if alone and not packed else self._path / source.path))
                for _ in self._take(path, source, items):
                    show_progress(reader.done, reader.size)
        report.formats, report.files_left_out = report.formats + reader.formats, reader.files_left_out
        self._send(more=True)
        gone = sorted(each for each in own - found - {*report.renamed.values()} if each and not os.path.lexists(each))
        if gone and not (report.formats["notes"] or own & found):
            report.warn(f"{self._path} has no notes any more. {NOTHING_ENDED} `hmr forget` erases them.")
            gone = []
        for path in gone:
            self._queue(inputs.FilePieces(path=path), [])
        self._send(more=False)
        return report

    def _is_inside(self, path: str | None) -> bool:
        return bool(path and f"{path}{os.sep}".startswith(f"{str(self._path).rstrip(os.sep)}{os.sep}"))

    def _take(self, path: str, source: Source, items: Iterator[Read]) -> Iterator[None]:
        """Yields now and then, for the progress bar."""
        project = None if self._is_chosen else self._placing.of_file(Path(path))
        stamp = source.stamp and f"{source.stamp} {zlib.crc32(repr((__version__, self._options, project)).encode())}"
        known = self._known.get(path_digest(path))
        if stamp and known and self._is_unchanged(known, stamp):
            self.report.skipped += known.pieces
            self.report.formats["notes"] += bool(known.pieces)
            return
        failed, lines = self.report.failed, self._lines_of(items, project)
        pieces, size = [], 0
        for line in lines:
            pieces.append(line)
            if not line.is_piece or (size := size + len(line.encoded)) > MOST_SYNCED_BYTES:
                yield from self._add(source, chain(pieces, lines), too_large=line.is_piece)
                pieces, known = [], None
        whole = failed == self.report.failed
        # A file that has stopped being text may be locked or half written. An emptied one has been emptied.
        whole &= bool(pieces or not source.size or source.suffix in notes.SUFFIXES) and not size > MOST_SYNCED_BYTES
        if pieces or (known and known.pieces) or self._unattended:
            fields = [json.loads(line.encoded) for line in pieces]
            is_other = not (pieces or size or (known and known.pieces)) and failed == self.report.failed
            self._queue(inputs.FilePieces(path=path, stamp=stamp, pieces=fields, whole=whole or is_other), pieces)
        yield

    def _is_unchanged(self, known: records.KnownFile, stamp: str) -> bool:
        if self._unattended and not known.intact:
            # Only an edit of the file brings back what was erased, and not a new release or new options.
            return (known.stamp or "").split()[:-1] == stamp.split()[:-1]
        return known.stamp == stamp and bool(self._unattended or (known.intact and known.pieces))

    def _add(self, source: Source, lines: Iterable[Line], *, too_large: bool) -> Iterator[None]:
        if too_large:
            self.report.warn(f"{source.path}: is too large to keep in sync. Importing it again only adds what is new.")
        for line in lines:
            self._lines.append(line)
            if self._send_if_full(1, len(line.encoded)):
                yield

    @property
    def _is_chosen(self) -> bool:
        return bool(self._options.project or self._options.everywhere)

    def _lines_of(self, items: Iterator[Read], project: str | None) -> Iterator[Line]:
        for item in items:
            if isinstance(item, Problem):
                self.report.fail(*item)
            elif isinstance(item, Notice):
                self.report.warn(": ".join(item))
            elif isinstance(item, LeftOut):
                self.report.left_out[item.reason] += item.times
            else:
                yield self._placed(item, project)

    def _placed(self, line: Line, project: str | None) -> Line:
        why = "as asked" if self._is_chosen else "named in the file"
        if "project" not in line.fields and "record" not in line.fields:
            why = "its working folder" if line.folder else "its repository"
            if project := self._placing.of_folder(line.folder) if line.folder else project:
                fields = json.loads(line.encoded) | {"project": project}
                line = line._replace(fields=fields, encoded=f"{json.dumps(fields, ensure_ascii=False)}\n".encode())
            else:
                why = "none was given"
        if len(self.report.projects) < LOT_RECORDS and isinstance(name := line.fields.get("project") or "", str):
            self.report.projects.setdefault(name, why)
        return line

    def _queue(self, file: inputs.FilePieces, lines: list[Line]) -> None:
        size = sum(len(line.encoded) for line in lines)
        if self._bytes + size > LOT_BYTES:
            self._send(more=True)
        self._files.append((file, lines))
        self._send_if_full(len(lines) or 1, size)

    def _send_if_full(self, count: int, size: int) -> bool:
        self._count, self._bytes = self._count + count, self._bytes + size
        if full := self._count >= LOT_RECORDS or self._bytes >= LOT_BYTES:
            self._send(more=True)
        return full

    def _send(self, *, more: bool) -> None:
        """Lines go before stamps, so that a file counts as read only when it is in."""
        given = {"label": str(self._path), "dry_run": self.report.dry_run, "projects_inferred": not self._is_chosen}
        lines, files = self._lines, self._files
        if lines or not (more or files):
            request = inputs.Import(**given, more=more or bool(files))
            self.report.add(self._store.import_lines([b"".join(line.encoded for line in lines)], request), lines)
        if files:
            known = (self._known.get(path_digest(file.path)) for file, each in files if each)
            is_new = not all(each and each.pieces for each in known)
            sync = inputs.Sync(**given, more=more, files=[file for file, _ in files], missing=self._gone(is_new))
            self.report.add(self._store.sync_files(sync), [line for _, each in files for line in each])
        self.started |= bool(lines or files)
        self._lines, self._files, self._count, self._bytes = [], [], 0, 0

    def _gone(self, wanted: bool) -> list[str]:
        """Known files that are not where they were, wherever that is: a whole folder may have moved."""
        if not wanted:
            return []
        if self._missing is None:
            paths = (each.path for each in self._known.values() if each.path and each.pieces)
            self._missing = sorted(filter(_is_gone, paths), key=self._is_inside, reverse=True)
        taken = set(self.report.renamed.values())
        return [path for path in self._missing if path not in taken][:MOST_MISSING]


def _is_gone(path: str) -> bool:
    """A member of a zip that is still there is not."""
    try:
        os.lstat(path)
    except OSError as error:
        return isinstance(error, FileNotFoundError)
    return False


def _named(path: Path) -> str:
    """A name that isn't UTF-8 cannot go in JSON as it is."""
    return os.fsencode(path).decode(errors="replace")
