"""Erases memories, leaving the store as if they had never been saved."""

from collections.abc import Iterable, Iterator

from hmr.extraction.rule_extractor import RuleExtractor
from hmr.facts import answers
from hmr.facts.ledger import Ledger, require_mutable
from hmr.operations import supersede
from hmr.records import Deleted
from hmr.store import backups, claims, imports, memories, passages, questions, queues, reasons
from hmr.store.claims import NOW, Claim, Link
from hmr.store.memories import MemoryRow
from hmr.times import FOREVER
from hmr.transaction import Reader, Writer

LOT = 16
EXPIRY_SECONDS = 3600.0


def erase(writer: Writer, memory_id: str) -> Deleted:
    with writer.transaction() as ledger:
        row = memories.find(ledger.db, memory_id)
        require_mutable(row)
        timeline = ledger.timeline()
        reply = Deleted(**timeline.fields(row, timeline.standing(row)))
        erase_everywhere(ledger, [row])
    reply.warnings += clear_traces(writer)
    return reply


def expire_captured(reader: Reader, writer: Writer) -> float:
    """The background job. A turn that the user has pinned, or made core, stays for good instead."""
    with reader.view() as timeline:
        if not memories.expired(timeline.db, timeline.as_of, 1):
            return EXPIRY_SECONDS
    with writer.transaction() as ledger:
        rows = memories.expired(ledger.db, ledger.now, LOT)
        for row in (row for row in rows if row.pinned or row.guarded):
            ledger.revise_memory(row, valid_to=FOREVER)
        erase_everywhere(ledger, [row for row in rows if not (row.pinned or row.guarded)])
    clear_traces(writer)
    return 0


def erase_everywhere(ledger: Ledger, rows: list[MemoryRow]) -> None:
    unravel(ledger, rows)
    erase_from_backups(ledger, [row.id for row in rows])


def unravel(ledger: Ledger, rows: list[MemoryRow]) -> None:
    """This also runs on backups, so it has to work on the schema of the release before."""
    slots = {claim.slot for row in rows for claim in claims.ever_of(ledger.db, row.key)}
    with passages.erasing(ledger.db, [row.key for row in rows]):
        for row in rows:
            _take_out(ledger, row)
    _give_back_labels(ledger, slots)


def erase_from_backups(ledger: Ledger, ids: list[str]) -> None:
    imports.unlabel_emptied(ledger.db)
    queues.add_erased(ledger.db, ids)
    ledger.jobs_to_wake.add("backups")


def clear_traces(writer: Writer) -> list[str]:
    """Returns warnings of those that remain."""
    warnings = []
    if not writer.empty_log():
        warnings.append("Erased, but a running export or backup keeps a trace in the database's log until it ends.")
    if backups.of_kinds(writer.path, "manual", "replaced"):
        warnings.append("Backups that you took may still hold it. `hmr backup --replace-all` leaves only a fresh one.")
    return warnings


def _take_out(ledger: Ledger, row: MemoryRow) -> None:
    db = ledger.db
    links = claims.links_of(db, row.key)
    waiting = [question for question in questions.about(db, [row.key]) if question.old == row.key]
    onward = [link for link in links if link.old == row.key and not link.pending]
    handed_on = [each for link in onward for each in _for_earlier_values(ledger, link)]
    if links and (last := ledger.timeline().at(NOW).standing(row)).successor:  # Also by a later value in its slot.
        onward.append(Link(0, row.key, last.successor, last.holds_to, False, reasons.UNSTATED))
    records: list[Claim | Link] = [*links, *claims.of_memory(db, row.key), *claims.corrected_by(db, row.key)]
    for record in records:
        ledger.watch(record)
    claims.hand_on_corrections(db, row.key)
    memories.erase(db, row.key)
    ledger.touched.add(row.key)
    # What it replaced is still replaced by whatever replaced it.
    for link in links if onward else ():
        if link.new == row.key and not link.pending:
            handed_on.append(onward[0]._replace(old=link.old, claim=link.claim))
    for link in handed_on:
        if link.old not in (link.new, row.key):
            ledger.add(link._replace(reason=reasons.UNSTATED))
    for question in waiting:
        answers.withdraw(ledger, question)


def _for_earlier_values(ledger: Ledger, link: Link) -> Iterator[Link]:
    """The same link, from each value that gave way in its slot to one that the link ends."""
    for claim in claims.of_memory(ledger.db, link.old):
        for period in ledger.slot(claim.slot).periods if link.claim in (None, claim.id) else ():
            if period.successor and period.successor.id == claim.id:
                yield from (link._replace(old=each.memory, claim=each.id) for each in period.claims)


def _give_back_labels(ledger: Ledger, slots: Iterable[str]) -> None:
    """An extracted claim joins the slot of what it changes, and takes its names. They may be the erased words."""
    for slot in slots:
        left = claims.ever_in(ledger.db, slot)
        if (
            left
            and all(claim.origin == "rules" for claim in left)
            and (own := _own_labels(ledger, left[0])).slot != slot
        ):
            for claim in (*left, own):
                ledger.watch(claim)
            claims.relabel(ledger.db, slot, own)


def _own_labels(ledger: Ledger, claim: Claim) -> Claim:
    """The slot that its own memory gives it. If today's rules don't read it so, one with no words of anyone's."""
    names: tuple[str, str | None, str] = "user", None, claim.kind or "note"
    for row in reversed(memories.versions(ledger.db, memories.get(ledger.db, claim.memory))):
        statements = RuleExtractor().extract(supersede.note_of(row)).statements if claim.quote in row.content else []
        if statement := next((each for each in statements if supersede.is_source_of(each, claim)), None):
            own = supersede.in_own_slot(ledger.now, row, statement)
            names = ledger.timeline().subject(own.subject), own.namespace, own.name
            break
    subject, namespace, name = names
    return claim._replace(subject=subject, namespace=namespace, name=name, slot=claims.slot_of(*names, claim.project))
