"""Sets the pieces of a file as it is against those that the store has of it."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import NamedTuple

from hmr.store import synced
from hmr.store.database import Database
from hmr.store.memories import MemoryRow
from hmr.text.words import terms

# The share of their words that two pieces have in common, if one is an edit of the other.
ALIKE_IN_PLACE, ALIKE_ELSEWHERE = 0.4, 0.65
# A word in more pieces than this is no clue to which was edited, and a piece in more files none to which was renamed.
COMMON_WORD, COMMON_PIECE = 30, 5
CLUES = 50


class Old(NamedTuple):
    row: MemoryRow
    filed: MemoryRow
    """As the file last had it."""
    own: set[str]
    """The columns that the user has changed."""


class Matches(NamedTuple):
    """New pieces are known by their positions."""

    same: dict[int, Old]
    edited: dict[int, Old]
    gone: list[Old]


def old_piece(db: Database, row: MemoryRow) -> Old:
    theirs: dict[str, object] = {}
    for _, by_import, columns in synced.edits_of(db, row):
        if not by_import:
            theirs = {name: was for name, (was, _) in columns.items()} | theirs
    return Old(row, row._replace(**theirs), {name for name in theirs if theirs[name] != getattr(row, name)})  # type: ignore[arg-type]


def match(olds: Sequence[Old], news: dict[int, MemoryRow]) -> Matches:
    left, same = dict(enumerate(olds)), {}
    ways: tuple[Callable[[MemoryRow], Hashable], ...] = (lambda row: (row.content, row.title), lambda row: row.content)
    for key in ways:
        waiting = defaultdict(list)
        for at, old in reversed(left.items()):
            waiting[key(old.filed)].append(at)
        for number, new in news.items():
            if number not in same and waiting[key(new)]:
                same[number] = left.pop(waiting[key(new)].pop())
    edited: dict[int, Old] = {}
    for _, number, at in sorted(_alike(left, {n: new for n, new in news.items() if n not in same}), reverse=True):
        if number not in edited and at in left:
            edited[number] = left.pop(at)
    return Matches(same, edited, list(left.values()))


def former_path(db: Database, news: Sequence[MemoryRow], missing: set[str]) -> str | None:
    """The missing file that most of these pieces were in."""
    clues, votes = news[:: len(news) // CLUES + 1], Counter[str]()
    for new in clues:
        if len(paths := synced.paths_with(db, new.content, COMMON_PIECE + 1)) <= COMMON_PIECE:
            votes.update(missing.intersection(paths))
    return next((path for path, count in votes.most_common(1) if count >= len(clues) / 4), None)


def _alike(olds: dict[int, Old], news: dict[int, MemoryRow]) -> Iterator[tuple[float, int, int]]:
    words = {at: set(terms(old.filed.content)) for at, old in olds.items()}
    holders = defaultdict(list)
    for at, own in words.items():
        for word in own:
            holders[word].append(at)
    for number, new in news.items() if olds else ():
        own = set(terms(new.content))
        for at in {at for word in own if len(holders[word]) <= COMMON_WORD for at in holders[word]}:
            share, in_place = 2 * len(own & words[at]) / (len(own) + len(words[at])), olds[at].filed.title == new.title
            if share >= (ALIKE_IN_PLACE if in_place else ALIKE_ELSEWHERE):
                yield share + in_place / 5, number, at
