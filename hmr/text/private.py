"""Text between `<private>` and `</private>`, which no hook or import stores. A tag left open runs to the end."""

import re
from typing import Any

_TAG = re.compile(r"<\s{0,9}(/?)\s{0,9}private\s{0,9}>", re.IGNORECASE)


class Redactor:
    """Reads a text piece by piece. A private part may span pieces, and may hold another."""

    def __init__(self) -> None:
        self.open_tags = 0

    def public(self, piece: str) -> str:
        kept, at = [], 0
        for tag in _TAG.finditer(piece):
            if self.open_tags or not tag[1]:
                kept.append("" if self.open_tags else piece[at : tag.start()])
                self.open_tags, at = self.open_tags + (-1 if tag[1] else 1), tag.end()
        return "".join(kept) + ("" if self.open_tags else piece[at:])


def public(text: str) -> str:
    kept = Redactor().public(text)
    return text if kept == text else kept.strip()


def without_private_parts(value: Any) -> Any:
    """For JSON of any shape."""
    if isinstance(value, dict):
        return {name: without_private_parts(member) for name, member in value.items()}
    if isinstance(value, list):
        return list(map(without_private_parts, value))
    return public(value) if isinstance(value, str) else value
