"""Saves memories and facts. An exact repeat adds its weight to the original."""

import json
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from hmr.errors import DiskFull, HMRError, TooLarge
from hmr.facts import answers, conflicts, named_facts
from hmr.facts.ledger import Ledger
from hmr.facts.periods import Period, value_of
from hmr.facts.timeline import Timeline
from hmr.inputs import MAX_CONTENT, Ingest, SaveFact, StatedFact
from hmr.operations import pipeline, supersede
from hmr.operations.pipeline import Draft
from hmr.records import Fact, Saved, SavedFact
from hmr.store import claims, memories, questions
from hmr.store.claims import Claim
from hmr.store.memories import MemoryRow
from hmr.text.names import new_id
from hmr.times import FOREVER, local_day
from hmr.understanding.backlog import Backlog
from hmr.workspace import Workspace
from hmr.writing import tiers
from hmr.writing.tiers import mention

# A larger batch is read for facts in the background.
READ_AT_ONCE = 50


class Outcome(NamedTuple):
    key: int
    created: bool
    shortened: list[Claim]
    unseated: list[int]


def save(workspace: Workspace, backlog: Backlog, requests: Sequence[Ingest], *, numbered: bool = False) -> list[Saved]:
    prepared = [pipeline.draft_of(request, workspace.clock.now()) for request in requests]
    pipeline.embed(workspace.embedding, [draft for draft, _ in prepared])
    with workspace.read():
        with workspace.write() as ledger:
            outcomes = []
            for number, (draft, request) in enumerate(prepared):
                try:
                    outcomes.append(outcome := save_one(workspace, ledger, draft, request))
                except HMRError as error:
                    if numbered:
                        raise type(error)(f"items[{number}]: {error} No item was saved.") from None
                    raise
                # The items of a batch can meet each other only once they are all in the index.
                if outcome.created:
                    backlog.add(outcome.key, has_facts=bool(request.facts), for_rules=len(prepared) > 1)
                if outcome.created and len(prepared) == 1:
                    outcome.unseated.extend(_understand(workspace, ledger, outcome, draft))
        if 1 < len(outcomes) <= READ_AT_ONCE:
            with suppress(DiskFull):  # They are saved, and stay in the queue.
                found = backlog.read([outcome.key for outcome in outcomes])
                for outcome in outcomes:
                    outcome.unseated.extend(found.get(outcome.key, ()))
        if len(outcomes) > 1 or backlog.model:
            backlog.wake()
        with workspace.read() as timeline:
            return [_reply(timeline, outcome, draft) for outcome, (draft, _) in zip(outcomes, prepared, strict=True)]


def _understand(workspace: Workspace, ledger: Ledger, outcome: Outcome, draft: Draft) -> list[int]:
    row = memories.get(ledger.db, outcome.key)
    return supersede.understand(workspace, ledger, row, draft.first_vector(workspace.embedding))


def save_fact(workspace: Workspace, fact: SaveFact) -> SavedFact:
    described = fact.model_dump(include={"namespace", "project", "tier", "source", "pinned", "immutable", "confirm"})
    stated = StatedFact(**fact.model_dump(include=set(StatedFact.model_fields)))
    if len(sentence := named_facts.sentence_for(fact)) > MAX_CONTENT:
        raise TooLarge(f"value: with its subject and key, a fact may have {MAX_CONTENT:,} characters at most.")
    request = Ingest(content=sentence, facts=[stated], **described)
    draft, request = pipeline.draft_of(request, workspace.clock.now())
    pipeline.embed(workspace.embedding, [draft])
    with workspace.write() as ledger:
        outcome = save_one(workspace, ledger, draft, request, corrects=fact.correction)
        if outcome.created:
            _understand(workspace, ledger, outcome, draft)
        timeline = ledger.timeline()
        claim = claims.of_memory(ledger.db, outcome.key)[-1]
        current = {other.id: other for other in claims.in_slot(ledger.db, claim.slot)}
        replaced = [current[old.id] for old in outcome.shortened if value_of(old) != value_of(claim) or claim.corrects]
        superseded = {each.id: each for each in (_fact(timeline, old, claim.valid_from) for old in replaced)}
        return SavedFact(
            **dict(_fact(timeline, claim, claim.valid_from)),
            created=outcome.created,
            superseded=list(superseded.values()),
            questions_to_consider=answers.bearing_on(timeline, [outcome.key]),
            warnings=fact.notices() + draft.warnings,
        )


