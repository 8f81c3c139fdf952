"""Carries an edit of a memory over to its claims and links."""

from collections.abc import Container

from hmr.facts.ledger import Ledger, require_order
from hmr.facts.named_facts import Cited, cite, claim_for
from hmr.store import claims, questions
from hmr.store.claims import Claim, Link
from hmr.store.memories import MemoryRow
from hmr.text.words import find_value


def follow_edit(
    ledger: Ledger, old: MemoryRow, new: MemoryRow, facts: list[Cited] | None, contradicted: Container[str]
) -> list[str]:
    """`facts`, if given, replace the memory's own. The claims in `contradicted` are withdrawn. Returns warnings."""
    for link in claims.links_of(ledger.db, new.key):
        if link.claim and facts is not None:
            ledger.close(link)  # It was drawn from the old words.
    _follow_links(ledger, old, new)
    before = ledger.timeline().standing(old)
    moves = [
        (claim, _moved(claim, old, new) if facts is None and claim.id not in contradicted else None)
        for claim in claims.of_memory(ledger.db, new.key)
    ]
    withdrawn = [claim for claim, moved in moves if moved is None and facts is None]
    warnings = [
        f"The new words may not state {each.name!r}, so that fact was withdrawn. PATCH facts." for each in withdrawn
    ]
    _keep_predecessors_closed(ledger, withdrawn)
    # All are closed before any is added, since each close makes the slot be read again.
    moves = [(claim, moved) for claim, moved in moves if moved != claim]
    _close(ledger, new.key, [claim for claim, _ in moves])
    for claim, moved in moves:
        if moved and (moved.state == "pending" or (moved.state == "accepted" and _weight(moved) != _weight(claim))):
            ledger.admit(moved._replace(corrects=moved.corrects and moved.state == "pending"))
        elif moved:
            ledger.add(moved)
    timeline = ledger.timeline()
    for claim in [claim_for(timeline, new, fact) for fact in facts or ()]:
        (ledger.admit if new.trusted else ledger.add)(claim)
    if warnings and before.successor and not ledger.timeline().standing(new).successor:
        # Rewording what was superseded doesn't make it true again.
        ledger.add(Link(0, new.key, before.successor, before.holds_to, False, str(before.reason)))
    return warnings


def _follow_links(ledger: Ledger, old: MemoryRow, new: MemoryRow) -> None:
    asked = {question.old for question in questions.about(ledger.db, [new.key]) if not question.claim}
    for link in claims.links_of(ledger.db, new.key):
        if link.new == new.key:
            # While a memory is untrusted, what it replaced holds again.
            pending = link.pending if link.old in asked or new.trusted == old.trusted else not new.trusted
            ledger.revise(link, pending=pending, at=new.valid_from if link.at == old.valid_from else link.at)


def _close(ledger: Ledger, memory: int, closing: list[Claim]) -> None:
    for claim in closing:
        ledger.close(claim)
    ids = {claim.id for claim in closing}
    for question in questions.about(ledger.db, [memory]):
        if question.claim in ids:
            questions.close(ledger.db, question, "withdrawn", ledger.now)


def _keep_predecessors_closed(ledger: Ledger, withdrawn: list[Claim]) -> None:
    ids = {claim.id for claim in withdrawn}
    for slot in {claim.slot for claim in withdrawn}:
        for period in ledger.slot(slot).periods:
            if period.successor and period.successor.id in ids:
                for earlier in period.claims:
                    if earlier.memory != period.successor.memory:
                        ledger.revise(earlier, valid_to=min(earlier.valid_to, period.valid_to))


def _weight(claim: Claim) -> tuple[object, ...]:
    """What decides whether a claim contradicts another."""
    return claim.state, claim.slot, claim.value, claim.valid_from, claim.valid_to


def _moved(claim: Claim, old: MemoryRow, new: MemoryRow) -> Claim | None:
    """The claim as the edited memory makes it, or None if its words are gone."""
    value = claim.value if new.content == old.content else _value_now(claim, old.content, new.content)
    if value is None:
        return None
    if new.content != old.content:
        kept = value == claim.value and claim.quote in new.content
        start, quote = cite(new.content, value, claim.quote if kept else None)
        claim = claim._replace(value=value, start=start, quote=quote)
    if new.trusted != old.trusted and claim.state in ("accepted", "pending", "untrusted"):
        claim = claim._replace(state="accepted" if new.trusted else "untrusted")
    if claim.valid_from == old.valid_from:
        claim = claim._replace(valid_from=new.valid_from)
    if new.valid_to != old.valid_to:
        shares_the_end = claim.valid_to == old.valid_to
        claim = claim._replace(valid_to=new.valid_to if shares_the_end else min(claim.valid_to, new.valid_to))
        require_order(claim.valid_from, claim.valid_to)
    namespace = new.namespace if claim.namespace == old.namespace else claim.namespace
    slot = claims.slot_of(claim.subject, namespace, claim.name, new.project)
    return claim._replace(slot=slot, project=new.project, namespace=namespace)


def _value_now(claim: Claim, old: str, new: str) -> str | None:
    was = find_value(old, claim.value)
    if find_value(new, claim.value) or (not was and claim.quote in new):
        return claim.value
    if was and new.startswith(old[: was.start()]) and new.endswith(old[was.end() :]):
        # Only the value was retyped.
        retyped = new[was.start() : len(new) - len(old) + was.end()].strip()
        return retyped if len(retyped.split()) in range(1, len(claim.value.split()) + 2) else None
    return None
