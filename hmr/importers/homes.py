"""Recognises agents' homes among the files of a folder, so that nothing but their histories is opened."""

import os
import re
from pathlib import PurePosixPath

from hmr.importers.agents import AGENTS, Agent, pattern_of
from hmr.importers.items import LeftOut
from hmr.importers.sources import Source

_OWN_FILES = LeftOut("agents' settings, credentials, logs and working files")
_INSTRUCTIONS = LeftOut("agents' instruction files and notes, which come in when named")
_COMPRESSED = LeftOut("compressed transcripts")


def judge(sources: list[Source]) -> dict[Source, LeftOut | None]:
    """For each file that belongs to an agent, why it is left out. None for one that is read."""
    # The real path tells a home even when only a part of it is imported.
    paths = {os.path.normpath(source.file or f"/{source.path}").replace(os.sep, "/"): source for source in sources}
    verdicts: dict[Source, LeftOut | None] = {}
    for agent in AGENTS:
        for home, owned in _homes(agent, paths).items():
            for path, source in paths.items():
                # One agent's home may lie inside another's.
                if path.startswith(owned) and verdicts.get(source, _OWN_FILES):
                    verdicts[source] = _verdict(agent, path.removeprefix(home), source)
    return verdicts


def _homes(agent: Agent, paths: dict[str, Source]) -> dict[str, tuple[str, ...]]:
    """Each home, and what in it is the agent's. Where histories were copied among other files, that is only them."""
    name = re.escape(PurePosixPath(agent.folder).name)
    tops = {glob.split("/")[0] for glob in agent.histories}
    history = re.compile(rf"/(?={pattern_of(agent.histories).pattern}\Z)")
    by_name = re.compile(
        rf"/{name}/(?={pattern_of(agent.private).pattern}\Z|{pattern_of(frozenset(tops)).pattern}(?:/|\Z))"
    )
    homes: dict[str, set[str]] = {}
    for path in paths:
        if found := by_name.search(path):
            homes.setdefault(home := path[: found.end()], set()).add(home)
        elif found := history.search(path):
            home = path[: found.end()]
            is_whole = any(home + file in paths for file in (*agent.private, agent.settings))
            homes.setdefault(home, set()).add(
                home if is_whole else home + "".join(path[found.end() :].partition("/")[:2])
            )
    return {home: tuple(owned) for home, owned in homes.items()}


def _verdict(agent: Agent, inside: str, source: Source) -> LeftOut | None:
    if pattern_of(agent.histories + agent.memories).fullmatch(inside):
        return None
    if pattern_of(agent.instructions).fullmatch(inside):
        is_named = "/" in inside and len(source.path.parts) == 1  # Its own folder is the one imported.
        return None if is_named else _INSTRUCTIONS
    return _COMPRESSED if ".jsonl." in inside and inside.endswith(".zst") else _OWN_FILES
