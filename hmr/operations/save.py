"""Saves memories and facts. An exact repeat adds its weight to the original."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import NamedTuple, cast

from hmr.errors import DiskFull, HMRError, TooLarge
from hmr.extraction.statements import attribute_for
from hmr.facts import answers, named_facts
from hmr.facts.ledger import Ledger
from hmr.facts.periods import value_of
from hmr.facts.timeline import Timeline
from hmr.inputs import MAX_CONTENT, Ingest, SaveFact, StatedFact
from hmr.operations.pipeline import RULE_FAULTS, Draft, Pipeline, draft_of
from hmr.operations.supersede import note_of
from hmr.records import Fact, Saved, SavedFact
from hmr.store import claims, imports, memories, questions
from hmr.store.claims import Claim
from hmr.store.database import Database
from hmr.store.memories import MemoryRow
from hmr.text.names import fold, new_id
from hmr.times import FOREVER, local_day

# A larger batch is read for facts in the background.
READ_AT_ONCE = 50
MOST_SLOT_HINTS = 10
_TIERS = ("short_term", "long_term", "core")
_DESCRIPTIONS = {"memory_type": "type"} | {
    name: name for name in ("title", "summary", "source", "metadata", "confidence")
}


class Outcome(NamedTuple):
    key: int
    created: bool
    shortened: list[Claim]
    unseated: list[int]


def save(pipeline: Pipeline, request: Ingest) -> Saved:
    draft = _prepared(pipeline, request)
    with pipeline.transaction(draft) as ledger:
        outcome = save_draft(pipeline, ledger, draft)
        reply = _reply(timeline := ledger.timeline(), outcome, draft)
        reply.related = pipeline.related(timeline, draft, timeline.row(outcome.key))
        return reply


def save_batch(pipeline: Pipeline, requests: Sequence[Ingest]) -> list[Saved]:
    writer, drafts, outcomes = pipeline.writer, [], []
    for number, request in enumerate(requests):
        with _naming_item(number):
            drafts.append(draft := draft_of(request, writer.clock.now()))
        draft.bulk = len(requests) > READ_AT_ONCE
        if not draft.bulk:
            pipeline.extract(draft)
    pipeline.embed(drafts)
    with writer.lock:
        with writer.transaction() as ledger:
            for number, draft in enumerate(drafts):
                with _naming_item(number):
                    outcomes.append(save_draft(pipeline, ledger, draft))
        unseated = read_now(pipeline, zip(outcomes, drafts, strict=True))
        with writer.turn() as timeline:
            return [
                _reply(timeline, outcome._replace(unseated=outcome.unseated + unseated.get(outcome.key, [])), draft)
                for outcome, draft in zip(outcomes, drafts, strict=True)
            ]


def read_now(pipeline: Pipeline, saved: Iterable[tuple[Outcome, Draft]]) -> dict[int, list[int]]:
    """Reads what one transaction saved, without waiting for the background job."""
    extracted = {
        outcome.key: (note_of(draft.row), draft.extraction)
        for outcome, draft in saved
        if outcome.created and draft.extraction
    }
    with suppress(DiskFull, *RULE_FAULTS):  # They are saved, and stay in the queue.
        return pipeline.read_late("rules", extracted)
    return {}


def save_fact(pipeline: Pipeline, fact: SaveFact) -> SavedFact:
    described = fact.model_dump(include={"namespace", "project", "tier", "source", "pinned", "immutable", "confirm"})
    stated = StatedFact(**fact.model_dump(include=set(StatedFact.model_fields)))
    if len(sentence := named_facts.sentence_for(fact)) > MAX_CONTENT:
        raise TooLarge(f"value: with its subject and key, a fact may have {MAX_CONTENT:,} characters at most.")
    draft = _prepared(pipeline, Ingest(content=sentence, facts=[stated], **described), corrects=fact.correction)
    with pipeline.transaction(draft) as ledger:
        outcome = save_draft(pipeline, ledger, draft)
        timeline = ledger.timeline()
        claim = claims.of_memory(ledger.db, outcome.key)[-1]
        owners = {old.memory for old in outcome.shortened}
        current = {other.id: other for key in owners for other in claims.of_memory(ledger.db, key)}
        replaced = [current[old.id] for old in outcome.shortened if value_of(old) != value_of(claim) or claim.corrects]
        superseded = {each.id: each for each in (_fact(timeline, old, claim.valid_from) for old in replaced)}
        return SavedFact(
            **dict(_fact(timeline, claim, claim.valid_from)),
            created=outcome.created,
            superseded=list(superseded.values()),
            questions_to_consider=timeline.questions_about([outcome.key]),
            warnings=fact.notices() + draft.warnings,
        )


def save_draft(pipeline: Pipeline, ledger: Ledger, draft: Draft, *, again: bool = True) -> Outcome:
    """With `again`, an exact repeat adds its weight to the original."""
    ledger.tick()
    request, timeline = cast(Ingest, draft.request), ledger.timeline()
    row, stated = draft.as_said(timeline)
    old = memories.find(ledger.db, request.supersedes) if request.supersedes else None
    if not draft.always_new and (original := original_of(timeline, request, row, stated)):
        draft.warnings += _say_again(ledger, original, row, request) if again else []
        # An agent that sees `related` may send the same words again, to say what they replace.
        if old and not any(link.old == old.key for link in claims.links_of(ledger.db, original.key)):
            ledger.supersede(old, original, confirm=request.confirm)
            return Outcome(original.key, False, [], [old.key])
        return Outcome(original.key, False, [], [])

    row = ledger.add_memory(row)
    pipeline.store(ledger, draft, row)
    shortened = _take_effect(ledger, row, [claim._replace(memory=row.key) for claim in stated], old, request, draft)
    unseated = list(dict.fromkeys([*([old.key] if old else []), *(claim.memory for claim in shortened)]))
    ledger.tick()
    if request.confirm and "tier" not in request.model_fields_set and _any_core(ledger, unseated):
        ledger.revise_memory(row, tier="core")
    else:
        ledger.mention(row, row.occurred_at)
    unseated += [] if row.archived else pipeline.understand(ledger, draft, row.key)
    pipeline.queue_for_judge(ledger, draft, row.key)
    return Outcome(row.key, True, shortened, unseated)


def _prepared(pipeline: Pipeline, request: Ingest, *, corrects: bool = False) -> Draft:
    draft = draft_of(request, pipeline.writer.clock.now(), corrects=corrects)
    pipeline.extract(draft)
    pipeline.embed([draft])
    return draft


@contextmanager
def _naming_item(number: int) -> Iterator[None]:
    try:
        yield
    except HMRError as error:
        raise type(error)(f"items[{number}]: {error} No item was saved.") from None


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
    if old and not ledger.supersede(old, row, confirm=request.confirm):
        for claim in stated:
            ledger.add(claim._replace(state="pending"))
        return []
    shortened = []
    draft.warnings += _other_slots(ledger.db, stated[:MOST_SLOT_HINTS])
    for claim in stated:
        closed = ledger.admit(claim, confirm=request.confirm)
        if claim.valid_to < FOREVER and any(o.valid_to == FOREVER and value_of(o) != value_of(claim) for o in closed):
            draft.warnings.append(
                f"This closed the earlier value of {claim.name!r}, which does not resume by itself. "
                "If it held again afterwards, save it with that valid_from."
            )
        shortened += closed
    return shortened


def _other_slots(db: Database, stated: list[Claim]) -> Iterator[str]:
    """Warns when a key opens a slot beside one that seems to mean the same."""
    for claim in stated:
        attribute = attribute_for(claim.name, claim.namespace)
        names = {fold(name) for name in (attribute.nouns if attribute else [claim.name])}
        slots = [] if claims.latest_in(db, claim.slot) else claims.slots_named(db, claim.subject, names, claim.project)
        for other in filter(None, (claims.latest_in(db, slot) for slot in slots)):
            if attribute_for(other.name, other.namespace) == attribute and (
                attribute or not (claim.namespace and other.namespace)
            ):
                new, known = ("/".join(filter(None, [each.namespace, each.name])) for each in (claim, other))
                yield f"{new[:80]!r} is a new slot beside {known[:80]!r}. If they mean the same, use that one."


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
        questions_to_consider=timeline.questions_about([row.key]),
        warnings=draft.warnings,
    )


def _fact(timeline: Timeline, claim: Claim, at: int) -> Fact:
    """The whole period that a claim has a part in around the moment `at`."""
    if claim.state != "accepted":
        return timeline.unaccepted_fact(claim)
    found = timeline.slot(claim.slot).periods_of(claim)
    begun = [period for period in found if period.valid_from <= at]
    return timeline.fact(begun[-1] if begun else found[0])


def original_of(timeline: Timeline, request: Ingest, row: MemoryRow, stated: list[Claim]) -> MemoryRow | None:
    times = [name for name in ("occurred_at", "valid_from", "valid_to") if getattr(request, name)]
    dated = bool(times) or any(fact.valid_from or fact.valid_to for fact in request.facts)
    for other in memories.with_same_words(timeline.db, row, times):
        if not (_states_all(timeline, other, stated, dated) and _can_replace(timeline.db, other, request.supersedes)):
            continue
        status = timeline.standing(other).status
        # The same dates again are a retry, even for something that is over or has not begun.
        if status in ("current", "pending") or (dated and status != "archived" and (status != "superseded" or stated)):
            return other
    return None


def _say_again(ledger: Ledger, original: MemoryRow, row: MemoryRow, request: Ingest) -> list[str]:
    """Keep what the repeat adds in weight, and warn of what it would have overwritten."""
    imports.adopt(ledger.db, original.key)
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
    ledger.mention(original, ledger.now)
    if not (request.occurred_at or request.valid_from or any(fact.valid_from for fact in request.facts)):
        _reaffirm(ledger, original)
    if request.confirm:
        for question in questions.about(ledger.db, [original.key]):
            if question.new == original.key and not memories.get(ledger.db, question.old).immutable:
                answers.settle(ledger, question, "replace")
    # That another agent says it too is nothing to warn of.
    described = request.model_fields_set - ({"metadata"} if set(request.metadata) == {"agent"} else set())
    differing = [
        name
        for name, column in _DESCRIPTIONS.items()
        if name in described and getattr(original, column) != getattr(row, column)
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
    its = defaultdict(list)
    for old in claims.of_memory(timeline.db, other.key) if stated else ():
        its[old.slot, value_of(old), bool(old.many)].append(old)
    return all(
        any(_is_same(timeline, old, new, dated) for old in its[new.slot, value_of(new), new.many]) for new in stated
    )


def _is_same(timeline: Timeline, old: Claim, new: Claim, dated: bool) -> bool:
    if new.corrects > old.corrects or old.state in ("rejected", "corrected"):
        return False
    if dated and (old.valid_from, old.valid_to) != (new.valid_from, new.valid_to):
        return False
    if old.state != "accepted":
        return True
    if not dated:
        return _holds(timeline, old)
    # A retry changes nothing. Saying it again would, once a later word has tied with it or given it an end.
    slot = timeline.slot(old.slot)
    later = (each for each in slot.claims if each.recorded_at > old.recorded_at)
    contested = any(
        each.valid_from == old.valid_from or (value_of(each) == value_of(old) and each.valid_to < FOREVER)
        for each in later
    )
    return not contested and old.id not in slot.cuts


def _holds(timeline: Timeline, claim: Claim) -> bool:
    return any(share.status(timeline.as_of) == "current" for share in timeline.shares(claim))


def _can_replace(db: Database, other: MemoryRow, memory_id: str | None) -> bool:
    """A telling from before the memory to be replaced is no repeat: the new one says that it holds again."""
    old = memories.find(db, memory_id) if memory_id else None
    if not old or any(link.old == old.key and link.new == other.key for link in claims.links_of(db, other.key)):
        return True
    return bool(other.trusted) and (old.valid_from, old.key) < (other.valid_from, other.key)
