"""Edits memories, keeping each earlier version."""

from typing import Any

from hmr.facts import answers, conflicts, edits
from hmr.facts.ledger import Ledger
from hmr.inputs import Patch
from hmr.operations import pipeline, supersede
from hmr.records import Edited
from hmr.store import claims, memories
from hmr.store.memories import MemoryRow
from hmr.text.masking import Masker
from hmr.times import FOREVER
from hmr.workspace import Workspace

_READ = ("content", "speaker", "trusted", "project", "occurred_at")


def edit(workspace: Workspace, memory_id: str, patch: Patch) -> Edited:
    masker = Masker()
    named = patch.model_fields_set & Patch.model_fields.keys()
    changes, facts = pipeline.masked(patch, sorted(named - {"facts"}), masker)
    if "facts" in named:
        changes["follows_facts"] = bool(facts)
    while True:
        with workspace.read():
            old = memories.find(workspace.db, memory_id)
            has_named_facts = any(claim.origin == "named" for claim in claims.of_memory(workspace.db, old.key))
        new = _changed(old, changes)
        # With no named facts left to follow the edit, the text is read for its own.
        reread = not facts if "facts" in named else not has_named_facts and old.differs(new, _READ)
        if reread:
            new = new._replace(follows_facts=supersede.says_only_its_facts(new))
        draft = pipeline.Draft(new, []) if pipeline.is_found_otherwise(old, new) else None
        pipeline.embed(workspace.embedding, [draft] if draft else [])
        with workspace.write() as ledger:
            if memories.find(ledger.db, memory_id) != old:
                continue  # Someone else edited it while the new text was being embedded.
            new = ledger.revise_memory(old, **new._asdict())
            warnings = edits.follow_edit(ledger, old, new, facts if "facts" in named or reread else None)
            if reread:
                supersede.understand(workspace, ledger, new, draft.first_vector(workspace.embedding) if draft else None)
            if draft:
                pipeline.store_passages(workspace, draft, new)
                warnings += draft.warnings
            return _reply(ledger, new, patch.notices() + masker.warnings + warnings)


def restore(workspace: Workspace, memory_id: str) -> Edited:
    """Undo a supersession. What replaced the memory goes on holding beside it."""
    with workspace.write() as ledger:
        row = memories.find(ledger.db, memory_id)
        for link in claims.links_of(ledger.db, row.key):
            if link.old == row.key and not link.pending:
                ledger.close(link)
        for claim in claims.of_memory(ledger.db, row.key):
            later = [each for each in claims.in_slot(ledger.db, claim.slot) if each.state == "accepted"]
            for rival in later if claim.state == "accepted" else ():
                if (rival.valid_from, rival.recorded_at) > (claim.valid_from, claim.recorded_at):
                    ledger.revise(rival, many=True)
        return _reply(ledger, row, [])


def _reply(ledger: Ledger, row: MemoryRow, warnings: list[str]) -> Edited:
    timeline = ledger.timeline()
    asked = answers.bearing_on(timeline, [row.key])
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
        conflicts.require_mutable(old)
    conflicts.require_order(new.valid_from, new.valid_to)
    return new
