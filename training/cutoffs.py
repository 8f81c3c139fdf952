"""Chooses the judge's cut-offs on held-out data, writes hmr/models/judge.toml, and prints what they achieve.

Nothing here is random. Usage: python -m training.cutoffs
"""

from collections import Counter
from collections.abc import Callable, Iterable
from functools import cache
from itertools import product

import tomlkit

from hmr import Settings
from hmr.models.cache import load_network
from hmr.models.judge_network import CUTOFFS, Chances, Cutoffs
from training import data
from training.data import Store

NEIGHBOURS = (3, 5)
FLOORS = (0.25, 0.3, 0.35, 0.4)
# The greatest shares of true notes that may be retired, retired or marked, and taken for restated.
WRONGLY_RETIRED, WRONGLY_MARKED, WRONGLY_SAME = 0.01, 0.04, 0.01
COMMENTS = {
    "base": "The model that the adapter is merged into.",
    "neighbours": "How many of a new note's nearest earlier notes to judge.",
    "floor": f"The least cosine worth judging, by {data.EMBEDDER}.",
    "sure": "From this chance of `replaces`, retire the earlier note.",
    "likely": "From this chance of `replaces`, mark it as outdated.",
    "same": "From this chance of `same`, the later note is a restatement.",
}
# Strongest first. A note in a store meets many later ones, and counts under the strongest that applies.
LABELS = ("replaces", "partly", "same", "coexists")
OUTCOMES = ("retired", "marked", "same", "kept")
TRUE = ("coexists", "same")

Compare = Callable[[str, str], Chances]


class Tally(Counter[tuple[str, str]]):
    """Counts of (label, outcome)."""

    def count(self, labels: Iterable[str], outcomes: Iterable[str] = OUTCOMES) -> int:
        return sum(self[key] for key in product(labels, outcomes))

    def share(self, labels: tuple[str, ...], *outcomes: str) -> float:
        return self.count(labels, outcomes) / self.count(labels)


def outcome(chances: Chances, cutoffs: Cutoffs) -> str:
    if chances.replaces >= cutoffs.likely:
        return "retired" if chances.replaces >= cutoffs.sure else "marked"
    return "same" if chances.same >= cutoffs.same else "kept"


def replay(store: Store, compare: Compare, cutoffs: Cutoffs) -> list[tuple[str, str]]:
    """Save the notes in order, and give each one's label and outcome.

    A note that is retired or marked before it changes counts as a true note, and so as a mistake.
    """
    labels, outcomes = ["coexists"] * len(store.notes), ["kept"] * len(store.notes)
    for later, note in enumerate(store.notes):
        holding = [at for at in store.nearest(later) if outcomes[at] != "retired"]
        for at in holding:
            if not (outcomes[at] == "marked" and labels[at] in TRUE):
                labels[at] = min(labels[at], store.pair(later, at).label, key=LABELS.index)
        for at in holding[: cutoffs.neighbours]:
            if store.cosine[later, at] >= cutoffs.floor:
                found = outcome(compare(note["text"], store.notes[at]["text"]), cutoffs)
                outcomes[at] = min(outcomes[at], found, key=OUTCOMES.index)
    return list(zip(labels, outcomes, strict=True))


class HeldOut:
    def __init__(self, compare: Compare) -> None:
        self.compare = compare
        self.stores = data.stores(held_out=True)
        self.pairs = [pair for line in data.lines(held_out=True) for pair in data.pairs(line).values()]
        later, earlier, _ = zip(*self.pairs, strict=True)
        self.cosines = (data.embed(later) * data.embed(earlier)).sum(axis=1)

    def tallies(self, cutoffs: Cutoffs) -> dict[str, Tally]:
        return {
            "stores": Tally(each for store in self.stores for each in replay(store, self.compare, cutoffs)),
            "lines": Tally(
                (label, outcome(self.compare(later, earlier), cutoffs) if cosine >= cutoffs.floor else "kept")
                for (later, earlier, label), cosine in zip(self.pairs, self.cosines, strict=True)
            ),
        }

    def lower(self, cutoffs: Cutoffs, field: str, least: float, wrong: Callable[[Tally], bool]) -> Cutoffs:
        """Lower one cut-off in steps of 0.01, and stop before the stores or the lines go wrong."""
        for step in range(round(getattr(cutoffs, field) * 100) - 1, round(least * 100) - 1, -1):
            lowered = cutoffs._replace(**{field: step / 100})  # type: ignore[arg-type]
            if any(map(wrong, self.tallies(lowered).values())):
                break
            cutoffs = lowered
        return cutoffs

    def fit(self, neighbours: int, floor: float) -> Cutoffs:
        cutoffs = Cutoffs(data.BASE, neighbours, floor, sure=1, likely=0.5, same=1)
        # Partial changes are trained towards 0.5, and should stay well short of being retired.
        cutoffs = self.lower(cutoffs, "sure", 0.8, lambda tally: tally.share(TRUE, "retired") > WRONGLY_RETIRED)
        cutoffs = cutoffs._replace(likely=cutoffs.sure)
        cutoffs = self.lower(
            cutoffs, "likely", 0.2, lambda tally: tally.share(TRUE, "retired", "marked") > WRONGLY_MARKED
        )
        others = ("replaces", "partly", "coexists")
        return self.lower(cutoffs, "same", 0.8, lambda tally: tally.share(others, "same") > WRONGLY_SAME)

    def merit(self, cutoffs: Cutoffs) -> tuple[float, int, float]:
        """The most changes noticed, where a retirement counts twice. Among equals, the fewest pairs to judge."""
        changes = ("replaces",)
        tallies = self.tallies(cutoffs).values()
        noticed = sum(2 * tally.share(changes, "retired") + tally.share(changes, "marked") for tally in tallies)
        return noticed, -cutoffs.neighbours, cutoffs.floor


def write(cutoffs: Cutoffs) -> None:
    document = tomlkit.document().add(tomlkit.comment("Written by `python -m training.cutoffs`."))
    for field, value in cutoffs._asdict().items():
        document.add(tomlkit.nl()).add(tomlkit.comment(COMMENTS[field])).add(field, value)
    CUTOFFS.write_text(tomlkit.dumps(document), "utf-8", newline="\n")


def report(tallies: dict[str, Tally]) -> None:
    print("| Data | Label | Count | Retired | Marked | Restated |\n|---|---|---|---|---|---|")
    for (name, tally), label in product(tallies.items(), LABELS):
        cells = [f"{tally[label, found]} ({tally.share((label,), found):.1%})" for found in OUTCOMES[:-1]]
        print("|", " | ".join([name, label, str(tally.count([label])), *cells]), "|")


def main() -> None:
    held_out = HeldOut(cache(load_network("judge", data.BASE, Settings().cache_path).compare))
    cutoffs = max((held_out.fit(*search) for search in product(NEIGHBOURS, FLOORS)), key=held_out.merit)
    write(cutoffs)
    print(cutoffs)
    report(held_out.tallies(cutoffs))


if __name__ == "__main__":
    main()
