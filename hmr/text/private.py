"""Text between `<private>` and `</private>`, which no hook or import stores. A tag left open runs to the end."""

import re
from typing import Any

from hmr.text.sentences import sentences
from hmr.text.words import query_terms, terms

MOST_PRIVATE_WORDS = 1_000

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


def with_private_words(known: frozenset[str], prompt: str) -> frozenset[str]:
    """Adds the words that a prompt has only in its private parts."""
    if (kept := public(prompt)) == prompt:
        return known
    return frozenset([*set(query_terms(prompt)) - set(terms(kept)), *known][:MOST_PRIVATE_WORDS])


def without_echoes(words: frozenset[str], text: str) -> str:
    """The agent may repeat what the user marked private, so its sentences with those words are left out."""
    if not words:
        return text
    # Tags go first, or dropping the sentence that opens one would lay bare the rest.
    text, kept, at = public(text), [], 0
    for start, end in sentences(text):
        if not words.isdisjoint(terms(text[start:end])):
            kept.append(text[at:start])
            at = end
    return "".join(kept) + text[at:]


def without_private_parts(value: Any) -> Any:
    """For JSON of any shape."""
    if isinstance(value, dict):
        return {name: without_private_parts(member) for name, member in value.items()}
    if isinstance(value, list):
        return list(map(without_private_parts, value))
    return public(value) if isinstance(value, str) else value
