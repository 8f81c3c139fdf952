"""Claude's export in parts: a manifest, and a zip for each kind of data. The manifest's links are never opened."""

import re
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

from hmr.errors import BadInput, TooLarge
from hmr.importers import claude, sources
from hmr.importers.items import BadFile, Item, LeftOut, Options, Problem, as_text
from hmr.importers.json_values import has_keys, valid_objects
from hmr.importers.sources import Source

# A part that is read, zipped or unpacked. A browser numbers a second download.
PART = re.compile(r"(?:conversations|memories)-\d{3}(?: ?\(\d+\))?(?:\.zip)?")
REST = LeftOut("account details, uploads and other files beside a chat export")

_LISTS = {"data_files"}
_WANTED = re.compile(r"(?:.*/)?(?:conversations|memories)(?:[-_]\d+|/[^/]+)?\.json")


def is_manifest(head: str) -> bool:
    return has_keys(head, "data_files", "export_url")


def is_zipped_part(source: Source) -> bool:
    return bool(source.file and source.suffix == ".zip" and PART.fullmatch(source.path.name))


def read(source: Source, options: Options) -> Iterator[Item]:
    """Reads one zip, or all the parts that a manifest lists."""
    if not source.file:
        raise BadFile("is the manifest of a Claude export, inside a zip. Unpack the zip and import the folder.")
    if is_zipped_part(source):
        yield from _read_part(source.file, "")
        return
    if not any(PART.fullmatch(name) for name, _ in listed_by(source)):
        raise BadFile("is a manifest that lists no conversations or memories. Import the zips themselves.")
    for name, path in listed_by(source):
        if path:
            yield from _read_part(path, name)
        elif PART.fullmatch(name):
            yield Problem(name, "is missing. Download it from its link in the manifest, into the same folder.")
        else:
            yield LeftOut("parts of Claude's export with no conversations or memories")


def listed_by(manifest: Source) -> Iterator[tuple[str, Path | None]]:
    """Each part's name. For one that is read, also its zip or unpacked folder, if that is beside the manifest."""
    for _, entry in valid_objects(manifest, _LISTS):
        name, paths = as_text(entry.get("filename")), []
        if manifest.file and PART.fullmatch(name):
            paths = [manifest.file.with_name(each) for each in (name, name.removesuffix(".zip"))]
        yield name, next(filter(Path.exists, paths), None)


def _read_part(path: Path, place: str) -> Iterator[Item]:
    with ExitStack() as cleanup:
        try:
            members = list(sources.in_folder(path) if path.is_dir() else sources.in_zip(path, cleanup))
            wanted = [member for member in members if _WANTED.fullmatch(str(member.path))]
            if not path.is_dir():
                sources.check_zip_limits(path, wanted)
        except (BadInput, TooLarge) as error:
            yield Problem(place, str(error))
            return
        yield from [REST] * (len(members) - len(wanted))
        for member in sorted(wanted, key=lambda member: member.path):
            for item in _read_member(member):
                inside = (place, str(member.path), getattr(item, "place", ""))
                yield item if isinstance(item, LeftOut) else item._replace(place=", ".join(filter(None, inside)))


def _read_member(member: Source) -> Iterator[Item]:
    try:
        yield from claude.read(member)
    except BadFile as error:
        yield error.problem
