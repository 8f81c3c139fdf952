"""Reads the examples. The judge's are split into a part to train on and a part to choose cut-offs on."""

import json
import zlib
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any, NamedTuple

from hmr import Settings
from hmr.models.cache import load_network
from hmr.models.embedder import unit
from hmr.models.network import Floats

BASE = "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli"
EMBEDDER = "sentence-transformers/all-MiniLM-L6-v2"
DATA = Path(__file__).with_name("data")
HELD_OUT_STORES = 4
# The half-year of the people in data/questions.
FIRST_DAY, TODAY = datetime(2026, 1, 1, tzinfo=UTC), datetime(2026, 7, 1, tzinfo=UTC)
# The keys of a line's later notes, and how each stands to the line's first note.
LABELS = {
    "replaces": "replaces",
    "partly": "partly",
    "same": "same",
    "coexists": "coexists",
    "coexists2": "coexists",
    "near": "coexists",
}

Row = dict[str, Any]


class Pair(NamedTuple):
    later: str
    earlier: str
    label: str


class Store:
    """Notes in the order in which they were saved. A note is known by its position."""

    def __init__(self, notes: list[Row]) -> None:
        self.notes = notes
        vectors = embed([note["text"] for note in notes])
        self.cosine = vectors @ vectors.T

    def pair(self, later: int, earlier: int) -> Pair:
        new, old = self.notes[later], self.notes[earlier]
        label = next((key for key in ("replaces", "partly", "same") if old["id"] in new.get(key, ())), "coexists")
        return Pair(new["text"], old["text"], label)

    def nearest(self, later: int) -> list[int]:
        """The earlier notes of the same project, nearest first."""
        earlier = [at for at in range(later) if self.notes[at]["project"] == self.notes[later]["project"]]
        return sorted(earlier, key=lambda at: -self.cosine[later, at])

    def examples(self, neighbours: int, floor: float) -> Iterator[Pair]:
        """Every labelled pair, and as negatives each note's nearest notes that still hold."""
        changed: set[int] = set()
        for later in range(len(self.notes)):
            holding = [at for at in self.nearest(later) if at not in changed]
            for rank, earlier in enumerate(holding):
                pair = self.pair(later, earlier)
                if pair.label != "coexists" or (rank < neighbours and self.cosine[later, earlier] >= floor):
                    yield pair
                # A changed note makes no safe negative: later notes may contradict it without listing it.
                if pair.label in ("replaces", "partly"):
                    changed.add(earlier)


def embed(texts: Sequence[str]) -> Floats:
    return unit(load_network("embedder", EMBEDDER, Settings().cache_path).run(texts))


def read(path: Path) -> list[Row]:
    return [json.loads(line) for line in path.read_text("utf-8").splitlines()]


def lines(*, held_out: bool) -> list[Row]:
    """A tenth of the lines is held out, by a hash of the first note, so new data moves no line across."""
    every = [line for path in sorted(DATA.glob("pairs/*.jsonl")) for line in read(path)]
    return [line for line in every if (zlib.crc32(line["first"].encode()) % 10 == 0) == held_out]


def pairs(line: Row) -> dict[str, Pair]:
    return {key: Pair(line[key], line["first"], label) for key, label in LABELS.items() if line.get(key)}


def stores(*, held_out: bool) -> list[Store]:
    return [Store(read(path)) for path in _store_paths(held_out=held_out)]


def _store_paths(*, held_out: bool) -> list[Path]:
    paths = sorted(DATA.glob("stores/*.jsonl"), key=lambda path: zlib.crc32(path.name.encode()))
    return paths[:HELD_OUT_STORES] if held_out else paths[HELD_OUT_STORES:]


def projects(part: str) -> dict[str, list[Row]]:
    """Each person's `notes` or `prompts`."""
    return {path.name.partition(".")[0]: read(path) for path in sorted(DATA.glob(f"projects/*.{part}.jsonl"))}


class Person(NamedTuple):
    name: str
    notes: list[Row]
    """In the order saved, each with its `occurred_at`."""
    questions: list[Row]
    unseen: bool
    """Neither the judge nor the reader is trained on this person."""


def people() -> Iterator[Person]:
    """A store or a project's notes, with the extra notes of its questions put in their places."""
    trained_on = {path.stem for path in _store_paths(held_out=False)}
    for path in sorted(DATA.glob("questions/*.jsonl")):
        own = DATA / "stores" / path.name
        notes, rows = read(own if own.exists() else DATA / f"projects/{path.stem}.notes.jsonl"), read(path)
        step = (TODAY - FIRST_DAY) / (len(notes) + 1)
        dated = [
            row
            | {
                "occurred_at": FIRST_DAY
                + step * ({"after": row["id"]} | row)["after"]
                + timedelta(hours=row["id"] / 100)
            }
            for row in notes + rows
            if "text" in row
        ]
        dated.sort(key=lambda row: row["occurred_at"])
        yield Person(path.stem, dated, [row for row in rows if "query" in row], path.stem not in trained_on)
