"""Chooses the files to read at a path, and turns their records into lines for `/import`."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple, Self

from hmr.errors import BadInput
from hmr.importers import legacy_store, sources
from hmr.importers.choosing import choose
from hmr.importers.decoding import MAX_LINE
from hmr.importers.formats import LEGACY_STORE, NOTES, OWN_EXPORT, Format, Unrecognised, detect
from hmr.importers.items import BadFile, Fields, LeftOut, Notice, Options, Problem, Record
from hmr.importers.sources import TOO_LONG, Source

_LONE_SURROGATE = re.compile("[\ud800-\udfff]")


class Line(NamedTuple):
    place: str
    fields: Fields
    encoded: bytes
    folder: str | None = None
    is_piece: bool = False


Read = Line | Problem | Notice | LeftOut


class Reader:
    """Enter it, then iterate once. Entering raises an HMRError if the whole path is refused."""

    def __init__(self, path: Path, options: Options | None = None) -> None:
        self._path, self._options = path, options or Options()
        self._cleanup = ExitStack()
        self._files: list[tuple[Source, Format | None]] = []
        self._current: Source | None = None
        self._finished = 0
        self.formats: Counter[str] = Counter()
        self.files_left_out = 0
        self.not_chosen: list[LeftOut] = []
        """The files that are not opened, by reason."""
        self.size = 0

    def __enter__(self) -> Self:
        with ExitStack() as cleanup:
            try:
                self._files = self._find(cleanup)
            except OSError as error:
                raise BadInput(f"{self._path} cannot be read: {error.strerror}.") from None
            self._cleanup = cleanup.pop_all()
        self.size = sum(source.size for source, _ in self._files)
        return self

    def __exit__(self, *_: object) -> None:
        self._cleanup.close()

    @property
    def done(self) -> int:
        """How many of `size` bytes have been read."""
        return self._finished + (self._current.position if self._current else 0)

    def __iter__(self) -> Iterator[Read]:
        for _, items in self.files():
            yield from items

    def files(self) -> Iterator[tuple[Source, Iterator[Read]]]:
        """A file is read only if its items are taken, and they have to be taken before the next file's."""
        for source, format in self._files:
            self._current, items = source, self._read(source, format)
            yield source, (_placed(source, item) for item in items)
            self._current, source.stream = None, None
            self._finished += source.size

    def _find(self, cleanup: ExitStack) -> list[tuple[Source, Format | None]]:
        packed = sources.is_zip(self._path)
        if not packed and not self._path.is_dir():
            return [self._alone(sources.single_file(self._path))]
        found = list(sources.in_zip(self._path, cleanup) if packed else sources.in_folder(self._path))
        stored, others, self.not_chosen = choose(found)
        if packed:
            sources.check_zip_limits(self._path, stored + others)
        if not stored and not others:
            has_a_zip = any(source.suffix == ".zip" for source in found)
            advice = " Import the zip that is inside it." if has_a_zip else ""
            raise BadInput(f"{self._path} holds no Markdown, text, CSV or JSON files.{advice}")
        self.files_left_out = sum(each.times for each in self.not_chosen)
        for source in others:
            source.encoding = self._options.encoding or source.encoding
        stored.sort(key=lambda source: (legacy_store.saved_at(source), source.path))
        return [*((source, LEGACY_STORE) for source in stored), *((source, None) for source in others)]

    def _alone(self, source: Source) -> tuple[Source, Format]:
        source.encoding = self._options.encoding
        try:
            return source, detect(source, self._options)
        except BadFile as error:
            raise BadInput(f"{_place(source, error.problem.place)}: {error}") from None

    def _read(self, source: Source, format: Format | None) -> Iterator[Read]:
        try:
            format = format or detect(source, self._options)
            self.formats[format.name] += 1
            if not self._options.encoding and not (source.encoding or "utf").startswith("utf"):
                yield Notice("", f"is not UTF-8, and was read as {source.encoding}. If that is wrong, use --encoding.")
            chosen = {"project": self._options.project} if self._options.project or self._options.everywhere else {}
            if chosen and format is OWN_EXPORT:
                yield Notice("", "is an HMR export, which keeps its own projects. --project was not applied.")
                chosen = {}
            for item in format.read(source, self._options):
                yield from _encoded(item, chosen, is_piece=format is NOTES) if isinstance(item, Record) else [item]
        except Unrecognised as error:
            self.files_left_out += 1
            yield LeftOut("files in no known format" if source.size else "empty files")
            if source.size:
                yield Notice("", f"was left out. It {error}")
        except BadFile as error:
            yield error.problem


def _placed(source: Source, item: Read) -> Read:
    return item if isinstance(item, LeftOut) else item._replace(place=_place(source, item.place))


def _place(source: Source, inside: str) -> str:
    return f"{source.path}, {inside}" if inside else str(source.path)


def _encoded(record: Record, chosen: Fields, *, is_piece: bool) -> Iterator[Read]:
    fields = record.fields | chosen
    try:
        text = json.dumps(fields, ensure_ascii=False, allow_nan=False, separators=(",", ":"))
    except ValueError:
        yield Problem(record.place, "holds a number that is not finite.")
        return
    text = _LONE_SURROGATE.sub("\ufffd", text)
    if len(encoded := f"{text}\n".encode()) > MAX_LINE:
        yield Problem(record.place, TOO_LONG)
        return
    if "\ufffd" in text:
        yield Notice(record.place, "has a damaged character, which is kept as \ufffd.")
    yield Line(record.place, fields, encoded, record.folder, is_piece)
