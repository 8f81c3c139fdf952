"""Finds sentences, and passages short enough for an embedder to read whole, as offsets into the text.

pysbd, the usual library, takes about a millisecond a sentence and grows faster than the text does.
"""

import re
from collections.abc import Iterator

from hmr.text.words import word_list

Span = tuple[int, int]

# In UTF-8 bytes, which follow token counts across scripts better than characters do.
PASSAGE_BYTES = 600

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


def passage_spans(text: str) -> list[Span]:
    """Whole sentences where possible. Every word falls in exactly one span."""
    if _size(text) <= PASSAGE_BYTES:
        return [(0, len(text))]
    packed: list[Span] = []
    for sentence in sentences(text):
        for start, end in _pieces(text, *sentence):
            if packed and _size(text[packed[-1][0] : end]) <= PASSAGE_BYTES:
                start = packed.pop()[0]
            packed.append((start, end))
    return packed


def _pieces(text: str, start: int, end: int) -> Iterator[Span]:
    while start < end:
        fits = text[start : min(end, start + PASSAGE_BYTES)].encode()[:PASSAGE_BYTES].decode(errors="ignore")
        if start + len(fits) < end and (space := fits.rfind(" ")) > 0:
            fits = fits[: space + 1]
        if fits.strip():
            yield start, start + len(fits)
        start += len(fits)


def _size(text: str) -> int:
    return len(text.encode())
