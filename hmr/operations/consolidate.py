"""Tidies the store. It rewrites no text, deletes nothing, and can be undone."""

import time
from collections.abc import Iterator
from typing import NamedTuple, cast

import numpy as np

from hmr.errors import BadInput, NotFound
from hmr.facts import verdicts
from hmr.facts.ledger import DAYS_TO_PROMOTE, Ledger
from hmr.index.search_index import SearchIndex
from hmr.index.vectors import NearestSearch
from hmr.inputs import Consolidate, Filters, Undo
from hmr.operations.judge import Judging
from hmr.records import Action, ActionKind, Consolidated
from hmr.search.selection import select
from hmr.store import actions, claims, memories, questions
from hmr.store.database import Database
from hmr.store.memories import MemoryRow
from hmr.text.names import new_id
from hmr.text.words import query_terms
from hmr.times import FOREVER, local_day
from hmr.transaction import Reader, Writer

STALE_DAYS = 30
NEAR_COSINE = 0.88
NEAR_WORDS = 0.6
MOST_QUESTIONS = 10
# Near-repeats are looked for among this many of the newest notes, each against the whole store.
NEWEST = 2000
JUDGING_SECONDS = 10


class Step(NamedTuple):
    action: ActionKind
    rows: tuple[MemoryRow, ...]
    reason: str

    def described(self) -> Action:
        return Action(action=self.action, memory_ids=[row.id for row in self.rows], reason=self.reason)


def consolidate(reader: Reader, writer: Writer, index: SearchIndex, request: Consolidate) -> Consolidated:
    steps = list(_tier_steps(reader))
    steps += _near_repeats(reader, index, {step.rows[0].key for step in steps if step.action == "archive"})
    run = None
    if steps and not request.dry_run:
        run = new_id("run")
        with writer.transaction() as ledger:
            steps = [step for step in steps if _carry_out(ledger, step, run)]
    return Consolidated(
        run_id=run, dry_run=request.dry_run, actions=[step.described() for step in steps], warnings=request.notices()
    )


def judge_stored(writer: Writer, judging: Judging, request: Consolidate) -> Consolidated:
    """Judges what is stored, oldest first, for a while. The cursor names the run and the last memory done."""
    if not judging.settings.judge:
        raise BadInput("judge: HMR_JUDGE is off. Start the daemon with it on.")
    run, _, after = (request.cursor or f"{new_id('run')}-0").rpartition("-")
    last, deadline, steps = int(after), time.monotonic() + JUDGING_SECONDS, []
    while True:
        with judging.reader.view() as timeline:
            key = memories.key_after(timeline.db, last)
        if not key or (last > int(after) and time.monotonic() > deadline):
            break
        for decision in judging.decisions_on(last := key):
            action, earlier, later, reason, _ = decision
            steps.append(Step(action, (earlier, later), f"{reason[0].upper()}{reason[1:]}."))
            if not request.dry_run:
                with writer.transaction() as ledger:
                    verdicts.carry_out(ledger, decision)
                    actions.add(ledger.db, run, action, earlier.key, later.id)
    return Consolidated(
        run_id=None if request.dry_run else run,
        dry_run=request.dry_run,
        actions=[step.described() for step in steps],
        next_cursor=f"{run}-{last}" if key else None,
        warnings=request.notices(),
    )


def undo(writer: Writer, request: Undo) -> Consolidated:
    """Take back one run, by default the last. Whatever was changed again since is left as it is."""
    with writer.transaction() as ledger:
        run = request.run_id or actions.last_run(ledger.db)
        if not (done := actions.remove_run(ledger.db, run)):
            raise NotFound("There is no such consolidation to undo: it never ran, or is already undone.")
        steps = [step for action, key, question in done if (step := _take_back(ledger, action, key, question))]
    return Consolidated(
        run_id=run, dry_run=False, actions=[step.described() for step in steps], warnings=request.notices()
    )


