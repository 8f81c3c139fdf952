"""Has the trained judge set each new note against its nearest ones: in the background, or when asked."""

import logging
import re
import threading
import time
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from hmr.errors import ModelUnavailable, TextRefused
from hmr.extraction.protocols import Judge, Note
from hmr.extraction.trained_judge import CUTOFFS, TrainedJudge, may_restate
from hmr.facts import verdicts
from hmr.facts.timeline import Timeline
from hmr.facts.verdicts import Decision
from hmr.index.embedding import Embedding
from hmr.index.search_index import SearchIndex
from hmr.jobs import Runner
from hmr.operations.embed import Indexer
from hmr.operations.pipeline import is_judged
from hmr.operations.supersede import Comparer, note_of
from hmr.records import ModelStatus
from hmr.settings import Settings
from hmr.store import claims, memories, queues
from hmr.store.database import Database
from hmr.store.memories import MemoryRow
from hmr.store.queues import Queue
from hmr.text.context import in_context, name_likeness, subject_of
from hmr.text.words import terms
from hmr.times import FOREVER
from hmr.transaction import Reader, Writer

log = logging.getLogger(__name__)

QUEUES: tuple[Queue, ...] = ("judge", "judge_bulk")
RETRY_SECONDS = 900
LOOK_AGAIN_SECONDS = 0.25
# A recall waits this long for a verdict on one of the last few notes, if that was saved within so many microseconds.
LONGEST_WAIT = 0.5
JUST_SAVED, JUST_NOW = 3, 10_000_000
# Ten minutes. An import that gives no dates takes about that long.
TOGETHER = 600_000_000
# Of a long note, only this many passages look for neighbours.
MOST_PASSAGES = 3
_ALONE = "The rules notice change alone."


class Pair(NamedTuple):
    earlier: MemoryRow
    later: MemoryRow
    notes: tuple[Note, Note]
    whole: bool
    """False if either note is only a passage of its memory."""


