"""Turns a statement into a claim, in the slot where named facts about the same thing already are."""

from hmr import times
from hmr.extraction.statements import Statement, of_claim
from hmr.facts.ledger import Ledger
from hmr.facts.stating import new_claim
from hmr.store import claims
from hmr.store.claims import Claim
from hmr.store.memories import MemoryRow
from hmr.text.names import fold
from hmr.text.words import terms


def start_of(row: MemoryRow, statement: Statement) -> int:
    """The date that the sentence gives, unless the caller gave one."""
    if statement.since and row.valid_from == row.occurred_at:
        return min(times.start_of(statement.since.start.toordinal()), row.valid_from)
    return row.valid_from


def claim_for(ledger: Ledger, row: MemoryRow, statement: Statement) -> Claim:
    namespace = statement.attribute.namespace if statement.attribute else row.namespace
    claim = new_claim(ledger, row, statement.subject, namespace, statement.key, statement.value)._replace(
        origin="rules",
        kind=statement.kind,
        many=not statement.single,
        valid_from=start_of(row, statement),
        start=statement.span[0],
        quote=row.content[slice(*statement.span)],
    )
    if statement.single and (latest := _latest_of_the_same_attribute(ledger, claim, statement)):
        claim = moved_beside(claim, latest)._replace(many=claims.takes_many(ledger.db, latest.slot))
        said, known = set(terms(claim.value)), set(terms(latest.value))
        if said < known or (known < said and not statement.changed):
            claim = claim._replace(many=True)  # "Leeds" and "Leeds, England" are both true.
    return claim


def moved_beside(claim: Claim, other: Claim) -> Claim:
    return claim._replace(
        slot=other.slot, subject=other.subject, namespace=other.namespace, name=other.name, many=False
    )


def is_source_of(statement: Statement, claim: Claim) -> bool:
    return statement.span[0] == claim.start and statement.value.casefold() in claim.value.casefold()


def _latest_of_the_same_attribute(ledger: Ledger, claim: Claim, statement: Statement) -> Claim | None:
    names = {fold(name) for name in statement.attribute.nouns} if statement.attribute else {fold(statement.key)}
    for slot in claims.slots_named(ledger.db, claim.subject, names, claim.project):
        latest = claims.latest_in(ledger.db, slot)
        if latest and (
            slot == claim.slot or (statement.attribute and of_claim(latest).attribute == statement.attribute)
        ):
            return latest
    return None