def is_repeat(workspace: Workspace, draft: Draft, request: Ingest) -> bool:
    """Writes nothing."""
    ledger = workspace.ledger()
    row, stated = _as_said(ledger, draft, request, corrects=False)
    return original_of(ledger, row, request, stated) is not None


def _as_said(ledger: Ledger, draft: Draft, request: Ingest, *, corrects: bool) -> tuple[MemoryRow, list[Claim]]:
    row = pipeline.timed(draft.row, request, ledger.now)
    stated = [named_facts.claim_for(ledger, row, fact, corrects=corrects) for fact in request.facts]
    if stated and not request.valid_from:
        row = row._replace(valid_from=min(claim.valid_from for claim in stated))
    if stated and not request.valid_to:
        row = row._replace(valid_to=max(claim.valid_to for claim in stated))
    conflicts.require_order(row.valid_from, row.valid_to)
    return row, stated


def save_one(
    workspace: Workspace, ledger: Ledger, draft: Draft, request: Ingest, *, corrects: bool = False, again: bool = True
) -> Outcome:
    """With `again`, an exact repeat adds its weight to the original."""
    ledger.tick()
    row, stated = _as_said(ledger, draft, request, corrects=corrects)
    if original := original_of(ledger, row, request, stated):
        draft.warnings += say_again(ledger, original, row, request) if again else []
        return Outcome(original.key, False, [], [])

    old = memories.find(ledger.db, request.supersedes) if request.supersedes else None
    row = ledger.add_memory(row)
    pipeline.store_passages(workspace, draft, row)
    shortened = _take_effect(ledger, row, [claim._replace(memory=row.key) for claim in stated], old, request, draft)
    unseated = list(dict.fromkeys([*([old.key] if old else []), *(claim.memory for claim in shortened)]))
    ledger.tick()
    if request.confirm and "tier" not in request.model_fields_set and _any_core(ledger, unseated):
        ledger.revise_memory(row, tier="core")
    else:
        tiers.mention(ledger, row, row.occurred_at)
    return Outcome(row.key, True, shortened, unseated)


def _take_effect(
    ledger: Ledger, row: MemoryRow, stated: list[Claim], old: MemoryRow | None, request: Ingest, draft: Draft
) -> list[Claim]:
    """Let a new memory's facts and its `supersedes` act. Returns the claims that they shortened."""
    if not row.trusted:
        for claim in stated:
            ledger.add(claim)
        if stated or old:
            draft.warnings.append("An untrusted memory yields no facts and supersedes nothing.")
        return []
    if old and (earlier := ledger.timeline().standing(old).successor):
        draft.warnings.append(f"{old.id} was already superseded by {memories.id_of(ledger.db, earlier)}, which stays.")
    if old and not conflicts.replace(ledger, old, row, confirm=request.confirm):
        for claim in stated:
            ledger.add(claim._replace(state="pending"))
        return []
    shortened = []
    for claim in stated:
        closed = conflicts.admit(ledger, claim, confirm=request.confirm)
        if claim.valid_to < FOREVER and any(o.valid_to == FOREVER and value_of(o) != value_of(claim) for o in closed):
            draft.warnings.append(
                f"This closed the earlier value of {claim.name!r}, which does not resume by itself. "
                "If it held again afterwards, save it with that valid_from."
            )
        shortened += closed
    return shortened


def _any_core(ledger: Ledger, keys: list[int]) -> bool:
    return any(memories.get(ledger.db, key).tier == "core" for key in keys)


def _reply(timeline: Timeline, outcome: Outcome, draft: Draft) -> Saved:
    row = timeline.row(outcome.key)
    standing = timeline.standing(row)
    then = timeline.at(max([row.valid_from, *(claim.valid_from for claim in standing.claims)]))
    unseated = map(timeline.row, dict.fromkeys(outcome.unseated))
    return Saved(
        **timeline.fields(row, standing),
        created=outcome.created,
        superseded=[other.id for other in unseated if then.standing(other).status == "superseded"],
        questions_to_consider=answers.bearing_on(timeline, [row.key]),
        warnings=draft.warnings,
    )


def _fact(timeline: Timeline, claim: Claim, at: int) -> Fact:
    """The whole period that a claim has a part in around the moment `at`."""
    if claim.state != "accepted":
        return timeline.unaccepted_fact(claim)
    found: list[Period] = [
        period for period in timeline.periods(claim.slot) if any(claim.id == each.id for each in period.claims)
    ]
    begun = [period for period in found if period.valid_from <= at]
    return timeline.fact(begun[-1] if begun else found[0])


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
                answers.settle(ledger, question, "replace")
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
