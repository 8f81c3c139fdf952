"""Edits memories, keeping each earlier version."""

from typing import Any

from hmr.facts import edits
from hmr.facts.ledger import Ledger, require_mutable, require_order
from hmr.facts.named_facts import cite_all
from hmr.inputs import Patch
from hmr.operations.pipeline import Draft, Pipeline, is_found_otherwise, masked, split
from hmr.operations.supersede import says_only_its_facts
from hmr.records import Edited
from hmr.store import claims, memories
from hmr.store.memories import MemoryRow
from hmr.text.masking import Masker
from hmr.times import FOREVER
from hmr.transaction import Reader, Writer

_READ = ("content", "speaker", "trusted", "project", "occurred_at")


def edit(reader: Reader, pipeline: Pipeline, memory_id: str, patch: Patch) -> Edited:
    masker = Masker()
    named = patch.model_fields_set & Patch.model_fields.keys()
    changes, facts = masked(patch, sorted(named - {"facts"}), masker)
    if "facts" in named:
        changes["follows_facts"] = bool(facts)
    while True:
        with reader.snapshot() as timeline:
            old = memories.find(timeline.db, memory_id)
            has_named_facts = any(claim.origin == "named" for claim in claims.of_memory(timeline.db, old.key))
        new = _changed(old, changes)
        pieces = split(new) if is_found_otherwise(old, new) else []
        draft = Draft(
            new, cited=cite_all(new.content, facts), warnings=patch.notices() + masker.warnings, pieces=pieces
        )
        # With no named facts left to follow the edit, the text is read for its own.
        if reread := not facts if "facts" in named else not has_named_facts and old.differs(new, _READ):
            pipeline.extract(draft)
            new = new._replace(follows_facts=bool(draft.extraction and says_only_its_facts(new, draft.extraction)))
        pipeline.embed([draft])
        with pipeline.transaction(draft) as ledger:
            if memories.find(ledger.db, memory_id) != old:
                continue  # Someone else edited it while the new text was being embedded.
            new = ledger.revise_memory(old, **new._asdict())
            draft.warnings += edits.follow_edit(ledger, old, new, draft.cited if "facts" in named or reread else None)
            if reread:
                pipeline.understand(ledger, draft, new.key)
            if pieces:
                pipeline.store(ledger, draft, new)
            return _reply(ledger, new, draft.warnings)


def restore(writer: Writer, memory_id: str) -> Edited:
    """Undo a supersession. What replaced the memory goes on holding beside it."""
    with writer.transaction() as ledger:
        row = memories.find(ledger.db, memory_id)
        for link in claims.links_of(ledger.db, row.key):
            if link.old == row.key and not link.pending:
                ledger.close(link)
        starts: dict[str, tuple[int, int]] = {}
        for claim in claims.of_memory(ledger.db, row.key):
            if claim.state == "accepted":
                starts[claim.slot] = min(starts.get(claim.slot, (FOREVER, 0)), (claim.valid_from, claim.recorded_at))
        for slot, start in starts.items():
            for rival in list(ledger.slot(slot).claims):
                if (rival.valid_from, rival.recorded_at) > start:
                    ledger.revise(rival, many=True)
        return _reply(ledger, row, [])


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
