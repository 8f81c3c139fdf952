"""Fits the model that tells a note's kind, writes hmr/search/kinds.npz, and prints how it does on unseen people.

Nothing here is random. Usage: python -m training.kinds
"""

from collections import Counter
from typing import Any

import numpy as np
import torch

from hmr.search.kinds import KINDS, WEIGHTS_FILE, features
from training import data

FEWEST_USES = 3
FOLDS = 5
WORD_PENALTY, VECTOR_PENALTY = 1.0, 0.05


def fit(inputs: Any, labels: Any, penalties: Any) -> Any:
    """Multinomial logistic regression, with a ridge penalty for each input."""
    weights = torch.zeros(inputs.shape[1], int(labels.max()) + 1, requires_grad=True)
    optimizer = torch.optim.LBFGS([weights], max_iter=200, line_search_fn="strong_wolfe")

    def loss() -> Any:
        optimizer.zero_grad()
        error = torch.nn.functional.cross_entropy(inputs @ weights, labels, reduction="sum")
        (total := error + (penalties[:, None] * weights**2).sum() / 2).backward()
        return total

    optimizer.step(loss)
    return weights.detach()


def report(name: str, chances: Any, labels: Any) -> None:
    guessed = chances.argmax(1)
    found = [f"{(guessed[labels == at] == at).float().mean():.0%}" for at in range(chances.shape[1])]
    print("|", " | ".join([name, f"{(guessed == labels).float().mean():.0%}", *found]), "|")


def main() -> None:
    torch.set_num_threads(1)
    people = data.projects("notes")
    notes = [note for own in people.values() for note in own]
    # The assorted notes are of no one person, so they are dealt across the folds.
    folds = torch.tensor(
        [(note["id"] if name == "assorted" else at) % FOLDS for at, name in enumerate(people) for note in people[name]]
    )
    labels = torch.tensor([KINDS.index(note["kind"]) for note in notes])
    found = [features(note["text"], note.get("memory_type", "concept")) for note in notes]
    uses = Counter(name for own in found for name in own)
    names = sorted(name for name in uses if uses[name] >= FEWEST_USES)
    words = torch.tensor([[name in own for name in names] for own in found]).float()
    both = torch.cat([words, torch.from_numpy(data.embed([note["text"] for note in notes]))], 1)
    penalties = torch.where(torch.arange(both.shape[1]) < len(names), WORD_PENALTY, VECTOR_PENALTY)

    print("| Reading | All |", " | ".join(KINDS), "|")
    fitted = []
    for name, inputs in (("Words", words), ("Words and vector", both)):
        unseen, own = torch.zeros(len(notes), len(KINDS)), penalties[: inputs.shape[1]]
        for left_out in (folds == fold for fold in range(FOLDS)):
            unseen[left_out] = (inputs[left_out] @ fit(inputs[~left_out], labels[~left_out], own)).softmax(1)
        report(name, unseen, labels)
        fitted.append(fit(inputs, labels, own).half().numpy())
    arrays = {"words_alone": fitted[0], "words": fitted[1][: len(names)], "vector": fitted[1][len(names) :]}
    np.savez_compressed(str(WEIGHTS_FILE), features=np.array(names), **arrays)


if __name__ == "__main__":
    main()
