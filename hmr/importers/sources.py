"""Opens the files at a path as text: one file, those in a folder, or the members of a zip, without unpacking it."""

import codecs
import io
import os
import time
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, TextIO

from hmr.errors import BadInput, TooLarge
from hmr.importers.decoding import MAX_LINE
from hmr.importers.items import BadFile
from hmr.text.encoding import guess_encoding

CHUNK = 1 << 16
TOO_LONG = f"is longer than the limit of {MAX_LINE >> 20} MiB."
MAX_UNPACKED = 8 << 30
MAX_RATIO = 250
CLOCK_TICK_NS = 20_000_000
DATABASE_LOG = "-wal"
MAX_MEMBERS = 50_000
# Below this size, any compression ratio is harmless.
RATIO_APPLIES_FROM = 4 << 20

_ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, UnicodeDecodeError, OverflowError)
_DATABASE_SUFFIXES = (".db", ".sqlite")
_SKIPPED_FOLDERS = {"__MACOSX", "node_modules", "__pycache__"}


@dataclass(eq=False)
class Source:
    """One file. It can be opened many times, because some formats are read in two passes."""

    path: PurePosixPath
    size: int
    opener: Callable[[], IO[bytes]]
    packed_size: int | None = None
    encoding: str | None = None
    stream: IO[bytes] | None = None
    stamp: str | None = None
    """It differs after any change."""
    file: Path | None = None
    """Where it is on disk. A zip's member has no such place."""

    @property
    def suffix(self) -> str:
        return self.path.suffix.lower()

    @property
    def position(self) -> int:
        return self.stream.tell() if self.stream and not self.stream.closed else 0

    @contextmanager
    def text(self, *, keep_line_ends: bool = False) -> Iterator[TextIO]:
        with _as_bad_file():
            if not self.encoding:
                with self.opener() as stream:
                    self.encoding = guess_encoding(stream)
            codec = "utf-8-sig" if codecs.lookup(self.encoding).name == "utf-8" else self.encoding
            self.stream = self.opener()
            with io.TextIOWrapper(self.stream, codec, "replace", "" if keep_line_ends else None) as text:
                try:
                    yield text
                except UnicodeError:
                    raise BadFile(f"is not {self.encoding} text. Give its encoding with --encoding.") from None

    def starts_with(self, magic: bytes) -> bool:
        with _as_bad_file(), self.opener() as stream:
            return stream.read(len(magic)) == magic

    def head(self) -> str:
        with self.text() as text:
            return text.read(CHUNK)

    def lines(self, *, keep_line_ends: bool = False) -> Iterator[str]:
        with self.text(keep_line_ends=keep_line_ends) as text:
            for number, line in enumerate(iter(lambda: text.readline(MAX_LINE + 1), ""), 1):
                if len(line) > MAX_LINE:
                    raise BadFile(f"{TOO_LONG} Reading stopped here.", f"line {number}")
                yield line


def is_zip(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as stream:
        return stream.read(4) in (b"PK\x03\x04", b"PK\x05\x06")


def single_file(path: Path) -> Source:
    if not path.is_file():
        raise BadInput(f"{path} is not a file or a folder. If it is a pipe, save it to a file first.")
    return _file(path, path.name)


def in_folder(folder: Path) -> Iterator[Source]:
    def refuse(error: OSError) -> None:
        raise BadInput(f"{error.filename} cannot be read: {error.strerror}. Nothing was imported.")

    for parent, folders, names in os.walk(folder, onerror=refuse):
        folders[:] = [name for name in folders if not _is_hidden(name)]
        for path in (Path(parent, name) for name in names if not _is_hidden(name)):
            # A link could lead to a file that the user never meant to import.
            if path.is_file() and not path.is_symlink():
                yield _file(path, path.relative_to(folder).as_posix())


def in_zip(path: Path, cleanup: ExitStack) -> Iterator[Source]:
    try:
        archive = cleanup.enter_context(zipfile.ZipFile(path))
    except (*_ZIP_ERRORS, OSError, ValueError):
        raise BadInput(f"{path.name} is a zip that is damaged or cut short. Download it again.") from None
    if "[Content_Types].xml" in archive.namelist():
        raise BadInput(f"{path.name} is an Office document. Save it as CSV or plain text first.")
    for member in archive.infolist():
        name = PurePosixPath(member.filename.replace("\\", "/").lstrip("/"))
        if name.name and not member.is_dir() and not any(map(_is_hidden, name.parts)):
            opener, stamp = partial(_open_member, archive, member), f"{member.file_size} {member.CRC}"
            yield Source(name, member.file_size, opener, member.compress_size, stamp=stamp)


def check_zip_limits(path: Path, members: list[Source]) -> None:
    """The declared sizes can be trusted, because zipfile reads no further than they say."""
    advice = "If you trust it, unpack it and import the folder."
    total = sum(member.size for member in members)
    if len(members) > MAX_MEMBERS:
        raise TooLarge(f"{path.name} holds more than the limit of {MAX_MEMBERS:,} files to read. {advice}")
    if total > MAX_UNPACKED:
        raise TooLarge(f"{path.name} unpacks to more than the limit of {MAX_UNPACKED >> 30} GiB. {advice}")
    sizes = [(total, path.stat().st_size), *((member.size, member.packed_size or 0) for member in members)]
    if any(size > max(RATIO_APPLIES_FROM, packed * MAX_RATIO) for size, packed in sizes):
        raise TooLarge(f"{path.name} unpacks to more than the limit of {MAX_RATIO} times its size. {advice}")


@contextmanager
def _as_bad_file() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise BadFile(f"cannot be read: {error.strerror or error}.") from None
    except _ZIP_ERRORS:
        raise BadFile("is damaged inside the zip. Download the zip again.") from None


def _file(path: Path, name: str) -> Source:
    readable = os.fsencode(name).decode("utf-8", "replace")
    stat = path.stat()
    # A second change within the clock's tick would leave the stamp as it is, so the file is read only after that.
    if abs(age := time.time_ns() - stat.st_ctime_ns) < CLOCK_TICK_NS:
        time.sleep((CLOCK_TICK_NS - age) / 1e9)
    stamp = f"{stat.st_size} {stat.st_mtime_ns} {stat.st_ctime_ns}"
    if path.suffix in _DATABASE_SUFFIXES:
        with suppress(OSError):  # While a database is in use, its changes go to its log.
            stamp += f" {_file(path.with_name(path.name + DATABASE_LOG), name).stamp}"
    return Source(PurePosixPath(readable), stat.st_size, lambda: path.open("rb"), stamp=stamp, file=path.absolute())


def _is_hidden(name: str) -> bool:
    return name.startswith(".") or name in _SKIPPED_FOLDERS


def _open_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> IO[bytes]:
    if member.flag_bits & 1:
        raise BadFile("is locked with a password. Unpack the zip and import the folder.")
    # For the other methods, zipfile puts no bound on what one read unpacks.
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise BadFile("is packed by an unusual method. Unpack the zip and import the folder.")
    return archive.open(member)
