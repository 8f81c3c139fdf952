"""The order in which notes get a place in a briefing: standing ones before events, and each topic in turn."""

from collections import Counter
from typing import NamedTuple

import numpy as np

from hmr.facts.timeline import Timeline
from hmr.index.catalog import Array, Keys, Mask, best
from hmr.index.embedding import Embedding
from hmr.index.vectors import Vectors, similarity
from hmr.search import kinds
from hmr.search.kinds import KINDS
from hmr.search.selection import Selection
from hmr.store.memories import DICTATED, MemoryRow
from hmr.times import DAY

# What a note of each kind is worth to a newcomer.
WORTH = {"rule": 1, "decision": 0.8, "trap": 0.9, "fact": 0.5, "preference": 1, "plan": 0.2, "event": 0, "personal": 0}
STANDING = 0.3
# When there is too little room, how the kinds share it. Any other has 1.
SHARES = {"rule": 5, "decision": 2.5, "trap": 2.5, "preference": 1.5}
# A note with no project enters a project's briefing only if it is this surely about how to work.
HOW_TO_WORK, SURELY_WORK = ("rule", "decision", "trap", "preference"), 0.6
# A note is left out as private from this chance: if it has no project, and if it is the project's own.
PRIVATE, OWN_PRIVATE = 0.2, 0.6
SAME_TOPIC = 0.55
LATELY = 14 * DAY
# Past this many in the project, or with none, only the newest and the likeliest by their vectors are read.
MOST_READ, NEWEST_READ = 1000, 100
MOST_IN_TOPICS = 400
MOST_CHANGES = 50


class Note(NamedTuple):
    row: MemoryRow
    passage: int
    kind: str
    """One of KINDS, or `change`."""
    worth: float


def first_passages(selection: Selection, among: Mask) -> Keys:
    """In the order in which their memories were saved."""
    keys = np.flatnonzero(selection.holding & among)
    return keys[np.unique(selection.catalog["memory"][keys], return_index=True)[1]]


def in_order(
    selection: Selection, among: Mask, timeline: Timeline, vectors: Vectors, embedding: Embedding
) -> tuple[list[Note], int]:
    """Also returns how many of the project's notes were not read."""
    catalog, project = selection.catalog, timeline.project
    vectors.present(catalog.size)  # It makes room for passages that have none yet.
    general = first_passages(selection, among & (catalog["project"] == 0))
    own = first_passages(selection, among & (catalog["project"] > 0)) if project else general[:0]
    readable = vectors if embedding.made_by_default else None
    keys = np.concatenate([_to_read(own, readable), _to_read(general, readable)])
    rows = list(map(timeline.row, catalog["memory"][keys].tolist()))
    chances = kinds.chances(rows, readable.of(keys) if readable else None)
    is_own = catalog["project"][keys] > 0

    worth = chances @ np.array([WORTH[kind] for kind in KINDS])
    private = chances[:, KINDS.index("personal")]
    if not project:
        wanted, worth = np.ones(len(keys), np.bool_), worth + private / 2
    elif is_own.any() and (private[is_own] >= OWN_PRIVATE).mean() > 0.5:  # The project is itself a private matter.
        wanted, worth = is_own | _about_work(chances), worth + is_own * private / 2
    else:
        wanted = np.where(is_own, private < OWN_PRIVATE, _about_work(chances))

    changes, notes = _changes(selection, timeline), []
    for at in np.flatnonzero(wanted).tolist():
        row, kind, value = rows[at], KINDS[chances[at].argmax()], float(worth[at])
        if row.key in changes:
            kind, value = "change", max(value, WORTH["decision"])
        value = max(value, 1) if row.source == DICTATED else value / (1 + (row.tier == "short_term"))
        notes.append(Note(row, int(keys[at]), kind, value))
    notes.sort(key=lambda note: (-round(note.worth, 2), -note.row.occurred_at, -note.row.key))
    standing = [note for note in notes if note.worth >= STANDING]
    passing = sorted(notes[len(standing) :], key=lambda note: -note.row.occurred_at)
    floor = embedding.stored.floor if embedding.stored else 0
    return _by_topic(_by_kind(standing), vectors, floor) + passing, max(0, len(own if project else general) - MOST_READ)


def _about_work(chances: Array) -> Mask:
    about_work = chances[:, [KINDS.index(kind) for kind in HOW_TO_WORK]].sum(axis=1)
    return np.asarray((about_work >= SURELY_WORK) & (chances[:, KINDS.index("personal")] < PRIVATE))


def _to_read(keys: Keys, vectors: Vectors | None) -> Keys:
    if len(keys) <= MOST_READ or not vectors:
        return keys[-MOST_READ:]
    worth, older = np.array([WORTH[kind] for kind in KINDS], np.float32), keys[:-NEWEST_READ]
    promise = vectors.cosines(kinds.weights().vector @ (worth - worth.mean()), older)
    return np.concatenate([best(older, promise, MOST_READ - NEWEST_READ), keys[-NEWEST_READ:]])


def _changes(selection: Selection, timeline: Timeline) -> set[int | None]:
    """The memories that have lately replaced another."""
    catalog = selection.catalog
    ended = np.unique(catalog["memory"][selection.faded & (catalog["holds_to"] > timeline.as_of - LATELY)])
    return {timeline.standing(timeline.row(key)).successor for key in ended[-MOST_CHANGES:].tolist()}


def _by_kind(notes: list[Note]) -> list[Note]:
    """Takes notes best first, and deals out places as seats are dealt to parties."""
    seats: Counter[str] = Counter()
    claims = []
    for note in notes:
        seats[note.kind] += 1
        claims.append(SHARES.get(note.kind, 1) * note.worth / seats[note.kind])
    return [notes[at] for at in np.argsort(np.negative(claims), kind="stable")]


def _by_topic(notes: list[Note], vectors: Vectors, floor: float) -> list[Note]:
    """Takes notes best first. Each joins the nearest topic that a better one began, if that is near enough."""
    leading = notes[:MOST_IN_TOPICS]
    own = vectors.of(np.array([note.passage for note in leading], np.int64))
    alike = similarity(np.einsum("ik,jk->ij", own, own), floor)
    sizes: Counter[int] = Counter()
    namespaces: set[str | None] = set()
    turns = []
    for at, note in enumerate(leading):
        topics = list(sizes)
        nearest = topics[alike[at, topics].argmax()] if topics else at
        topic = nearest if alike[at, nearest] >= SAME_TOPIC else at
        # The caller's own topics, its namespaces, each get their first place before the rest.
        turns.append(sizes[topic] if note.row.namespace in namespaces else -1)
        sizes[topic] += 1
        namespaces.add(note.row.namespace)
    return [leading[at] for at in np.argsort(turns, kind="stable")] + notes[len(leading) :]