@dataclass
class Judging:
    settings: Settings
    reader: Reader
    writer: Writer
    index: SearchIndex
    embedding: Embedding
    indexer: Indexer
    comparer: Comparer
    jobs: Runner
    _judge: Judge[Note] | None = None
    _problem: str | None = None
    _retry_at: float = 0
    _wanted: list[int] = field(default_factory=list)
    _progress: threading.Condition = field(default_factory=threading.Condition)

    def status(self) -> ModelStatus:
        if not self.settings.judge:
            return ModelStatus(state="off", detail=f"HMR_JUDGE is off. {_ALONE}")
        if self._judge:
            return ModelStatus(state="ready", detail=CUTOFFS.base)
        if self._problem:
            return ModelStatus(state="unavailable", detail=f"{self._problem} {_ALONE} New notes wait for the judge.")
        return ModelStatus(state="loading", detail=f"The first time, this takes some minutes. {_ALONE}")

    def is_fetched(self) -> bool:
        """Or will not be. Until then, the network and the processor are the embedder's and the judge's."""
        return self.embedding.usable and self.status().state != "loading"

    def waiting(self, db: Database) -> int:
        """A judge that is out of reach holds up nothing, so its queues aren't counted."""
        set_aside = self.jobs.set_aside("judge")
        return (
            sum(queues.count(db, queue, set_aside) for queue in QUEUES)
            if self.settings.judge and not self._problem
            else 0
        )

    def step(self) -> float | None:
        """The background job."""
        if not self.embedding.usable:
            return None  # The embedder comes first, and wakes this job.
        if not self._judge:
            return self._load()
        set_aside = self.jobs.set_aside("judge")
        with self.reader.view() as timeline:
            db = timeline.db
            keys = [*queues.among(db, "judge", self._wanted) - set_aside, *queues.first(db, "judge", 1, set_aside)]
            bulk = [] if keys else queues.first(db, "judge_bulk", 1, set_aside)
            if not (keys or bulk):
                return self.jobs.rest("judge", set_aside)
            unread, coming = queues.first(db, "rules", 1, self.jobs.set_aside("rules")), self.indexer.waiting()
            key = (keys or bulk)[0]
            if (bulk and (unread or len(coming))) or unread == [key] or key in self.index.catalog["memory"][coming]:
                return LOOK_AGAIN_SECONDS
        self.jobs.attempt("judge", {key: key}, lambda lot: self._judge_queued(lot[0]))
        return 0

    def wait_for_verdicts(self, results: Collection[int]) -> bool:
        """Waits briefly if a note that was just saved may change these results. False if there is none."""
        if not self._judge:
            return False
        with self.reader.view() as timeline:
            fresh = map(timeline.row, queues.newest(timeline.db, "judge", JUST_SAVED))
            wanted = [
                row.key
                for row in fresh
                if timeline.as_of - row.known_from < JUST_NOW
                and any(pair.earlier.key in results for pair in self._pairs(timeline, row))
            ]
        if not wanted:
            return False
        self._wanted = wanted
        with self._progress:
            self._progress.wait_for(lambda: not self._any_queued(wanted), LONGEST_WAIT)
        return True

    def decisions_on(self, key: int, *, bulk: bool = False) -> Iterator[Decision]:
        """What the judge makes of one memory, the likeliest change first. Each comes inside the writer's turn."""
        if not (judge := self._judge):
            raise ModelUnavailable(f"The judge is {(status := self.status()).state}. {status.detail}")
        with self.reader.view() as timeline:
            pairs = self._pairs(timeline, timeline.row(key)) if memories.exists(timeline.db, key) else []
        for earlier, later, notes, whole in pairs:
            # The lines of one file or one large batch are all asserted together, so their order tells of no change.
            together = (bulk and later.occurred_at - earlier.occurred_at < TOGETHER) or _in_one_file(earlier, later)
            [verdict] = [None] if together and not may_restate(*notes) else judge.judge([notes])
            if verdict and (whole if verdict.outcome == "restates" else not together):
                with self.writer.turn() as timeline:
                    if all(_is_as_it_was(timeline.db, row) for row in (earlier, later)):
                        outcome = verdict.outcome if whole else "outdates"
                        yield from list(verdicts.decisions(timeline, earlier, later, outcome, verdict.reason))

    def _load(self) -> float:
        if time.monotonic() >= self._retry_at:
            try:
                self._judge, self._problem = TrainedJudge(self.settings.cache_path), None
                log.info("The judge is ready.")
                return 0
            except ModelUnavailable as error:
                log.warning("%s %s", error, _ALONE)
                self._problem, self._retry_at = str(error), time.monotonic() + RETRY_SECONDS
        return self._retry_at - time.monotonic()

    def _judge_queued(self, key: int) -> None:
        with self.reader.view() as timeline:
            row = timeline.row(key) if memories.exists(timeline.db, key) else None
            bulk = not queues.among(timeline.db, "judge", [key])
            if row and self.index.first_vector(key) is None:
                raise TextRefused("It has no vector yet, so its neighbours cannot be found.")
        for decision in self.decisions_on(key, bulk=bulk):
            with self.writer.transaction() as ledger:
                verdicts.carry_out(ledger, decision)
        with self.writer.transaction() as ledger:
            for queue in QUEUES if row and _is_as_it_was(ledger.db, row) else ():
                queues.remove(ledger.db, queue, key)
        with self._progress:
            self._progress.notify_all()

    def _any_queued(self, keys: list[int]) -> bool:
        with self.reader.view() as timeline:
            return bool(queues.among(timeline.db, "judge", keys))

    def _pairs(self, timeline: Timeline, row: MemoryRow) -> list[Pair]:
        """With the nearest notes that were there when it was written. Later ones meet it in their own turn."""
        if not (is_judged(row) and timeline.standing(row).listed):
            return []
        catalog, vectors = self.index.catalog, self.index.vectors
        live = (catalog["known_to"] == FOREVER) & vectors.present(catalog.size)
        own = catalog.passages_of([row.key])
        allowed = self.comparer.peers(row) & live & (catalog["known_from"] <= row.known_from)
        allowed &= (catalog["holds_to"] > row.valid_from) & ((catalog["session"] == 0) | (catalog["speaker"] == 0))
        names, named = timeline.names_of_user(), _has_named_facts(timeline.db, row)
        pairs: list[Pair] = []
        seen = set(timeline.wordings(row.key))
        for passage in own[live[own]][:MOST_PASSAGES]:
            vector, wanted = vectors.of(np.array([passage]))[0], len(pairs) + CUTOFFS.neighbours
            for near in self.comparer.nearest(vector, allowed, 4 * CUTOFFS.neighbours, CUTOFFS.floor):
                other = timeline.row(int(catalog["memory"][near]))
                if (
                    len(pairs) == wanted
                    or other.key in seen
                    or _speaker(other) != _speaker(row)
                    or not (is_judged(other) and _may_meet(row, other) and _may_meet(other, row))
                ):
                    continue
                seen.update(timeline.wordings(other.key))
                # Two memories with named facts meet in their slots, which are exact.
                if not (named and _has_named_facts(timeline.db, other)):
                    sides = sorted([(row, passage), (other, near)], key=lambda side: (side[0].valid_from, side[0].key))
                    earlier, later = (
                        _passage_of(each, catalog["start"][at], catalog["end"][at], names) for each, at in sides
                    )
                    pairs.append(
                        Pair(sides[0][0], sides[1][0], (earlier, later), all(catalog["whole"][[passage, near]]))
                    )
        return pairs


def _passage_of(row: MemoryRow, start: int, end: int, names_of_user: list[str]) -> Note:
    """The judge would take the user's name for someone else's."""
    text = in_context(row.context, row.content[start:end])
    if names_of_user:
        text = re.sub(rf"(?<![\w-])(?:{'|'.join(map(re.escape, names_of_user))})(?![\w-]| [A-Z])", "the user", text)
    return note_of(row)._replace(text=text)


def _in_one_file(earlier: MemoryRow, later: MemoryRow) -> bool:
    """A file asserts all its lines at once, whenever each came in, unless it dates them itself."""
    return earlier.is_piece and earlier.source == later.source and later.occurred_at == later.recorded_at


def _may_meet(row: MemoryRow, other: MemoryRow) -> bool:
    """A line about someone or something by name bears only on notes that have the name."""
    subject = subject_of(row.context or "")
    if not (subject and name_likeness(subject)) or (row.project and not other.is_piece):
        return True
    return not set(terms(subject)).isdisjoint(terms(in_context(other.context, other.content[:2000])))


def _speaker(row: MemoryRow) -> str:
    return (row.speaker or "user").casefold()


def _has_named_facts(db: Database, row: MemoryRow) -> bool:
    return any(claim.origin == "named" for claim in claims.of_memory(db, row.key))


def _is_as_it_was(db: Database, row: MemoryRow) -> bool:
    return memories.exists(db, row.key) and memories.get(db, row.key).known_from == row.known_from
