"""Stores what a new memory states, and sets it against what is already known."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from hmr.extraction.rule_extractor import Reading
from hmr.extraction.rule_judge import Verdict, is_doubtful, judge
from hmr.extraction.statements import Statement, of_claim
from hmr.facts import conflicts
from hmr.facts.ledger import Ledger
from hmr.models.embedder import Floats
from hmr.store import claims, memories, questions
from hmr.store.claims import Claim, Link
from hmr.store.memories import MemoryRow
from hmr.times import DAY, FOREVER
from hmr.understanding import slots
from hmr.understanding.neighbours import neighbours
from hmr.understanding.remembering import reading_of, statements_of
from hmr.workspace import Workspace

log = logging.getLogger(__name__)

# "I moved last month" is news, and beats what was said three weeks ago. "I moved in 2015" is history.
NEWS = 120 * DAY
LONGEST_DOUBTED = 120


@dataclass
class Said:
    row: MemoryRow
    claim: Claim
    statement: Statement

    @property
    def order(self) -> tuple[int, int]:
        is_news = self.claim.origin == "rules" and 0 < self.row.valid_from - self.claim.valid_from <= NEWS
        return self.row.valid_from if is_news else self.claim.valid_from, self.row.key


class Finding(NamedTuple):
    earlier: Said
    later: Said
    verdict: Verdict


def says_only_its_facts(row: MemoryRow) -> bool:
    """An old event stays true as an event, so it doesn't fade with the state that it began."""
    reading = reading_of(row)
    return reading.complete and all(row.valid_from - slots.start_of(row, each) <= NEWS for each in reading.statements)


def understand(workspace: Workspace, ledger: Ledger, row: MemoryRow, vector: Floats | None) -> list[int]:
    """Returns the keys of the memories that it may have superseded."""
    try:
        with ledger.db.writing():
            return _understand(workspace, ledger, row, vector)
    except (LookupError, ValueError, ArithmeticError):
        # A sentence that trips the rules must not cost the memory, or block those queued behind it.
        log.exception("%s is saved, but reading it for facts failed.", row.id)
        return []


def _understand(workspace: Workspace, ledger: Ledger, row: MemoryRow, vector: Floats | None) -> list[int]:
    if not row.trusted:
        return []
    named = claims.of_memory(ledger.db, row.key)
    reading = Reading() if named else reading_of(row)
    if not (named or reading.statements or (_may_be_doubted(row) and (reading.standing or reading.eventful))):
        return []
    own = [Said(row, claim, of_claim(claim)) for claim in named if claim.state == "accepted"]
    own += [Said(row, slots.claim_for(ledger, row, statement), statement) for statement in reading.statements]
    if named and not (own and claims.any_extracted(ledger.db)):
        return []
    near, crowded = neighbours(workspace, row, vector, [(said.claim, said.statement) for said in own])
    findings = sorted(_findings(ledger, own, list(near)), key=lambda finding: finding.later.order)
    sure = [finding for finding in findings if finding.verdict.sure]
    unseated = [] if named else _store(ledger, row, own, sure)
    unseated += [finding.earlier.row.key for finding in sure if _replace(ledger, finding)]
    if not any(finding.later.row is row for finding in sure):
        _ask(ledger, row, reading, findings, {} if crowded else near)
    return [key for key in dict.fromkeys(unseated) if key != row.key]


def _findings(ledger: Ledger, own: list[Said], keys: list[int]) -> Iterator[Finding]:
    for key in keys if own else ():
        for other in _said_in(ledger, key):
            for said in own:
                # Two named facts meet in their slot, or not at all.
                if "rules" in (said.claim.origin, other.claim.origin):
                    earlier, later = sorted((other, said), key=lambda each: each.order)
                    if verdict := judge(earlier.statement, later.statement):
                        yield Finding(earlier, later, verdict)


def _said_in(ledger: Ledger, key: int) -> Iterator[Said]:
    if stated := [claim for claim in claims.of_memory(ledger.db, key) if claim.state == "accepted"]:
        row = memories.get(ledger.db, key)
        statements = statements_of(ledger.db, row) if any(claim.origin == "rules" for claim in stated) else []
        for claim in stated:
            matching = (each for each in statements if slots.is_source_of(each, claim))
            extracted = next(matching, None) if claim.origin == "rules" else None
            yield Said(row, claim, extracted or of_claim(claim))


