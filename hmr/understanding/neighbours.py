"""Finds the memories that a new one could contradict."""

from typing import NamedTuple

import numpy as np

from hmr.extraction.statements import Statement
from hmr.index.arrays import best
from hmr.index.vectors import Surroundings, similarity
from hmr.models.embedder import Floats
from hmr.store import claims, unread
from hmr.store.claims import Claim
from hmr.store.memories import MemoryRow
from hmr.workspace import Workspace

BY_MEANING = 5
BY_WORDS = 5
UNRELATED = 0.3
CROWDED = 0.4


class Neighbours(NamedTuple):
    similarities: dict[int, float]
    """By memory; 0 for one that was found by its words or its facts."""
    crowded: bool
    """Where many notes are alike, being alike is no sign of anything."""


def neighbours(
    workspace: Workspace, row: MemoryRow, vector: Floats | None, stated: list[tuple[Claim, Statement]]
) -> Neighbours:
    """Only in the same project, since a project supersedes nothing outside it."""
    index, catalog = workspace.index, workspace.index.catalog
    allowed = catalog["trusted"] & catalog["listed"] & (catalog["memory"] != row.key)
    allowed &= catalog.labelled("project", row.project) if row.project else catalog["project"] == 0
    found: dict[int, float] = {}
    for claim, statement in stated[:BY_WORDS]:
        rarity = np.zeros(catalog.size, np.float32)
        for term in statement.scope | statement.former | statement.value_terms:
            keys = index.keywords.postings(term).keys
            rarity[keys] += 1 / np.log(len(keys) + 2)
        matched = np.flatnonzero(allowed & (rarity > 0))
        newest_of_the_best = best(matched, rarity[matched] + matched / catalog.size / 1000, BY_WORDS)
        found |= dict.fromkeys(catalog["memory"][newest_of_the_best].tolist(), 0.0)
        found |= dict.fromkeys(
            claims.memories_stating_alike(workspace.db, claim._replace(kind=statement.kind), BY_WORDS), 0.0
        )
    if vector is not None and workspace.embedding.stored:
        keys = Surroundings(index.vectors, vector).nearest(allowed, BY_MEANING)
        similarities = similarity(index.vectors.cosines(vector, keys), workspace.embedding.stored.floor)
        pairs = zip(catalog["memory"][keys].tolist(), similarities.tolist(), strict=True)
        found |= {key: alike for key, alike in pairs if alike >= UNRELATED}
    # One that is still unread will meet this one in its own turn.
    waiting = unread.among(workspace.db, found)
    ready = {key: alike for key, alike in found.items() if key != row.key and key not in waiting}
    return Neighbours(ready, crowded=sum(alike >= CROWDED for alike in found.values()) > 2)
