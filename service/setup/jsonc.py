"""Edits JSON that may hold comments, changing no byte outside the edit.

The round-trip parsers that exist rebuild the whole text, and are too slow for a config of several MB.
"""

import json
import re
from dataclasses import dataclass, field
from typing import Any

MAX_DEPTH = 100
_GAP = re.compile(r"(?:\s+|//[^\n]*|/\*.*?\*/)*+", re.DOTALL)
_STRING = r""" "(?:[^"\\\n]++|\\.)*+" | '(?:[^'\\\n]++|\\.)*+' """
_KEY = re.compile(rf"{_STRING} | [\w$]+", re.VERBOSE)
_SCALAR = re.compile(rf"{_STRING} | [-+]?\.?\d[\w.+-]* | true | false | null", re.VERBOSE)


@dataclass
class Node:
    start: int
    end: int = 0
    opener: str = ""
    value: Any = None
    children: dict[str | int, "Node"] = field(default_factory=dict)
    lead: int = 0
    """Where its entry begins: at its key, if it has one."""
    comma: int | None = None


class Document:
    """Raises ValueError, naming the line, for text that it cannot read."""

    def __init__(self, text: str) -> None:
        self.given = text
        self._newline = "\r\n" if "\r\n" in text else "\n"
        self._step = found[1] if (found := re.search(r"\n([ \t]+)\S", text)) else "  "
        gap = self._newline * bool(text.strip())
        self._read(text if self._skip(text, 0) < len(text) else f"{text}{gap}{{}}{self._newline}")
        if self._root.opener != "{":
            raise ValueError("it is not a JSON object")

    def get(self, *path: str | int) -> Any:
        node = self._find(path)
        return node.value if node else None

    def set(self, path: tuple[str, ...], value: Any, *, last: bool = False) -> None:
        if node := self._find(path):
            if node.value != value:
                self._splice(node.start, node.end, self._spelled(value, len(path)))
        elif parent := self._find(path[:-1]):
            if parent.opener != "{":
                raise ValueError(f"{'.'.join(path[:-1])} is not an object")
            entry = f"{self._indent(len(path))}{json.dumps(path[-1])}: {self._spelled(value, len(path))}"
            if last and parent.children:
                end = max(child.end for child in parent.children.values())
                self._splice(end, end, f",{entry}")
            else:  # First is better: it doesn't separate the last entry from a comment that follows it.
                entry += "," if parent.children else self._indent(len(path) - 1)
                self._splice(parent.start + 1, parent.start + 1, entry)
        else:
            self.set(path[:-1], {path[-1]: value})

    def append(self, path: tuple[str, ...], value: Any) -> None:
        node = self._find(path)
        if node and node.opener != "[":
            raise ValueError(f"{'.'.join(path)} is not a list")
        if node and node.children:
            end = node.children[len(node.children) - 1].end
            self._splice(end, end, f",{self._indent(len(path) + 1)}{self._spelled(value, len(path) + 1)}")
        else:
            self.set(path, [value])

    def remove(self, *path: str | int) -> None:
        node, parent = self._find(path), self._find(path[:-1])
        if not (node and parent):
            return
        start, text = len(self.text[: node.lead].rstrip()), self.text
        if "//" in text[text.rfind("\n", 0, start) + 1 : start] and not text[node.end :].lstrip(", \t").startswith(
            ("\r", "\n")
        ):
            start = node.lead  # Joining the lines would put what follows inside a comment.
        commas = [each.comma for each in parent.children.values() if each.comma is not None and each.comma < node.lead]
        for comma in [node.comma] if node.comma is not None else commas[-1:]:
            text = text[:comma] + "\0" + text[comma + 1 :]
        inside = (text[parent.start + 1 : start] + text[node.end : parent.end - 1]).replace("\0", "")
        self._splice(parent.start + 1, parent.end - 1, inside if inside.strip() else "")

    def _find(self, path: tuple[str | int, ...]) -> Node | None:
        node: Node | None = self._root
        for step in path:
            node = node.children.get(step) if node else None
        return node

    def _indent(self, depth: int) -> str:
        return self._newline + self._step * depth

    def _spelled(self, value: Any, depth: int) -> str:
        return json.dumps(value, indent=self._step, ensure_ascii=False).replace("\n", self._indent(depth))

    def _splice(self, start: int, end: int, new: str) -> None:
        self._read(self.text[:start] + new + self.text[end:])

    def _read(self, text: str) -> None:
        self.text = text
        self._root = self._node(self._skip(text, 0), 0)
        if (end := self._skip(text, self._root.end)) < len(text):
            raise self._fault(end)

    def _node(self, at: int, depth: int) -> Node:
        text = self.text
        if scalar := _SCALAR.match(text, at):
            return Node(at, scalar.end(), value=_decoded(scalar[0]))
        if text[at : at + 1] not in ("{", "[") or depth > MAX_DEPTH:
            raise self._fault(at)
        node, closer = Node(at, opener=text[at]), "}" if text[at] == "{" else "]"
        at = self._skip(text, at + 1)
        while not text.startswith(closer, at):
            lead, key = at, len(node.children)
            name, at = self._key(at) if closer == "}" else (key, at)
            child = node.children[name] = self._node(at, depth + 1)
            child.lead, at = lead, self._skip(text, child.end)
            if text.startswith(",", at):
                child.comma, at = at, self._skip(text, at + 1)
            elif not text.startswith(closer, at):
                raise self._fault(at)
        values = {name: child.value for name, child in node.children.items()}
        node.end, node.value = at + 1, values if closer == "}" else list(values.values())
        return node

    def _key(self, at: int) -> tuple[str | int, int]:
        key = _KEY.match(self.text, at)
        if not key or not self.text.startswith(":", colon := self._skip(self.text, key.end())):
            raise self._fault(at)
        return str(_decoded(key[0])), self._skip(self.text, colon + 1)

    @staticmethod
    def _skip(text: str, at: int) -> int:
        return gap.end() if (gap := _GAP.match(text, at)) else at

    def _fault(self, at: int) -> ValueError:
        line = self.text.count("\n", 0, at) + 1
        return ValueError(f"it is not valid JSON at line {line}")


def _decoded(token: str) -> Any:
    try:
        return json.loads(token)
    except ValueError:  # JSON5's bare keys and single quotes. Their exact value never matters here.
        return token.strip("'\"")