def _store(ledger: Ledger, row: MemoryRow, own: list[Said], sure: list[Finding]) -> list[int]:
    """Add the extracted claims. Returns the memories whose claims they closed by sharing a slot."""
    for earlier, later, _ in sure:
        new, other = (later, earlier) if later.row is row else (earlier, later)
        if not (other.claim.many or new.statement.single or new.statement.negated or other.statement.negated):
            # "I switched to email" names no attribute, so it joins the history of the one that it changes.
            new.claim = slots.moved_beside(new.claim, other.claim)
        if later.claim.valid_from <= earlier.claim.valid_from < later.row.valid_from:
            _start_when_said(ledger, later, stored=later.row is not row)
    memories.set_follows_facts(ledger.db, row.key, says_only_its_facts(row))
    waits = any(
        later.row is row and earlier.row.guarded and not _share_a_slot(earlier, later) for earlier, later, _ in sure
    )
    closed: list[Claim] = []
    if own:
        statements_of(ledger.db, row)  # Kept now, while its reading is at hand.
    for said in own:
        if waits:
            ledger.add(said.claim._replace(state="pending"))
        else:
            closed += conflicts.admit(ledger, said.claim)
    return [claim.memory for claim in closed]


def _start_when_said(ledger: Ledger, said: Said, *, stored: bool) -> None:
    said.claim = said.claim._replace(valid_from=said.row.valid_from)
    if stored:
        for claim in claims.of_memory(ledger.db, said.row.key):
            if claim.id == said.claim.id:
                ledger.revise(claim, valid_from=said.row.valid_from)


def _share_a_slot(earlier: Said, later: Said) -> bool:
    return earlier.claim.slot == later.claim.slot and not later.claim.many


def _replace(ledger: Ledger, finding: Finding) -> bool:
    earlier, later, verdict = finding
    if _share_a_slot(earlier, later):
        return False
    at = max(later.claim.valid_from, earlier.claim.valid_from)
    for period in ledger.timeline().periods(earlier.claim.slot):
        if at < period.valid_to and any(claim.id == earlier.claim.id for claim in period.claims):
            # Every earlier telling of the same value ends with it.
            for claim in period.claims:
                if claim.valid_from <= at and claim.memory != later.row.key:
                    _link(ledger, claim, later.row, at, verdict.reason)
            return True
    return False


def _link(ledger: Ledger, claim: Claim, new: MemoryRow, at: int, reason: str) -> None:
    guarded = memories.get(ledger.db, claim.memory).guarded
    ledger.add(Link(0, claim.memory, new.key, at, guarded, reason, claim.id))
    if guarded and not any(each.old == claim.memory for each in questions.about(ledger.db, [new.key])):
        questions.add(ledger.db, "guarded", claim.memory, new.key, None, ledger.now)


def _ask(ledger: Ledger, row: MemoryRow, reading: Reading, findings: list[Finding], near: dict[int, float]) -> None:
    """At most one question for a new memory, and only about another that still holds."""
    pairs = [(each.earlier.row, each.later.row) for each in findings if not each.verdict.sure]
    if _may_be_doubted(row) and (reading.standing or reading.eventful):
        for key in sorted(near, key=near.__getitem__, reverse=True)[:2]:
            old, new = sorted((memories.get(ledger.db, key), row), key=lambda each: (each.valid_from, each.key))
            if (
                _may_be_doubted(old)
                and _may_be_doubted(new)
                and is_doubtful(reading_of(old), reading_of(new), near[key])
            ):
                pairs.append((old, new))
    timeline = ledger.timeline()
    for old, new in pairs:
        standings = [timeline.standing(timeline.row(each.key)) for each in (old, new)]
        named = all(any(claim.origin == "named" for claim in each.claims) for each in standings)
        holding = all(each.status == "current" and each.holds_to == FOREVER for each in standings)
        if holding and not named and not questions.was_asked(ledger.db, old.key, new.key):
            questions.add(ledger.db, "change", old.key, new.key, None, ledger.now)
            return


def _may_be_doubted(row: MemoryRow) -> bool:
    """Turns of a conversation resemble each other all the time."""
    return not row.session and len(row.content) <= LONGEST_DOUBTED
