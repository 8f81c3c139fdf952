"""Decides whether two notes that the rules cannot settle are worth a question.

An entailment model did worse at this: it calls most pairs of compatible notes contradictions.
"""

from hmr.understanding.judging import can_both_hold
from hmr.understanding.reading import Reading

# How alike two notes must be, when the later one tells of something that happened, and when it doesn't.
ALIKE_AFTER_AN_EVENT = 0.45
ALIKE = 0.58


def is_doubtful(old: Reading, new: Reading, similarity: float) -> bool:
    if not (old.standing and (new.standing or new.eventful)) or new.adding:
        return False
    if not (old.terms & new.terms or (new.changed and old.about_self and new.about_self)):
        return False
    pairs = [(earlier, later) for earlier in old.statements for later in new.statements]
    if pairs and all(can_both_hold(*pair) for pair in pairs):
        return False
    if old.labels and new.labels and old.labels != new.labels:
        return False
    if old.subject_names and new.subject_names and not old.subject_names & new.terms:
        return False
    return similarity >= (ALIKE_AFTER_AN_EVENT if new.eventful or new.changed else ALIKE)
