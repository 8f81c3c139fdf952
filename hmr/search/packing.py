"""Fits the recalled text into the caller's budget."""

from collections.abc import Sequence

from hmr.text.sentences import Span, sentences
from hmr.text.words import terms

# Below this an excerpt says nothing, so later results are left out instead.
SHORTEST_EXCERPT = 80


def allowances(lengths: Sequence[int], budget: int) -> list[int]:
    """Characters for each result, best first. Short ones stay whole, and long ones share what is left."""
    count, needed = 0, 0
    for length in lengths:
        needed += min(length, SHORTEST_EXCERPT)
        if count and needed > budget:
            break
        count += 1
    shares = [0] * count
    for done, at in enumerate(sorted(range(count), key=lengths.__getitem__)):
        shares[at] = min(lengths[at], budget // (count - done))
        budget -= shares[at]
    return shares


def excerpt(content: str, passage: Span, wanted: Sequence[str], room: int) -> Span:
    """The whole content if it fits; else the passage that matched; else the part of it that matches best."""
    if len(content) <= room:
        return 0, len(content)
    start, end = passage
    if end - start <= room:
        return passage
    text = content[start:end]
    first, last = max(sentences(text), key=lambda span: _matches(text[slice(*span)], wanted))
    if last - first > room:
        starts = [at for at in range(first, last - room + 1) if at == first or text[at - 1].isspace()]
        first = max([*starts[::3], last - room], key=lambda at: _matches(text[at : at + room], wanted))
    return start + first, min(start + first + room, end)


def _matches(text: str, wanted: Sequence[str]) -> int:
    return len(set(terms(text)).intersection(wanted))
