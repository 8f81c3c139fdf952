"""Finds sentences, as offsets into the text.

pysbd, the usual library, takes about a millisecond a sentence and grows faster than the text does.
"""

import re
from collections.abc import Iterator

from hmr.text.words import word_list

Span = tuple[int, int]

_END = re.compile(r"""(?<![.!?…])[.!?…]++["'”’)\]]*+(?=\s)|[。！？]+|\n""")
_LAST_WORD = re.compile(r"[\w.]+$")
_ABBREVIATIONS = word_list("abbreviations")


def sentences(text: str) -> Iterator[Span]:
    start = 0
    for stop in _END.finditer(text):
        if stop[0] == "." and _is_abbreviation(text[max(start, stop.start() - 8) : stop.start()]):
            continue
        yield from _trimmed(text, start, stop.end())
        start = stop.end()
    yield from _trimmed(text, start, len(text))


def _is_abbreviation(before: str) -> bool:
    word = found[0] if (found := _LAST_WORD.search(before)) else ""
    return word.lower() in _ABBREVIATIONS or (word[-1:].isupper() and len(word.rpartition(".")[2]) == 1)


def _trimmed(text: str, start: int, end: int) -> Iterator[Span]:
    piece = text[start:end]
    if words := piece.strip():
        first = start + len(piece) - len(piece.lstrip())
        yield first, first + len(words)
