"""Splits a memory into passages short enough for an embedder to read whole."""

import json
from collections.abc import Iterator

from hmr.store.memories import MemoryRow
from hmr.store.passages import Passage
from hmr.text.dates import find_dates
from hmr.text.sentences import Span, sentences
from hmr.text.words import is_english, terms, word_list
from hmr.times import local_day

# In UTF-8 bytes, which follow token counts across scripts better than characters do.
PASSAGE_BYTES = 600
_FIRST_PERSON = word_list("first_person")


def split(memory: MemoryRow) -> list[Passage]:
    labels = [memory.title, memory.summary, memory.namespace, *json.loads(memory.tags)]
    label_terms = terms(" ".join(label for label in labels if label))
    found = spans(memory.content)
    return [
        _passage(memory, start, end, label_terms if at == 0 else [], whole=len(found) == 1)
        for at, (start, end) in enumerate(found)
    ]


def _passage(memory: MemoryRow, start: int, end: int, label_terms: list[str], *, whole: bool) -> Passage:
    text = memory.content[start:end]
    own = terms(text)
    named = dict.fromkeys(mention.days for mention in find_dates(text, local_day(memory.occurred_at)))
    days = [day.toordinal() for days in named for day in days] + [0] * 4
    asks, personal = "?" in text or "？" in text, not _FIRST_PERSON.isdisjoint(own) or not is_english(text)
    return Passage(
        start, end, len(own), whole, asks, personal, days[0], days[1], days[2], days[3], " ".join(own + label_terms)
    )


def spans(text: str) -> list[Span]:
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
