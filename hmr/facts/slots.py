"""Slots with their periods worked out, kept from one request to the next."""

from functools import cached_property

from hmr.facts.periods import periods, shares
from hmr.store import claims
from hmr.store.database import Database

MOST_CACHED_CLAIMS = 10_000


class Slot:
    """One slot's periods. Working them out takes as long as its history is."""

    def __init__(self, db: Database, slot: str, known_at: int) -> None:
        accepted = [claim for claim in claims.in_slot(db, slot, known_at) if claim.state == "accepted"]
        self.size = len(accepted) + 1
        self.periods = periods(accepted, claims.replacements_in(db, slot, known_at))
        self.shares = shares(self.periods)

    @cached_property
    def outline(self) -> set[tuple[int, ...]]:
        """What it means for its memories: where two outlines differ, those memories stand differently."""
        found = (share for each in self.shares.values() for share in each)
        return {(share.claims[0].memory, share.valid_from, share.valid_to, share.replaced) for share in found}


class Slots:
    """The slots that were used last."""

    def __init__(self) -> None:
        self._kept: dict[str, Slot] = {}
        self._size = 0

    def get(self, db: Database, name: str, known_at: int) -> Slot:
        self.put(name, slot := self._kept.get(name) or Slot(db, name, known_at))
        return slot

    def put(self, name: str, slot: Slot) -> None:
        self._size += slot.size - (self._kept.pop(name).size if name in self._kept else 0)
        self._kept[name] = slot
        while self._size > MOST_CACHED_CLAIMS + slot.size:
            self._size -= self._kept.pop(next(iter(self._kept))).size
