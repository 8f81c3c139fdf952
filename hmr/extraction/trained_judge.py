"""Judges whole notes with a small trained model. training/README.md says how it and its cut-offs were made."""

import re
from collections.abc import Sequence
from pathlib import Path

from hmr.extraction.protocols import Note, Verdict
from hmr.extraction.rule_extractor import RuleExtractor
from hmr.models.cache import load_network
from hmr.models.judge_network import load_cutoffs
from hmr.text.sentences import sentences
from hmr.text.words import query_terms, terms

CUTOFFS = load_cutoffs()
# Of the held-out restatements that the model finds, 72% differ by no more.
MOST_OTHER_WORDS = 5
_JOINT = re.compile(r"[,;(] ?\D| (?:and|but|because) ")


class TrainedJudge:
    def __init__(self, cache: Path) -> None:
        """The first time, this fetches and compiles the model. Raises ModelUnavailable."""
        self._network = load_network("judge", CUTOFFS.base, cache)

    def judge(self, pairs: Sequence[tuple[Note, Note]]) -> list[Verdict | None]:
        return [self._verdict(earlier, later) for earlier, later in pairs]

    def _verdict(self, earlier: Note, later: Note) -> Verdict | None:
        texts = later.text, earlier.text
        chances, whole = self._network.compare(*texts), self._network.reads_whole(*texts)
        if chances.replaces >= CUTOFFS.likely:
            sure = whole and (
                chances.replaces >= CUTOFFS.sure or (chances.replaces > 0.5 and _is_named(earlier, later))
            )
            return Verdict("replaces" if sure else "outdates", f"{chances.replaces:.0%} sure")
        same = whole and chances.same >= CUTOFFS.same and may_restate(earlier, later)
        return Verdict("restates", f"{chances.same:.0%} sure") if same else None


def may_restate(earlier: Note, later: Note) -> bool:
    """The model takes two notes on one theme for the same, and a restatement hides its other wordings from a recall."""
    old, new = (set(query_terms(note.text)) for note in (earlier, later))
    return max(len(old - new), len(new - old)) <= MOST_OTHER_WORDS


def _is_named(earlier: Note, later: Note) -> bool:
    """Whether the later note names what it replaces, and an earlier one of a single clause has that and its subject.

    "Migrated from Poetry to uv" has no subject, which leaves the model in doubt, though the words leave none.
    """
    if len(list(sentences(earlier.text))) > 1 or _JOINT.search(earlier.text):
        return False
    said = set(terms(earlier.text))
    statements = RuleExtractor().extract(later).statements
    return any(each.former and each.former | each.scope <= said and not each.value_terms <= said for each in statements)
