"""Which of the files in a folder or a zip are read."""

import re
from pathlib import PurePosixPath

from hmr.importers import legacy_store, notes, tables
from hmr.importers.formats import JSON_SUFFIXES
from hmr.importers.items import BadFile
from hmr.importers.sources import Source

_CONVERSATIONS = re.compile(r"conversations(?:[-_ ]?\(?\d+\)?)?\.json", re.IGNORECASE)
_SUFFIXES = (*JSON_SUFFIXES, *tables.SUFFIXES, *notes.SUFFIXES)
# Claude Code keeps tool output and subagent logs in these, beside its transcripts.
_TOOL_FOLDERS = {"tool-results", "subagents"}


def choose(sources: list[Source]) -> tuple[list[Source], list[Source]]:
    """The records of original HMR stores, and the other files to look at."""
    marked = {store for source in sources if (store := legacy_store.store_of(source.path)) is not None}
    stored = {source: store for source in sources if (store := _store_holding(source, marked)) is not None}
    stores = set(stored.values())
    exports = {source.path.parent for source in sources if _is_chat_export(source)}
    transcripts = any(source.suffix == ".jsonl" for source in sources)

    def is_wanted(source: Source) -> bool:
        if _folders_above(source, stores) or (transcripts and _TOOL_FOLDERS.intersection(source.path.parts)):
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
    return next((store for store in above if legacy_store.holds_records(source.path.relative_to(store))), None)


def _is_chat_export(source: Source) -> bool:
    if not _CONVERSATIONS.fullmatch(source.path.name):
        return False
    try:
        head = source.head()
    except BadFile:
        return True  # Reading it will say what is wrong.
    return '"mapping"' in head or '"chat_messages"' in head
