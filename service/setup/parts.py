"""The parts that set-up puts in a host's config file. Each can add itself, find itself and take itself out."""

import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Any, ClassVar

from service import installation
from service.setup.jsonc import Document

Keys = tuple[str, ...]
_OUR_HOOK = re.compile(r"(?:\bhmr(?:\.exe)?['\"]?|-m service) hook\b")


@dataclass(frozen=True)
class Entry:
    """An object under HMR's own name. Keys that the user added to it stay."""

    what: str
    path: Keys
    value: Any
    named: ClassVar[bool] = True
    """It can be told from the user's own settings by its name."""

    def held(self, document: Document) -> bool:
        return document.get(*self.path) is not None

    def add(self, document: Document) -> None:
        held = document.get(*self.path)
        # An entry with a `url` reaches the daemon over HTTP, and its keys don't go with a command.
        document.set(self.path, (held if isinstance(held, dict) and "url" not in held else {}) | self.value)

    def remove(self, document: Document) -> None:
        document.remove(*self.path)


class Server(Entry):
    def command(self, document: Document) -> list[str]:
        """As the file has it, which may be from another installation."""
        program, arguments = (document.get(*self.path, key) or [] for key in ("command", "args"))
        return [str(word) for part in (program, arguments) for word in (part if isinstance(part, list) else [part])]


class Setting(Entry):
    """One of the host's own settings. A value that the user chose stays."""

    named = False

    def add(self, document: Document) -> None:
        if not self.held(document):
            document.set(self.path, self.value)

    def remove(self, document: Document) -> None:
        if document.get(*self.path) == self.value:
            document.remove(*self.path)


class Rule(Entry):
    """A permission in an object of patterns, where the last that matches wins."""

    def add(self, document: Document) -> None:
        parent, name = self.path[:-1], self.path[-1]
        if isinstance(for_all := document.get(*parent), str):
            document.set(parent, {"*": for_all})
        patterns = [*for_all] if isinstance(for_all, dict) else []
        if name not in patterns or any(fnmatchcase(name, later) for later in patterns[patterns.index(name) + 1 :]):
            chosen = document.get(*self.path) or self.value
            document.remove(*self.path)
            document.set(self.path, chosen, last=True)


class Member(Entry):
    """One item of a list."""

    def held(self, document: Document) -> bool:
        return isinstance(items := document.get(*self.path), list) and self.value in items

    def add(self, document: Document) -> None:
        if not self.held(document):
            document.append(self.path, self.value)

    def remove(self, document: Document) -> None:
        while self.held(document):
            document.remove(*self.path, document.get(*self.path).index(self.value))


class Allowed(Member):
    """An item of an allow-list. Starting such a list would shut out everything else."""

    def add(self, document: Document) -> None:
        if document.get(*self.path):
            super().add(document)


class Hook(Entry):
    """`hmr hook` in one event's list. `value` is the timeout, in the host's unit."""

    def held(self, document: Document) -> bool:
        return any(self._ours(document))

    def add(self, document: Document) -> None:
        # If HMR is moved or deleted the shell exits with 127, and Gemini CLI would then block every prompt.
        command = f"{shlex.join(installation.with_settings('hook'))} || exit 0"
        if self.commands(document) != [command]:
            self.remove(document)
            document.append(self.path, {"hooks": [{"type": "command", "command": command, "timeout": self.value}]})

    def remove(self, document: Document) -> None:
        for path in reversed(list(self._ours(document))):
            document.remove(*(path if len(document.get(*path[:-1])) > 1 else path[:-2]))

    def commands(self, document: Document) -> list[str]:
        return [document.get(*path, "command") for path in self._ours(document)]

    def _ours(self, document: Document) -> Iterator[tuple[str | int, ...]]:
        groups = document.get(*self.path)
        for group in range(len(groups) if isinstance(groups, list) else 0):
            hooks = document.get(*self.path, group, "hooks")
            for at in range(len(hooks) if isinstance(hooks, list) else 0):
                if runs_our_hook(str(document.get(*self.path, group, "hooks", at, "command"))):
                    yield *self.path, group, "hooks", at


def runs_our_hook(command: str) -> bool:
    return bool(_OUR_HOOK.search(command))
