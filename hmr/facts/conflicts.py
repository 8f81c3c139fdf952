"""Lets a claim or a replacement in, unless it would unseat a core or immutable memory."""

from typing import NamedTuple

from hmr.errors import BadInput, Immutable
from hmr.facts.ledger import Ledger
from hmr.facts.periods import Period, corrected, periods, shares, value_of
from hmr.store import claims, memories, questions
from hmr.store.claims import Claim, Link
from hmr.store.memories import MemoryRow
from hmr.text.names import fold
from hmr.times import FOREVER


class Effect(NamedTuple):
    """What accepting a claim would do to the others in its slot."""

    shortened: list[Claim]
    wrong: list[Claim]


def effect_of(ledger: Ledger, claim: Claim) -> Effect:
    others = claims.in_force_from(ledger.db, claim.slot, -FOREVER if claim.corrects else claim.valid_from)
    if claim.many and not claim.corrects:
        others = [other for other in others if not other.many or value_of(other) == value_of(claim)]
    if not others:
        return Effect([], [])
    cuts = claims.replacements_in(ledger.db, claim.slot)
    before = periods(others, cuts)
    wrong = [each for period in corrected(before, claim)[:1] for each in period.claims] if claim.corrects else []
    kept = sorted([*(other for other in others if other not in wrong), claim], key=lambda each: each.recorded_at)
    had, has = shares(before), shares(periods(kept, cuts))
    return Effect([other for other in others if _length(has[other.id]) < _length(had[other.id])], wrong)


def admit(ledger: Ledger, claim: Claim, *, confirm: bool = False) -> list[Claim]:
    """Add a claim, as accepted or as pending with a question. Returns the claims that it shortened."""
    effect = effect_of(ledger, claim)
    for other in reversed(effect.shortened):
        owner = memories.get(ledger.db, other.memory)
        if owner.key != claim.memory and (owner.immutable or (owner.guarded and not confirm)):
            ledger.add(claim._replace(state="pending"))
            questions.add(ledger.db, "guarded", owner.key, claim.memory, claim.id, ledger.now)
            return []
    return accept(ledger, claim, effect)


def accept(ledger: Ledger, claim: Claim, effect: Effect) -> list[Claim]:
    for other in effect.wrong:
        ledger.revise(other, state="corrected", corrected_by=claim.memory)
    ledger.add(claim._replace(state="accepted"))
    return effect.shortened


def replace(ledger: Ledger, old: MemoryRow, new: MemoryRow, *, confirm: bool) -> bool:
    """The caller says that one whole memory takes the place of another. False if that has to wait."""
    require_mutable(old)
    if new.project and fold(new.project) != fold(old.project):
        raise BadInput(f"supersedes: {old.id} is outside this project, and a project supersedes nothing outside it.")
    pending = old.guarded and not confirm
    ledger.add(Link(0, old.key, new.key, new.valid_from, pending, "the caller replaced it"))
    if pending:
        questions.add(ledger.db, "guarded", old.key, new.key, None, ledger.now)
    return not pending


def require_mutable(row: MemoryRow) -> None:
    if row.immutable:
        raise Immutable(f'{row.id} is immutable. To change it, first PATCH it with {{"immutable": false}} alone.')


def require_order(valid_from: int, valid_to: int) -> None:
    if valid_to <= valid_from:
        raise BadInput(
            "valid_to: the period ends before it starts. Give an earlier valid_from; by default it is occurred_at."
        )


def _length(found: list[Period]) -> int:
    return sum(period.valid_to - period.valid_from for period in found)
