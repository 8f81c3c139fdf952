"""Edits memories, keeping each earlier version."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from hmr.errors import BadInput, Conflict
from hmr.extraction.rule_extractor import puts_in_doubt
from hmr.facts import edits, verdicts
from hmr.facts.ledger import Ledger, require_mutable, require_order
from hmr.facts.named_facts import cite_all
from hmr.facts.timeline import Timeline
from hmr.inputs import Patch, Replace, StatedFact
from hmr.operations.pipeline import Draft, Pipeline, is_found_otherwise, masked, split
from hmr.operations.supersede import says_only_its_facts
from hmr.operations.undo import UndoLog
from hmr.records import Edited, Ruled
from hmr.store import claims, imports, memories
from hmr.store.memories import MemoryRow
from hmr.text.masking import Masker
from hmr.times import FOREVER, to_moment
from hmr.transaction import Reader, Writer

_READ = ("content", "context", "speaker", "trusted", "project", "occurred_at")
_JUDGED = (*_READ, "valid_from", "valid_to")


class Change(NamedTuple):
    columns: dict[str, Any]
    facts: list[StatedFact] | None = None
    warnings: Sequence[str] = ()
    afresh: bool = False
    """Read and index it again, even if nothing changes."""
    read_facts: bool = True
    """Whether an empty `facts` means those in the text, or none."""
    unchanged_since: int = FOREVER
    """It is refused if the memory has a later version."""


def edit(reader: Reader, pipeline: Pipeline, memory_id: str, patch: Patch) -> Edited:
    masker = Masker()
    named = patch.model_fields_set & Patch.model_fields.keys()
    changes, facts = masked(patch, sorted(named - {"facts", "read_facts", "if_unchanged_since"}), masker)
    if "facts" in named:
        changes["follows_facts"] = bool(facts)
    change = Change(changes, facts if "facts" in named else None, patch.notices() + masker.warnings)
    since = to_moment(patch.if_unchanged_since) if patch.if_unchanged_since else FOREVER
    change = change._replace(read_facts=patch.read_facts, unchanged_since=since)
    return revise(reader, pipeline, memory_id, change, lambda ledger, row: imports.adopt(ledger.db, row.key))


def revise(
    reader: Reader, pipeline: Pipeline, memory_id: str, change: Change, then: Callable[[Ledger, MemoryRow], object]
) -> Edited:
    """`then` is called with the new version, inside its transaction."""
    changes, facts = change.columns, change.facts
    while True:
        with reader.snapshot() as timeline:
            old = memories.find(timeline.db, memory_id)
            stated = claims.of_memory(timeline.db, old.key)
        if old.known_from > change.unchanged_since:
            raise Conflict(f"{old.id} was edited after you read it. Nothing was changed. Read it again.")
        has_named_facts = any(claim.origin == "named" for claim in stated)
        new = _changed(old, changes)
        pieces = split(new) if change.afresh or is_found_otherwise(old, new) else []
        draft = Draft(new, cited=cite_all(new.content, facts or []), warnings=[*change.warnings], pieces=pieces)
        read_otherwise = change.afresh or old.differs(new, _READ)
        # With no named facts left to follow the edit, the text is read for its own.
        reread = (read_otherwise and not has_named_facts) if facts is None else (change.read_facts and not facts)
        if reread:
            pipeline.extract(draft)
            new = new._replace(follows_facts=bool(draft.extraction and says_only_its_facts(new, draft.extraction)))
        pipeline.embed([draft])
        reworded = has_named_facts and new.content != old.content
        contradicted = {
            claim.id for claim in stated if reworded and puts_in_doubt(old.content, new.content, claim.value)
        }
        with pipeline.transaction(draft) as ledger:
            if memories.find(ledger.db, memory_id) != old:
                continue  # Someone else edited it while the new text was being embedded.
            if facts is not None:
                new = new._replace(known_from=ledger.now)  # It is a new version even if only the facts differ.
            new = ledger.revise_memory(old, **new._asdict())
            then(ledger, new)
            if old.differs(new, _JUDGED):
                verdicts.take_back(ledger, new.key)
                pipeline.queue_for_judge(ledger, draft, new.key)
            given = draft.cited if facts is not None or reread else None
            draft.warnings += edits.follow_edit(ledger, old, new, given, contradicted)
            if reread:
                pipeline.understand(ledger, draft, new.key)
            if pieces:
                pipeline.store(ledger, draft, new)
            if changes.get("pinned") and (why := why_unseen(ledger.timeline(), new)):
                draft.warnings.append(f"It is {why}, so the pin won't reach the agent.")
            return _reply(ledger, new, draft.warnings)


def why_unseen(timeline: Timeline, row: MemoryRow) -> str | None:
    """Why briefings and recalls leave a memory out, if they do."""
    if not row.trusted:
        return "untrusted"
    status = timeline.standing(row).status
    return {"current": None, "future": "not true yet", "ended": "no longer true"}.get(status, status)


def restore(writer: Writer, undos: UndoLog, memory_id: str) -> Ruled:
    with writer.transaction() as ledger:
        verdicts.confirm(ledger, row := memories.find(ledger.db, memory_id))
        imports.adopt(ledger.db, row.key)
        return Ruled(**dict(_reply(ledger, row, [])), undo_id=undos.note(ledger))


def replace(writer: Writer, undos: UndoLog, memory_id: str, request: Replace) -> Ruled:
    with writer.transaction() as ledger:
        old, new = memories.find(ledger.db, memory_id), memories.find(ledger.db, request.by)
        timeline = ledger.timeline()
        if not new.trusted or any(row.key == old.key for row, _ in timeline.line_from(new.key)):
            raise BadInput("by: give another memory, which is trusted and which this one has not replaced.")
        verdicts.take_back(ledger, old.key, new.key)  # The caller's word outlasts an edit, and the judge's doesn't.
        linked = [(link.old, link.new, link.claim) for link in claims.links_of(ledger.db, old.key)]
        if (old.key, new.key, None) not in linked and ledger.supersede(old, new, confirm=request.confirm):
            ledger.hand_on_protection(old, new)
        return Ruled(**dict(_reply(ledger, old, request.notices())), undo_id=undos.note(ledger))


def _reply(ledger: Ledger, row: MemoryRow, warnings: list[str]) -> Edited:
    timeline = ledger.timeline()
    asked = timeline.questions_about([row.key])
    return Edited(**timeline.fields(row, timeline.standing(row)), questions_to_consider=asked, warnings=warnings)


def _changed(old: MemoryRow, changes: dict[str, Any]) -> MemoryRow:
    new = old._replace(**changes)
    if changes.get("occurred_at", 0) is None:
        new = new._replace(occurred_at=old.recorded_at)
    defaulted = "valid_from" not in changes and old.valid_from == old.occurred_at
    if defaulted or changes.get("valid_from", 0) is None:
        new = new._replace(valid_from=new.occurred_at)
    if changes.get("valid_to", 0) is None:
        new = new._replace(valid_to=FOREVER)
    if old.immutable and (new != old or "follows_facts" in changes) and changes != {"immutable": False}:
        require_mutable(old)
    require_order(new.valid_from, new.valid_to)
    return new
