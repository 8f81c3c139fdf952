"""Recognises a memory that was said before, word for word. Similar is never the same."""

import json

from hmr.facts import asking
from hmr.facts.ledger import Ledger
from hmr.facts.periods import value_of
from hmr.facts.timeline import Timeline
from hmr.inputs import Ingest
from hmr.store import claims, memories, questions
from hmr.store.claims import Claim
from hmr.store.memories import MemoryRow
from hmr.text.names import new_id
from hmr.times import FOREVER, local_day
from hmr.writing.tiers import mention

_TIERS = ("short_term", "long_term", "core")
_DESCRIPTIONS = {"memory_type": "type"} | {
    name: name for name in ("title", "summary", "source", "metadata", "confidence")
}


def original_of(ledger: Ledger, row: MemoryRow, request: Ingest, stated: list[Claim]) -> MemoryRow | None:
    times = [name for name in ("occurred_at", "valid_from", "valid_to") if getattr(request, name)]
    dated = bool(times) or any(fact.valid_from or fact.valid_to for fact in request.facts)
    timeline = ledger.timeline()
    for other in memories.with_same_words(ledger.db, row):
        if any(getattr(other, name) != getattr(row, name) for name in times):
            continue
        status = timeline.standing(other).status
        # The same dates again are a retry, even for something that is over or has not begun.
        alive = status in ("current", "pending") or (
            dated and status != "archived" and (status != "superseded" or bool(stated))
        )
        if alive and _states_all(timeline, other, stated, dated) and _replaces(ledger, other, request.supersedes):
            return other
    return None


def say_again(ledger: Ledger, original: MemoryRow, row: MemoryRow, request: Ingest) -> list[str]:
    """Keep what the repeat adds in weight, and warn of what it would have overwritten."""
    if not original.immutable:
        given = request.model_fields_set
        tags = list(dict.fromkeys(json.loads(original.tags) + json.loads(row.tags)))
        original = ledger.revise_memory(
            original,
            pinned=original.pinned or row.pinned,
            immutable=row.immutable,
            tier=max(original.tier, row.tier, key=_TIERS.index) if "tier" in given else original.tier,
            tags=json.dumps(tags),
        )
    mention(ledger, original, ledger.now)
    if not (request.occurred_at or request.valid_from or any(fact.valid_from for fact in request.facts)):
        _reaffirm(ledger, original)
    if request.confirm:
        for question in questions.about(ledger.db, [original.key]):
            if question.new == original.key and not memories.get(ledger.db, question.old).immutable:
                asking.settle(ledger, question, "replace")
    differing = [
        name
        for name, column in _DESCRIPTIONS.items()
        if name in request.model_fields_set and getattr(original, column) != getattr(row, column)
    ]
    if not differing:
        return []
    return [f"This repeats {original.id}, which keeps its own {', '.join(differing)}. PATCH it to change them."]


def _reaffirm(ledger: Ledger, original: MemoryRow) -> None:
    """Saying it again shows that it holds today, whatever is later learned about the years between."""
    timeline = ledger.timeline()
    latest = {
        (claim.slot, value_of(claim)): claim for claim in claims.of_memory(ledger.db, original.key) if not claim.many
    }
    for claim in latest.values():
        if (
            _holds(timeline, claim)
            and local_day(claim.valid_from) < local_day(ledger.now)
            and ledger.now < claim.valid_to
        ):
            ledger.add(claim._replace(id=new_id("fact"), recorded_at=ledger.now, valid_from=ledger.now, corrects=False))


def _states_all(timeline: Timeline, other: MemoryRow, stated: list[Claim], dated: bool) -> bool:
    its = claims.of_memory(timeline.db, other.key) if stated else []
    return all(any(_is_same(timeline, old, new, dated) for old in its) for new in stated)


def _is_same(timeline: Timeline, old: Claim, new: Claim, dated: bool) -> bool:
    if (old.slot, value_of(old), bool(old.many)) != (new.slot, value_of(new), bool(new.many)):
        return False
    if new.corrects > old.corrects or old.state in ("rejected", "corrected"):
        return False
    if dated and (old.valid_from, old.valid_to) != (new.valid_from, new.valid_to):
        return False
    if old.state != "accepted":
        return True
    if not dated:
        return _holds(timeline, old)
    # A retry changes nothing. Saying it again would, once a later word has tied with it or given it an end.
    later = (each for each in claims.in_slot(timeline.db, old.slot) if each.recorded_at > old.recorded_at)
    contested = any(
        each.valid_from == old.valid_from or (value_of(each) == value_of(old) and each.valid_to < FOREVER)
        for each in later
    )
    return not contested and old.id not in claims.replacements_in(timeline.db, old.slot)


def _holds(timeline: Timeline, claim: Claim) -> bool:
    return any(share.status(timeline.as_of) == "current" for share in timeline.shares(claim.slot).get(claim.id, ()))


def _replaces(ledger: Ledger, other: MemoryRow, memory_id: str | None) -> bool:
    if not memory_id:
        return True
    old = memories.find(ledger.db, memory_id)
    return any(link.old == old.key and link.new == other.key for link in claims.links_of(ledger.db, other.key))
