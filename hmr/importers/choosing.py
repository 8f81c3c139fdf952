"""Which of the files in a folder or a zip are read, and why the others are not."""

import re
from collections import Counter
from pathlib import PurePosixPath
from typing import NamedTuple

from hmr.importers import claude_parts, homes, legacy_store, notes, tables
from hmr.importers.formats import JSON_SUFFIXES
from hmr.importers.items import BadFile, LeftOut
from hmr.importers.sources import Source

CONVERSATIONS = re.compile(r"conversations(?:[-_ ]?\(?\d+\)?)?\.json", re.IGNORECASE)
_SUFFIXES = (*JSON_SUFFIXES, *tables.SUFFIXES, *notes.SUFFIXES)
# Claude Code keeps tool output and subagent logs in these, beside its transcripts.
_TOOL_FOLDERS = {"tool-results", "subagents"}


class Choice(NamedTuple):
    stored: list[Source]
    """The records of original HMR stores."""
    others: list[Source]
    left_out: list[LeftOut]
    """The files that are not read, counted by reason."""


def choose(sources: list[Source]) -> Choice:
    verdicts = homes.judge(sources)
    free = [source for source in sources if source not in verdicts]
    marked = {store for source in free if (store := legacy_store.store_of(source.path)) is not None}
    stored = {source: store for source in free if (store := _store_holding(source, marked)) is not None}
    stores, exports = set(stored.values()), _Exports(free)
    transcripts = any(source.suffix == ".jsonl" for source in free)

    def verdict(source: Source) -> LeftOut | None:
        if _folders_above(source, stores):
            return LeftOut("indexes and other files of an original HMR store")
        if transcripts and _TOOL_FOLDERS.intersection(source.path.parts):
            return LeftOut("files of tool output and subagents")
        if _folders_above(source, exports.folders):
            return None if exports.wants(source) else claude_parts.REST
        return None if source.suffix in _SUFFIXES else LeftOut("files of other kinds")

    verdicts |= {source: verdict(source) for source in free if source not in stored and not exports.lists(source)}
    others = sorted((source for source in verdicts if not verdicts[source]), key=lambda source: source.path.parts)
    reasons = Counter(left_out.reason for left_out in verdicts.values() if left_out)
    return Choice(list(stored), others, [LeftOut(*each) for each in sorted(reasons.items())])


def _is_chat_export(source: Source) -> bool:
    if not CONVERSATIONS.fullmatch(source.path.name):
        return False
    try:
        head = source.head()
    except BadFile:
        return True  # Reading it will say what is wrong.
    return '"mapping"' in head or '"chat_messages"' in head


def is_manifest(source: Source) -> bool:
    try:
        named = source.file and source.suffix == ".json" and "manifest" in source.path.name
        return bool(named) and claude_parts.is_manifest(source.head())
    except BadFile:
        return False


class _Exports:
    """The folders that hold a chat export. The rest of such a folder is account details and uploads."""

    def __init__(self, sources: list[Source]) -> None:
        unpacked = {source.path.parent for source in sources if _is_chat_export(source)}
        # Where the parts were unpacked straight into the manifest's folder, it would miss their zips.
        self._manifests = {source for source in sources if is_manifest(source) and source.path.parent not in unpacked}
        self._listed = {
            source.path.with_name(part.name)
            for source in self._manifests
            for _, part in claude_parts.listed_by(source)
            if part
        }
        zipped = {source.path.parent for source in sources if claude_parts.is_zipped_part(source)}
        above_parts = {folder.parent for folder in unpacked if claude_parts.PART.fullmatch(folder.name)}
        self.folders = unpacked | above_parts | zipped | {source.path.parent for source in self._manifests}

    def lists(self, source: Source) -> bool:
        """Whether the file is read through a manifest."""
        return source.path in self._listed or bool(_folders_above(source, self._listed))

    def wants(self, source: Source) -> bool:
        if source in self._manifests or claude_parts.is_zipped_part(source):
            return True
        path = source.path
        return bool(CONVERSATIONS.fullmatch(path.name)) or path.name == "memories.json" or path.match("memories/*.json")


def _folders_above(source: Source, among: set[PurePosixPath]) -> list[PurePosixPath]:
    return [folder for folder in source.path.parents if folder in among] if among else []


def _store_holding(source: Source, stores: set[PurePosixPath]) -> PurePosixPath | None:
    above = _folders_above(source, stores)
    return next((store for store in above if legacy_store.holds_records(source.path.relative_to(store))), None)