def _tier_steps(reader: Reader) -> Iterator[Step]:
    with reader.snapshot() as timeline:
        for row in map(timeline.row, memories.short_term(timeline.db)):
            days, status = memories.days_mentioned(timeline.db, row), timeline.standing(row).status
            edited = [local_day(row.known_from).toordinal()] if row.known_from > row.recorded_at else []
            idle = local_day(timeline.as_of).toordinal() - max([*days, *edited])
            if status == "current" and len(days) >= DAYS_TO_PROMOTE:
                yield Step("promote", (row,), f"It came up on {len(days)} separate days.")
            elif idle > STALE_DAYS and (status == "ended" or (status == "current" and row.valid_to == FOREVER)):
                yield Step("archive", (row,), f"It is short-term, and last came up {idle} days ago.")


def _near_repeats(reader: Reader, index: SearchIndex, leaving: set[int]) -> list[Step]:
    steps, paired = [], set(leaving)
    with reader.view() as timeline:
        catalog = index.catalog
        notes = select(catalog, timeline, Filters()).holding & ~catalog["pinned"] & (catalog["session"] == 0)
        notes &= index.vectors.present(catalog.size) & (catalog["start"] == 0)
    for key in np.flatnonzero(notes)[::-1][:NEWEST]:
        with reader.view() as timeline:
            vector = index.vectors.of(np.array([key]))[0]
            near = NearestSearch(index.vectors, vector).nearest(notes, 4)
            for other in near[(index.vectors.cosines(vector, near) >= NEAR_COSINE) & (near < key)]:
                pair = sorted(index.catalog["memory"][[other, key]].tolist())
                known = 0 in pair or pair[0] in timeline.wordings(pair[1]) or questions.was_asked(timeline.db, *pair)
                if known or paired.intersection(pair):
                    continue
                if _say_the_same(timeline.db, *(rows := tuple(map(timeline.row, pair)))):
                    paired.update(pair)
                    steps.append(Step("ask", rows, "They say nearly the same thing."))
        if len(steps) >= MOST_QUESTIONS:
            break
    return steps


def _say_the_same(db: Database, old: MemoryRow, new: MemoryRow) -> bool:
    named = any(claim.origin == "named" for row in (old, new) for claim in claims.of_memory(db, row.key))
    if old.key == new.key or old.immutable or new.immutable or named:
        return False
    one, other = set(query_terms(old.content)), set(query_terms(new.content))
    alike = len(one & other) >= NEAR_WORDS * max(len(one), len(other))
    return alike and (old.project, old.speaker) == (new.project, new.speaker)


def _carry_out(ledger: Ledger, step: Step, run: str) -> bool:
    db, row, question = ledger.db, step.rows[-1], None
    if any(not memories.exists(db, each.key) or memories.get(db, each.key) != each for each in step.rows):
        return False
    if step.action == "promote":
        ledger.revise_memory(row, tier="long_term")
    elif step.action == "archive":
        ledger.revise_memory(row, archived=True)
    elif questions.was_asked(db, step.rows[0].key, row.key):
        return False
    else:
        question = questions.add(db, "near_repeat", step.rows[0].key, row.key, None, ledger.now).id
    actions.add(db, run, step.action, row.key, question)
    return True


def _take_back(ledger: Ledger, action: str, key: int, question_id: str | None) -> Step | None:
    row = memories.get(ledger.db, key)
    if later := memories.with_id(ledger.db, question_id or ""):
        undone = verdicts.take_back(ledger, key, later.key)
        return Step(cast(ActionKind, action), (row, later), "The judge's verdict was withdrawn.") if undone else None
    for question in questions.about(ledger.db, [key]):
        if question.id == question_id:
            questions.close(ledger.db, question, "withdrawn", ledger.now)
            return Step("ask", (memories.get(ledger.db, question.old), row), "The question was withdrawn.")
    if action == "promote" and row.tier == "long_term" and not row.immutable:
        return Step("promote", (ledger.revise_memory(row, tier="short_term"),), "It is short-term again.")
    if action == "archive" and row.archived and not row.immutable:
        return Step("archive", (ledger.revise_memory(row, archived=False),), "It is out of the archive.")
    return None
