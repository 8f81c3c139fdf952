"""What stands above a piece of an imported note: its file's name, its headings, and the line that leads into it.

A line under "Never" means the opposite without it. The parts are joined by " / ", and a lead-in ends with a colon.
"""

import re
from datetime import date
from functools import lru_cache
from pathlib import PurePosixPath

from hmr.text.dates import find_dates
from hmr.text.names import opening
from hmr.text.words import lexicon, word_list

JOINT = " / "
PART_CHARS = 200

_NEUTRAL = word_list("neutral_headings") | word_list("stop_words")
_WORD = re.compile(r"[^\W\d_]+")
_CELL = re.compile(r"(?<!\\)\|")


@lru_cache(maxsize=1024)
def context_of(source: str, title: str) -> str:
    """A file named like README says nothing, so its folder stands in for it."""
    path, parts = PurePosixPath(source), title.split(JOINT)
    name = next((each for each in (path.stem, path.parent.name) if not _is_neutral(each)), "")
    parts = parts[parts[0] in (path.stem, path.name) :]
    told = set(_WORD.findall(name.casefold())) <= set(_WORD.findall(" ".join(parts).casefold()))
    return JOINT.join(opening(part, PART_CHARS) for part in [name] * (not told) + parts)


def in_context(context: str | None, text: str) -> str:
    """A row of a table takes its columns' names."""
    if not context:
        return text
    above, _, header = context.rpartition(JOINT)
    names, values = cells(header.removesuffix(":")), cells(text)
    if 1 < len(names) == len(values):
        named = (f"{name}: {value}" if name else value for name, value in zip(names, values, strict=True) if value)
        return in_context(above, "; ".join(named))
    return prefix(context) + text


def prefix(context: str) -> str:
    return f"{context.removesuffix(':')}: "


def cells(row: str) -> list[str]:
    return [cell.strip() for cell in _CELL.split(row.strip().removeprefix("|").removesuffix("|"))]


@lru_cache(maxsize=1024)
def subject_of(context: str) -> str | None:
    """What a line with no subject of its own is about. None is the user.

    "Mum" and "Bill" look like any other word, so a heading counts as the user's only if it plainly is.
    """
    parts = [part.removesuffix(":") for part in context.split(JOINT) if not _is_neutral(part) and "|" not in part]
    return max(reversed(parts), key=name_likeness, default=None)


def name_likeness(heading: str) -> int:
    """2 for a few words of which the dictionary lacks one, 1 for two or three capitals, and otherwise 0."""
    words = _WORD.findall(heading)
    if not 0 < len(words) <= 3:
        return 0
    if any(not {word.lower(), word.lower().removesuffix("s")} & lexicon().keys() for word in words):
        return 2
    return int(len(words) > 1 and heading.istitle())


def _is_neutral(heading: str) -> bool:
    for _, start, end in reversed(find_dates(heading, date(2000, 1, 1))):
        heading = heading[:start] + heading[end:]
    return set(_WORD.findall(heading.lower())) <= _NEUTRAL
