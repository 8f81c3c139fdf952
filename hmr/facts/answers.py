"""Carries out the user's answer to a question."""

from hmr.errors import BadInput
from hmr.facts import verdicts
from hmr.facts.ledger import Ledger
from hmr.inputs import Resolution
from hmr.store import claims, memories, questions, reasons
from hmr.store.claims import Claim, Link
from hmr.store.questions import QuestionRow


def settle(ledger: Ledger, question: QuestionRow, resolution: Resolution) -> None:
    if question.resolution == resolution:
        return
    if question.resolution:
        raise BadInput(f"resolution: this question is already closed ({question.resolution}).")
    links = [link for link in claims.links_of(ledger.db, question.new) if link.pending and link.old == question.old]
    opponent = ledger.timeline().opponent(question)
    waiting = _close(ledger, question, resolution)
    if resolution != "replace":
        verdicts.take_back(ledger, question.old, question.new)
    if resolution == "replace" and not question.claim:
        at = memories.get(ledger.db, question.new).valid_from
        chosen = Link(0, question.old, question.new, at, False, reasons.CHOSEN)
        for link in links or [chosen]:
            ledger.add(link._replace(pending=False))
    {"replace": _replace, "keep_old": _keep_old, "keep_both": _keep_both}[resolution](ledger, question, waiting)
    if resolution == "replace":
        ledger.hand_on_protection(memories.get(ledger.db, opponent), memories.get(ledger.db, question.new))


def withdraw(ledger: Ledger, question: QuestionRow) -> None:
    """Drop a question that no longer arises. Claims that waited on it are admitted again."""
    for claim in _close(ledger, question, "withdrawn"):
        ledger.admit(claim)


def _close(ledger: Ledger, question: QuestionRow, resolution: str) -> list[Claim]:
    """Returns the claims that waited on it. They are closed, for the caller to add again as it decides."""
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
    for claim in waiting:
        if question.claim:
            ledger.accept(claim, ledger.slot(claim.slot).effect_of(claim))
        else:
            ledger.admit(claim)


def _keep_old(ledger: Ledger, question: QuestionRow, waiting: list[Claim]) -> None:
    for claim in waiting:
        ledger.add(claim._replace(state="rejected"))
    if not question.claim:
        for claim in claims.of_memory(ledger.db, question.new):
            ledger.revise(claim, state="rejected")
        ledger.revise_memory(memories.get(ledger.db, question.new), archived=True)


def _keep_both(ledger: Ledger, question: QuestionRow, waiting: list[Claim]) -> None:
    for claim in waiting:
        rivals = ledger.slot(claim.slot).effect_of(claim).shortened
        for rival in rivals:
            ledger.revise(rival, many=True)
        ledger.add(claim._replace(state="accepted", many=claim.many or bool(rivals), corrects=False))
