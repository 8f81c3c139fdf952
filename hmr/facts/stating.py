"""Turns a fact that a caller names into a claim that cites its memory."""

import re

from hmr.errors import BadInput
from hmr.facts.conflicts import require_order
from hmr.facts.ledger import Ledger
from hmr.facts.periods import corrected, value_of
from hmr.inputs import StatedFact
from hmr.store import claims
from hmr.store.claims import Claim
from hmr.store.memories import MemoryRow
from hmr.text.names import new_id
from hmr.text.sentences import sentences
from hmr.times import FOREVER, moment_or

LONGEST_DEFAULT_QUOTE = 500


def sentence_for(fact: StatedFact) -> str:
    """The words of the memory behind a fact that came without any."""
    owner = "The user" if fact.subject.casefold() == "user" else fact.subject
    topic = f" ({_spaced(fact.namespace)})" if fact.namespace else ""
    return f"{owner}'s {_spaced(fact.key)}{topic}: {fact.value}"


def new_claim(ledger: Ledger, memory: MemoryRow, subject: str, namespace: str | None, key: str, value: str) -> Claim:
    """A claim with its memory's project, period and source, and no citation yet."""
    return Claim(
        key=0,
        id=new_id("fact"),
        memory=memory.key,
        recorded_at=ledger.now,
        state="accepted" if memory.trusted else "untrusted",
        origin="named",
        kind=None,
        corrects=False,
        corrected_by=None,
        slot=claims.slot_of(subject, namespace, key, memory.project),
        project=memory.project,
        subject=subject,
        namespace=namespace,
        name=key,
        value=value,
        many=False,
        valid_from=memory.valid_from,
        valid_to=memory.valid_to,
        source=memory.source,
        start=0,
        quote="",
    )


def claim_for(ledger: Ledger, memory: MemoryRow, fact: StatedFact, *, corrects: bool = False) -> Claim:
    start, quote = cite(memory.content, fact.value, fact.quote)
    claim = new_claim(ledger, memory, fact.subject, fact.namespace or memory.namespace, fact.key, fact.value)._replace(
        corrects=corrects,
        many=bool(fact.many),
        valid_from=moment_or(fact.valid_from, memory.valid_from),
        valid_to=moment_or(fact.valid_to, memory.valid_to),
        start=start,
        quote=quote,
    )
    claim = _completed(ledger, claim, fact)
    require_order(claim.valid_from, claim.valid_to)
    return claim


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


def find_value(content: str, value: str) -> re.Match[str] | None:
    """As whole words: "tea" is not in "instead"."""
    if len(value) > LONGEST_DEFAULT_QUOTE:
        return None
    flags = re.IGNORECASE if value not in content and len(content) < 10_000 else re.NOFLAG
    return re.search(rf"{re.escape(value)}(?<![A-Za-z0-9].{{{len(value)}}})(?![A-Za-z0-9])", content, flags)


def _completed(ledger: Ledger, claim: Claim, fact: StatedFact) -> Claim:
    """Fill what the caller left out from what the slot already holds."""
    if fact.many is None:
        # Forgetting `many` once must not retire every other value.
        claim = claim._replace(many=claims.takes_many(ledger.db, claim.slot))
    if not claim.corrects and (fact.valid_from or claim.valid_to == FOREVER):
        return claim
    found = [period for period in ledger.timeline().periods(claim.slot) if not period.empty]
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
