"""Turns a fact that a caller names into a claim that cites its memory."""

from typing import NamedTuple

from hmr.errors import BadInput
from hmr.facts.ledger import Ledger, new_claim, require_order
from hmr.facts.periods import corrected, value_of
from hmr.facts.timeline import Timeline
from hmr.inputs import StatedFact
from hmr.store import claims, memories
from hmr.store.claims import Claim
from hmr.store.memories import MemoryRow
from hmr.text.sentences import sentences
from hmr.text.words import find_value
from hmr.times import FOREVER, moment_or

LONGEST_DEFAULT_QUOTE = 500


class Cited(NamedTuple):
    """A fact, and its words in the memory."""

    fact: StatedFact
    start: int
    quote: str
    corrects: bool = False


def sentence_for(fact: StatedFact) -> str:
    """The words of the memory behind a fact that came without any."""
    owner = "The user" if fact.subject.casefold() == "user" else fact.subject
    topic = f" ({_spaced(fact.namespace)})" if fact.namespace else ""
    return f"{owner}'s {_spaced(fact.key)}{topic}: {fact.value}"


def claim_for(timeline: Timeline, memory: MemoryRow, cited: Cited) -> Claim:
    """It is recorded at the timeline's `as_of`."""
    fact, start, quote, corrects = cited
    namespace = fact.namespace or memory.namespace
    subject = timeline.subject(fact.subject)
    if subject != fact.subject and claims.latest_in(
        timeline.db, claims.slot_of(fact.subject, namespace, fact.key, memory.project)
    ):
        subject = fact.subject  # That slot is already in use under this name.
    claim = new_claim(timeline.as_of, memory, subject, namespace, fact.key, fact.value)._replace(
        corrects=corrects,
        many=bool(fact.many),
        valid_from=moment_or(fact.valid_from, memory.valid_from),
        valid_to=moment_or(fact.valid_to, memory.valid_to),
        start=start,
        quote=quote,
    )
    claim = _completed(timeline, claim, fact)
    require_order(claim.valid_from, claim.valid_to)
    return claim


def add_missing(ledger: Ledger, row: MemoryRow, drawn: list[Cited]) -> None:
    """Adds the facts that a language model drew, unless the memory has them."""
    known = claims.of_memory(ledger.db, row.key)
    for cited in drawn:
        claim = claim_for(ledger.timeline(), row, cited)._replace(origin="model")
        if not any(value_of(claim) in value_of(each) or value_of(each) in value_of(claim) for each in known):
            ledger.admit(ledger.within_rulings(claim, row))
            known.append(claim)
    quoted = [(claim.start, claim.start + len(claim.quote)) for claim in known]
    if all(any(a < end and start < b for a, b in quoted) for start, end in sentences(row.content)):
        memories.set_follows_facts(ledger.db, row.key, True)
        ledger.touched.add(row.key)


def cite_all(content: str, facts: list[StatedFact], *, corrects: bool = False) -> list[Cited]:
    return [Cited(fact, *cite(content, fact.value, fact.quote), corrects) for fact in facts]


def cite(content: str, value: str, quote: str | None) -> tuple[int, str]:
    """Where the words are, and the words: the caller's, else the sentence with the value, else the opening."""
    if quote:
        if (start := content.find(quote)) < 0:
            raise BadInput("facts.quote: those words are not in the content. Quote it exactly, or leave quote out.")
        return start, quote
    found = find_value(content, value)
    if found and (len(content) > LONGEST_DEFAULT_QUOTE or not content.endswith(value)):
        offset = max(0, found.start() - LONGEST_DEFAULT_QUOTE // 2)
        for start, end in sentences(content[offset : found.end() + LONGEST_DEFAULT_QUOTE // 2]):
            if offset + start <= found.start() and found.end() <= offset + end:
                return offset + start, content[offset + start : offset + end]
    return 0, content[:LONGEST_DEFAULT_QUOTE]


def _completed(timeline: Timeline, claim: Claim, fact: StatedFact) -> Claim:
    """Fill what the caller left out from what the slot already holds."""
    if fact.many is None:
        # Forgetting `many` once must not retire every other value.
        claim = claim._replace(many=timeline.takes_many(claim.slot))
    if not claim.corrects and (fact.valid_from or claim.valid_to == FOREVER):
        return claim
    found = [period for period in timeline.periods(claim.slot) if not period.empty]
    if claim.corrects:
        meant = corrected(found, claim) or ([] if fact.valid_from else found[-1:])
        if len(meant) > 1:
            raise BadInput("correction: several values hold in this slot. DELETE the wrong one's memory instead.")
        if meant and fact.valid_from is None:
            valid_to = claim.valid_to if claim.valid_to < FOREVER else meant[0].claims[-1].valid_to
            return claim._replace(valid_from=meant[0].valid_from, valid_to=valid_to)
    if fact.valid_from is None and claim.valid_to < FOREVER:
        # An end alone ends the run of that value.
        for period in reversed(found):
            runs_then = period.valid_from < claim.valid_to <= period.valid_to
            if runs_then and value_of(period.claims[0]) == value_of(claim):
                return claim._replace(valid_from=period.valid_from)
    return claim


def _spaced(name: str) -> str:
    return name.replace("_", " ")
