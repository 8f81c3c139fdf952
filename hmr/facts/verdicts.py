"""Carries out the trained judge's verdicts on whole memories, and the user's rulings against them."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from hmr.facts.ledger import Ledger
from hmr.facts.timeline import Timeline
from hmr.store import claims, marks, questions
from hmr.store.claims import Link
from hmr.store.memories import MemoryRow
from hmr.store.reasons import JUDGED
from hmr.times import FOREVER

_MARKS: dict[str, marks.Kind] = {"mark": "outdated", "group": "restated"}


class Decision(NamedTuple):
    """What a verdict comes to for one earlier memory, once its protections are counted."""

    action: Literal["retire", "mark", "group"]
    earlier: MemoryRow
    later: MemoryRow
    reason: str
    asks: bool = False


def decisions(
    timeline: Timeline, earlier: MemoryRow, later: MemoryRow, outcome: str, detail: str
) -> Iterator[Decision]:
    """A change reaches every wording of the earlier memory."""
    db, then, wordings = timeline.db, timeline.at(later.valid_from), timeline.wordings(earlier.key)
    if later.key in wordings or questions.was_asked(db, earlier.key, later.key):
        return
    if outcome == "restates":
        yield Decision("group", earlier, later, f"they say the same ({detail})")
        return
    first_heard = timeline.row(timeline.wordings(later.key)[0]).recorded_at
    confirmed_at = max(marks.confirmed_at(db, key) for key in wordings)
    for row in map(timeline.row, wordings if confirmed_at < first_heard else ()):
        if row.valid_from > later.valid_from or then.standing(row).status != "current":
            continue
        protected = bool(row.guarded or row.pinned or confirmed_at)
        # What holds only for a time leaves the earlier one to hold again afterwards.
        if outcome == "replaces" and not protected and later.valid_to == FOREVER:
            yield Decision("retire", row, later, f"{JUDGED} ({detail})")
        elif not any(mark.by == later.key for mark in marks.of_memory(db, row.key)):
            reason = f"a later note may replace some or all of it ({detail})"
            yield Decision("mark", row, later, reason, asks=outcome == "replaces" and protected)


def carry_out(ledger: Ledger, decision: Decision) -> None:
    action, earlier, later, reason, asks = decision
    if action == "retire":
        ledger.add(Link(0, earlier.key, later.key, later.valid_from, False, reason))
    else:
        marks.add(ledger.db, _MARKS[action], earlier.key, later.key, ledger.now)
        ledger.touched |= {earlier.key, later.key}
    if asks:
        questions.add(ledger.db, "change", earlier.key, later.key, None, ledger.now)


def take_back(ledger: Ledger, memory: int, other: int | None = None) -> bool:
    """Withdraws what the judge made of this memory: with `other`, or with any. False if there was nothing."""
    db = ledger.db
    links = [link for link in claims.links_of(db, memory) if link.reason.startswith(JUDGED)]
    links = [link for link in links if other in (None, link.old, link.new)]
    marked = [mark for mark in marks.of_memory(db, memory) if mark.by and other in (None, mark.memory, mark.by)]
    for link in links:
        ledger.close(link)
    for mark in marked:
        marks.close(db, mark, ledger.now)
        ledger.touched.add(mark.memory)
    for question in questions.about(db, [memory]):
        if question.kind == "change" and any((question.old, question.new) == (m.memory, m.by) for m in marked):
            questions.close(db, question, "withdrawn", ledger.now)
    return bool(links or marked)


def confirm(ledger: Ledger, row: MemoryRow) -> None:
    """The user rules that a memory holds. What replaced it goes on holding beside it."""
    db = ledger.db
    for link in claims.links_of(db, row.key):
        if link.old == row.key and not link.pending:
            ledger.close(link)
    for mark in marks.of_memory(db, row.key):
        if (mark.kind, mark.memory) == ("outdated", row.key):
            take_back(ledger, row.key, mark.by)
    starts: dict[str, tuple[int, int]] = {}
    for claim in claims.of_memory(db, row.key):
        if claim.state == "accepted":
            starts[claim.slot] = min(starts.get(claim.slot, (FOREVER, 0)), (claim.valid_from, claim.recorded_at))
    for slot, start in starts.items():
        for rival in list(ledger.slot(slot).claims):
            if (rival.valid_from, rival.recorded_at) > start:
                ledger.revise(rival, many=True)
    marks.add(db, "confirmed", row.key, None, ledger.now)
    ledger.touched.add(row.key)
