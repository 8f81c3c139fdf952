"""The queue of what only the user can decide: the open questions, then the judge's likely changes."""

from collections.abc import Iterator
from itertools import islice

from hmr.errors import NotFound
from hmr.facts import answers
from hmr.facts.ledger import Ledger
from hmr.facts.timeline import Timeline
from hmr.inputs import FindDoubts, FindQuestions, Settle
from hmr.operations.undo import UndoLog
from hmr.records import Doubt, Doubts, Question, Questions, Settled
from hmr.store import marks, memories, questions
from hmr.store.marks import Mark
from hmr.store.questions import QuestionRow
from hmr.text.names import in_scope, opening, position
from hmr.transaction import Reader, Writer

QUOTED_CHARS = 80
_LIKELY = "likely_"
_LAPSED = "The question had lapsed, because one of the two no longer held. Your answer changed nothing."
_STANDS = {
    "current": "holds",
    "future": "has not begun",
    "ended": "has ended",
    "pending": "waits on another question",
    "archived": "is archived",
    "superseded": "was replaced",
}


def open_questions(reader: Reader, request: FindQuestions) -> Questions:
    with reader.snapshot() as timeline:
        worded = list(islice(timeline.open_questions(request.project), request.limit))[::-1]
        return Questions(questions=worded, warnings=request.notices())


def page(reader: Reader, request: FindDoubts) -> Doubts:
    start = position(request.cursor) if request.cursor else 0
    with reader.snapshot() as timeline:
        found = list(islice(_queue(timeline, request.project), start, start + request.limit + 1))
        doubts = []
        for question in found[: request.limit]:
            old, new = (timeline.memory(memories.find(timeline.db, each)) for each in question.memory_ids)
            doubts.append(Doubt(**dict(question), old=old, new=new))
    cursor = str(start + request.limit) if len(found) > request.limit else None
    return Doubts(doubts=doubts, next_cursor=cursor, warnings=request.notices())


def settle(writer: Writer, undos: UndoLog, question_id: str, request: Settle) -> Settled:
    with writer.transaction() as ledger:
        question, timeline = _find(ledger, question_id), ledger.timeline()
        pair = timeline.opponent(question), question.new
        # Carried out, "keep the old" would archive the only one of the two that still holds.
        if lapsed := not (question.resolution or timeline.is_open(question)):
            answers.withdraw(ledger, question)
        else:
            answers.settle(ledger, question, request.resolution)
        ledger.touched |= {question.old, question.new}
        timeline = ledger.timeline()
        return Settled(
            memories=[timeline.memory(timeline.row(key)) for key in pair],
            outcome=_outcome(timeline, *pair),
            undo_id=None if lapsed or question.resolution else undos.note(ledger),
            warnings=request.notices() + [_LAPSED] * lapsed,
        )


def _queue(timeline: Timeline, project: str | None) -> Iterator[Question]:
    yield from timeline.open_questions(project)
    for mark in marks.unasked_outdated(timeline.db, timeline.as_of):
        question = _as_question(mark)
        if in_scope(timeline.row(question.new).project, project) and timeline.is_open(question):
            yield timeline.worded(question).model_copy(update={"kind": "likely_change"})


def _as_question(mark: Mark) -> QuestionRow:
    return QuestionRow(f"{_LIKELY}{mark.key}", "change", mark.memory, mark.by or mark.memory, None, None)


def _find(ledger: Ledger, question_id: str) -> QuestionRow:
    """A likely change becomes a question as it is answered, so that the judge doesn't raise that pair again."""
    key = question_id.removeprefix(_LIKELY)
    if key == question_id or not (key.isascii() and key.isdigit() and len(key) < 10):
        return questions.find(ledger.db, question_id)
    if not (mark := marks.open_outdated(ledger.db, int(key))):
        raise NotFound("That likely change is no longer open. GET /review lists those that are.")
    likely = _as_question(mark)
    return questions.add(ledger.db, likely.kind, likely.old, likely.new, None, ledger.now)


def _outcome(timeline: Timeline, old: int, new: int) -> str:
    """Read off the store, since an earlier answer may have overtaken this one."""
    names, sentences = {old: "the old one", new: "the new one"}, []
    for key, name in names.items():
        standing = timeline.standing(row := timeline.row(key))
        words, successor = _STANDS[standing.status], standing.successor
        if standing.status == "current" and (newer := timeline.outdated_by(row, standing)):
            words, successor = "holds, but is outdated", newer.key
        if successor and standing.status in ("current", "superseded"):
            words += " by " + (names.get(successor) or f"“{opening(timeline.row(successor).content, QUOTED_CHARS)}”")
        sentences.append(f"{name.capitalize()} {words}.")
    return " ".join(sentences)
