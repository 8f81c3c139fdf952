"""The project that a file's lines belong to, when neither the user nor the file names one."""

import re
from collections.abc import Callable
from functools import cache
from pathlib import Path, PureWindowsPath

from hmr.connection import Json
from hmr.importers.claude_code import folder_of_memory_file
from hmr.repository import project_of

_INSTRUCTIONS = ("claude.md", "claude.local.md", "agents.md", "agents.override.md", "gemini.md", ".cursorrules")
_RULE_FOLDERS = ((".cursor", "rules"), (".claude", "rules"))
_HOME = re.compile(r"(?:/root|(?:[A-Za-z]:)?[\\/](?:home|Users)[\\/][^\\/]+)[\\/]?")


class Placing:
    """`identify` takes the body of `POST /projects/identify`."""

    def __init__(self, identify: Callable[[Json], Json]) -> None:
        self._repository = cache(lambda folder: project_of(folder, lambda _, __, body: identify(body)).name)

    def of_file(self, path: Path) -> str | None:
        if folder := folder_of_memory_file(path):
            return self.of_folder(str(folder))
        in_rules = any(pair in _RULE_FOLDERS for pair in zip(path.parts, path.parts[1:], strict=False))
        return self._of_repository(path.parent) if in_rules or path.name.casefold() in _INSTRUCTIONS else None

    def of_folder(self, folder: str) -> str | None:
        """One that is gone, or on another machine, gives its name, unless it was somebody's home folder."""
        path = Path(folder)
        try:
            is_here = path.is_absolute() and path.is_dir()
        except OSError:
            is_here = False
        found = self._of_repository(path) if path.is_absolute() else None
        return found if found or is_here or _HOME.fullmatch(folder) else PureWindowsPath(folder).name[:200] or None

    def _of_repository(self, folder: Path) -> str | None:
        # People keep their home folder in git, and what an agent has there holds in every project.
        name: str | None = self._repository(folder)
        return None if name and (Path.home() / ".git").exists() and name == self._repository(Path.home()) else name
