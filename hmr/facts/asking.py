"""Puts questions into words, and carries out the user's answers."""

from collections.abc import Iterable, Iterator
from itertools import islice

from hmr.errors import BadInput
from hmr.facts import conflicts
from hmr.facts.ledger import Ledger
from hmr.facts.timeline import Timeline
from hmr.inputs import Resolution
from hmr.records import Question
from hmr.store import claims, memories, questions
from hmr.store.claims import Claim, Link
from hmr.store.questions import QuestionRow
from hmr.text.names import in_scope, opening
from hmr.times import FOREVER, local_day

QUOTED_CHARS = 160
MOST_AT_ONCE = 3
_WORDING = {
    "guarded": "You told me “{old}”, and now “{new}”{period}. Should the new one replace the old?",
    "change": "Earlier I noted “{old}”, and later “{new}”. Does the later one replace it, or are both true?",
    "near_repeat": "“{old}” and “{new}” look alike. Should the second replace the first, or are both worth keeping?",
}


def worded(timeline: Timeline, question: QuestionRow) -> Question:
    old, new = timeline.row(question.old), timeline.row(question.new)
    old_words, new_words, period = old.content, new.content, ""
    for claim in claims.of_memory(timeline.db, new.key, timeline.known_at):
        if claim.id == question.claim:
            rivals = claims.of_memory(timeline.db, old.key, timeline.known_at)
            old_words = next((rival.quote for rival in rivals if rival.slot == claim.slot), old_words)
            new_words = claim.quote
            period = f" from {local_day(claim.valid_from)}" if claim.valid_from != new.occurred_at else ""
            period += f" until {local_day(claim.valid_to)}" if claim.valid_to < FOREVER else ""
    quoted = {"old": opening(old_words, QUOTED_CHARS), "new": opening(new_words, QUOTED_CHARS)}
    text = _WORDING[question.kind].format(**quoted, period=period)
    return Question(id=question.id, text=text, kind=question.kind, memory_ids=[old.id, new.id])


def bearing_on(timeline: Timeline, keys: Iterable[int]) -> list[Question]:
    found = questions.about(timeline.db, keys, timeline.known_at)
    newest = islice((each for each in reversed(found) if still_arises(timeline, each)), MOST_AT_ONCE)
    return [worded(timeline, question) for question in newest]


def still_arises(timeline: Timeline, question: QuestionRow) -> bool:
    """A doubt lapses once either of its memories no longer holds."""
    pair = (question.old, question.new)
    return question.kind == "guarded" or all(timeline.standing(timeline.row(key)).status == "current" for key in pair)


def unsettled(timeline: Timeline, project: str | None) -> Iterator[Question]:
    """Newest first."""
    for question in reversed(questions.unsettled(timeline.db)):
        if in_scope(timeline.row(question.new).project, project) and still_arises(timeline, question):
            yield worded(timeline, question)


def settle(ledger: Ledger, question: QuestionRow, resolution: Resolution) -> None:
    if question.resolution == resolution:
        return
    if question.resolution:
        raise BadInput(f"resolution: this question is already closed ({question.resolution}).")
    links = [link for link in claims.links_of(ledger.db, question.new) if link.pending and link.old == question.old]
    waiting = _close(ledger, question, resolution)
    if resolution == "replace" and not question.claim:
        chosen = Link(
            0,
            question.old,
            question.new,
            memories.get(ledger.db, question.new).valid_from,
            False,
            "the user chose the newer one",
        )
        for link in links or [chosen]:
            ledger.add(link._replace(pending=False))
    {"replace": _replace, "keep_old": _keep_old, "keep_both": _keep_both}[resolution](ledger, question, waiting)


def withdraw(ledger: Ledger, question: QuestionRow) -> None:
    """Drop a question that no longer arises. Claims that waited on it are weighed afresh."""
    for claim in _close(ledger, question, "withdrawn"):
        conflicts.admit(ledger, claim)


def _close(ledger: Ledger, question: QuestionRow, resolution: str) -> list[Claim]:
    """Returns the claims that waited on it, taken off the books for the caller to decide."""
    questions.close(ledger.db, question, resolution, ledger.now)
    stated = claims.of_memory(ledger.db, question.new)
    waiting = [claim for claim in stated if claim.id == question.claim]
    if not question.claim:
        # The question is about the whole memory, so its facts waited with it.
        asked_apart = {other.claim for other in questions.about(ledger.db, [question.new])}
        waiting = [claim for claim in stated if claim.state == "pending" and claim.id not in asked_apart]
        for link in claims.links_of(ledger.db, question.new):
            if link.pending and link.old == question.old:
                ledger.close(link)
    for claim in waiting:
        ledger.close(claim)
    return waiting


def _replace(ledger: Ledger, question: QuestionRow, waiting: list[Claim]) -> None:
    old, new = memories.get(ledger.db, question.old), memories.get(ledger.db, question.new)
    for claim in waiting:
        if question.claim:
            conflicts.accept(ledger, claim, conflicts.effect_of(ledger, claim))
        else:
            conflicts.admit(ledger, claim)
    if old.tier == "core" and not new.immutable:
        ledger.revise_memory(new, tier="core")


def _keep_old(ledger: Ledger, question: QuestionRow, waiting: list[Claim]) -> None:
    for claim in waiting:
        ledger.add(claim._replace(state="rejected"))
    if not question.claim:
        for claim in claims.of_memory(ledger.db, question.new):
            ledger.revise(claim, state="rejected")
        ledger.revise_memory(memories.get(ledger.db, question.new), archived=True)


def _keep_both(ledger: Ledger, question: QuestionRow, waiting: list[Claim]) -> None:
    for claim in waiting:
        rivals = conflicts.effect_of(ledger, claim).shortened
        for rival in rivals:
            ledger.revise(rival, many=True)
        ledger.add(claim._replace(state="accepted", many=claim.many or bool(rivals), corrects=False))
