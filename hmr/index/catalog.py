"""One array per attribute, indexed by passage key, so that filters and ranking need no SQL.

Key 0 is never used, so it can stand for "none".
"""

import copy
import json
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from hmr.store import passages
from hmr.store.database import Database
from hmr.store.memories import IS_PIECE
from hmr.text.names import fold
from hmr.times import FOREVER

Keys = NDArray[np.int64]
Mask = NDArray[np.bool_]
Array = NDArray[Any]


def grown(array: Array, size: int) -> Array:
    """The array with at least `size` rows, and some to spare so that growing stays rare."""
    if size <= len(array):
        return array
    larger = np.zeros((size + size // 4 + 64, *array.shape[1:]), array.dtype)
    larger[: len(array)] = array
    return larger


def best(keys: Keys, scores: Array, count: int) -> Keys:
    """The `count` highest-scoring keys, in no order."""
    return keys if len(keys) <= count else keys[np.argpartition(scores, -count)[-count:]]


_INTEGERS = {
    "p.memory": np.int32,
    "p.known_from": np.int64,
    "p.known_to": np.int64,
    "p.start": np.int32,
    "p.end": np.int32,
    "p.length": np.int32,
    "p.whole": np.bool_,
    "p.asks": np.bool_,
    "p.personal": np.bool_,
    "p.date_start": np.int32,
    "p.date_end": np.int32,
    "p.other_date_start": np.int32,
    "p.other_date_end": np.int32,
    "m.pinned": np.bool_,
    "m.trusted": np.bool_,
    "m.follows_facts": np.bool_,
    "m.occurred_at": np.int64,
    "s.listed": np.bool_,
    "s.holds_from": np.int64,
    "s.holds_to": np.int64,
    "s.changed_at": np.int64,
}
LABELS = ("type", "tier", "namespace", "project", "speaker", "session", "tags")
_OTHERS = ("confidence", *LABELS)
Rows = list[tuple[str, str]]


def read_rows(db: Database, memories: Collection[int] | None = None) -> Iterator[Rows]:
    """What the catalog holds of these memories, or of all."""
    others = [f"iif({IS_PIECE}, NULL, m.session)" if name == "session" else f"m.{name}" for name in _OTHERS]
    return passages.attributes(db, _INTEGERS, others, memories)


class Vocabulary:
    """Numbers the values of a label. None is 0."""

    def __init__(self, *, exact: bool) -> None:
        self._normalise = str if exact else fold
        self._codes: dict[str, int] = {}
        self.names: list[str] = [""]

    def find(self, name: str) -> int:
        return self._codes.get(self._normalise(name), -1)

    def add(self, name: str | None) -> int:
        if name is None:
            return 0
        code = self._codes.setdefault(self._normalise(name), len(self.names))
        if code == len(self.names):
            self.names.append(name)
        return code


class Extents:
    """The first and last passage of each memory or session, so that finding its passages needs no scan of them all."""

    def __init__(self) -> None:
        self._ends: Array = np.zeros((1, 2), np.int32)

    def widen(self, owners: Array, keys: Keys) -> None:
        self._ends = grown(self._ends, int(owners.max(initial=0)) + 1)
        fresh = self._ends[owners, 0] == 0
        self._ends[owners[fresh], 0] = keys[fresh]
        np.minimum.at(self._ends[:, 0], owners, keys.astype(np.int32))
        np.maximum.at(self._ends[:, 1], owners, keys.astype(np.int32))

    def find(self, column: Array, owners: Iterable[int]) -> Keys:
        found = [np.zeros(0, np.int64)]
        for owner in owners:
            first, last = self._ends[owner].tolist() if owner < len(self._ends) else (0, 0)
            found.append(first + (column[first : last + 1] == owner).nonzero()[0])
        return np.sort(np.concatenate(found))


class Catalog:
    """A row whose `memory` is 0 is empty.

    `before` and `after` are the neighbouring turns, where both are a single passage. `opens` marks the start of
    a session.
    """

    def __init__(self, db: Database, saved: Mapping[str, Any] | None = None) -> None:
        self.size = 1
        self.labels = {label: Vocabulary(exact=label in ("session", "tags")) for label in LABELS}
        kinds: dict[str, type] = {name[2:]: kind for name, kind in _INTEGERS.items()}
        kinds |= dict.fromkeys([*LABELS, "before", "after"], np.int32) | {"confidence": np.float32, "opens": np.bool_}
        self._columns: dict[str, Array] = {name: np.zeros(1, kind) for name, kind in kinds.items()}
        self._tagged: dict[str, list[int]] = defaultdict(list)
        self._tag_lists_read = 1
        self._extents = {"memory": Extents(), "session": Extents()}
        if saved:
            self._restore(saved)
        else:
            self._load(read_rows(db))
            self._link(np.flatnonzero(self["session"]))
        self.memories = int(np.count_nonzero(np.bincount(self["memory"])[1:]))
        self.changes = 0

    def __getitem__(self, name: str) -> Array:
        return self._columns[name][: self.size]

    def refresh(self, memories: Collection[int], rows: Iterable[Rows]) -> Keys:
        """Takes these memories' rows as they now are. Returns the passages that are gone."""
        had = self.passages_of(memories)
        sessions = set(self["session"][had].tolist())
        self.memories -= len(set(self["memory"][had].tolist()))
        for column in self._columns.values():
            column[had] = 0
        has = self._load(rows)
        self.memories += len(set(self["memory"][has].tolist()))
        self.changes += max(len(had), len(has))
        if sessions := (sessions | set(self["session"][has].tolist())) - {0}:
            self._link(self._extents["session"].find(self["session"], sessions))
        return np.compress(self["memory"][had] == 0, had)

    def passages_of(self, memories: Collection[int]) -> Keys:
        return self._extents["memory"].find(self["memory"], memories)

    def labelled(self, label: str, name: str) -> Array:
        return np.asarray(self[label] == self.labels[label].find(name))

    def tagged(self, tag: str) -> Array:
        """A mask of the passages whose memory has this tag."""
        lists = self.labels["tags"].names
        for code in range(self._tag_lists_read, len(lists)):
            for name in json.loads(lists[code]):
                self._tagged[fold(name)].append(code)
        self._tag_lists_read = len(lists)
        return _among(self["tags"], self._tagged.get(fold(tag), []))

    def overridden(self, changes: Mapping[int, Mapping[str, Any]]) -> Self:
        """A copy in which some memories have other values, for looking at the past."""
        other = copy.copy(self)
        other._columns = {name: self[name].copy() for name in self._columns}
        other._tagged, other._tag_lists_read = defaultdict(list), 1
        keys = self.passages_of(changes)
        rows = [changes[memory] for memory in self["memory"][keys].tolist()]
        for name in rows[0] if rows else ():
            other._fill(name, keys, [row[name] for row in rows])
        return other

    def within(self, wanted: Mask) -> Self:
        """A copy in which the other passages were never known, so that no selection has them."""
        other = copy.copy(self)
        other._columns = self._columns | {"known_to": np.where(wanted, self["known_to"], -FOREVER)}
        other._tagged, other._tag_lists_read = defaultdict(list), 1
        return other

    def state(self) -> dict[str, Any]:
        """Labels are numbered afresh, which leaves out those of erased memories."""
        state: dict[str, Any] = {**self._columns, "size": self.size}
        for label, vocabulary in self.labels.items():
            used, codes = np.unique(self._columns[label], return_inverse=True)
            state |= {label: codes.astype(np.int32), f"{label} names": [vocabulary.names[code] for code in used[1:]]}
        return state

    def _restore(self, saved: Mapping[str, Any]) -> None:
        self.size, self._columns = saved["size"], {name: saved[name] for name in self._columns}
        for label, vocabulary in self.labels.items():
            for name in saved[f"{label} names"]:
                vocabulary.add(name)
        keys = np.flatnonzero(self["memory"])
        for name, extents in self._extents.items():
            extents.widen(self[name][keys], keys)

    def _load(self, rows: Iterable[Rows]) -> list[int]:
        loaded: list[int] = []
        for lot in rows:
            spaced, listed = zip(*lot, strict=True)
            keys, *integers = np.fromstring(" ".join(spaced), np.int64, sep=" ").reshape(len(lot), -1).T
            others = zip(*json.loads(f"[{','.join(listed)}]"), strict=True)
            self.size = max(self.size, int(keys.max()) + 1)
            if self.size > len(self._columns["memory"]):
                self._columns = {name: grown(column, self.size) for name, column in self._columns.items()}
            for name, numbers in zip(_INTEGERS, integers, strict=True):
                self._columns[name[2:]][keys] = numbers
            for name, values in zip(_OTHERS, others, strict=True):
                self._fill(name, keys, values)
            for name, extents in self._extents.items():
                extents.widen(self[name][keys], keys)
            loaded += keys.tolist()
        return loaded

    def _fill(self, name: str, keys: Keys, values: Sequence[Any]) -> None:
        if name in self.labels:
            codes = {value: self.labels[name].add(value) for value in dict.fromkeys(values)}
            values = list(map(codes.get, values))
        self._columns[name][keys] = values

    def _link(self, keys: Keys) -> None:
        """Chain the passages of whole sessions, in the order their memories were saved."""
        keys = keys[self["known_to"][keys] == FOREVER]
        keys = keys[np.lexsort((keys, self["memory"][keys], self["session"][keys]))]
        same = self["session"][keys[:-1]] == self["session"][keys[1:]]
        self["opens"][keys] = np.append(True, ~same)[: len(keys)]
        same &= self["whole"][keys[:-1]] & self["whole"][keys[1:]]
        self["before"][keys] = self["after"][keys] = 0
        self["after"][keys[:-1][same]] = keys[1:][same]
        self["before"][keys[1:][same]] = keys[:-1][same]


def _among(column: Array, values: Collection[int]) -> Array:
    return column == next(iter(values)) if len(values) == 1 else np.isin(column, list(values))
