"""Which files of a folder or a zip are worth reading."""

import re
from pathlib import PurePosixPath

from hmr.importers import notes, original, tables
from hmr.importers.detection import JSON_SUFFIXES
from hmr.importers.items import BadFile
from hmr.importers.sources import Source

_CONVERSATIONS = re.compile(r"conversations(?:[-_ ]?\(?\d+\)?)?\.json", re.IGNORECASE)
_SUFFIXES = (*JSON_SUFFIXES, *tables.SUFFIXES, *notes.SUFFIXES)
# Where Claude Code keeps, beside its transcripts, what nobody said.
_WORKINGS = {"tool-results", "subagents"}


def choose(sources: list[Source]) -> tuple[list[Source], list[Source]]:
    """The records of original HMR stores, and the other files to look at."""
    marked = {store for source in sources if (store := original.store_of(source.path)) is not None}
    stored = {source: store for source in sources if (store := _store_holding(source, marked)) is not None}
    stores = set(stored.values())
    exports = {source.path.parent for source in sources if _is_chat_export(source)}
    transcripts = any(source.suffix == ".jsonl" for source in sources)

    def is_wanted(source: Source) -> bool:
        if _folders_above(source, stores) or (transcripts and _WORKINGS.intersection(source.path.parts)):
            return False
        if _folders_above(source, exports):
            # The rest of an export is account details and uploads.
            return bool(_CONVERSATIONS.fullmatch(source.path.name)) or source.path.name == "memories.json"
        return source.suffix in _SUFFIXES

    return list(stored), sorted(filter(is_wanted, sources), key=lambda source: source.path.parts)


def _folders_above(source: Source, among: set[PurePosixPath]) -> list[PurePosixPath]:
    return [folder for folder in source.path.parents if folder in among] if among else []


def _store_holding(source: Source, stores: set[PurePosixPath]) -> PurePosixPath | None:
    above = _folders_above(source, stores)
    return next((store for store in above if original.holds_records(source.path.relative_to(store))), None)


def _is_chat_export(source: Source) -> bool:
    if not _CONVERSATIONS.fullmatch(source.path.name):
        return False
    try:
        head = source.head().replace(b"\0", b"")
    except BadFile:
        return True  # Reading it will say what is wrong.
    return b'"mapping"' in head or b'"chat_messages"' in head
