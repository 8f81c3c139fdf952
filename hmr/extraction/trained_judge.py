"""Judges whole notes with a small trained model. training/README.md says how it and its cut-offs were made."""

from collections.abc import Sequence
from pathlib import Path

from hmr.extraction.protocols import Note, Verdict
from hmr.models.cache import load_network
from hmr.models.judge_network import load_cutoffs

CUTOFFS = load_cutoffs()


class TrainedJudge:
    def __init__(self, cache: Path) -> None:
        """The first time, this fetches and compiles the model. Raises ModelUnavailable."""
        self._network = load_network("judge", CUTOFFS.base, cache)

    def judge(self, pairs: Sequence[tuple[Note, Note]]) -> list[Verdict | None]:
        return [self._verdict(earlier.text, later.text) for earlier, later in pairs]

    def _verdict(self, earlier: str, later: str) -> Verdict | None:
        chances, whole = self._network.compare(later, earlier), self._network.reads_whole(later, earlier)
        if chances.replaces >= CUTOFFS.likely:
            sure = whole and chances.replaces >= CUTOFFS.sure
            return Verdict("replaces" if sure else "outdates", f"{chances.replaces:.0%} sure")
        return Verdict("restates", f"{chances.same:.0%} sure") if whole and chances.same >= CUTOFFS.same else None
