"""Fits the model that tells what a query asks for, writes hmr/search/intents.npz, and checks it on unseen people.

Nothing here is random. Usage: python -m training.intents
"""

from collections import Counter
from typing import Any

import numpy as np
import torch

from hmr.models.embedder import unit
from hmr.search.intents import WEIGHTS_FILE, Intent, features
from training import data
from training.kinds import fit, report

FEWEST_USES = 2
PENALTY = 0.4
# The kinds of question in data/questions. An unanswerable one may be of any intent.
INTENTS = dict.fromkeys(["current", "stable", "two-hop"], "fact") | dict.fromkeys(["why", "yesno"], "sentence")
INTENTS |= {"list": "list", "past": "past", "changes": "changes", "preference": "request"}


def questions(*, unseen: bool) -> list[tuple[str, str]]:
    rows = (row for person in data.people() if person.unseen == unseen for row in person.questions)
    return [(row["query"], INTENTS[row["kind"]]) for row in rows if row["kind"] in INTENTS]


def main() -> None:
    torch.set_num_threads(1)
    examples = [(row["query"], row["intent"]) for row in data.read(data.DATA / "intents.jsonl")]
    examples += questions(unseen=False)
    uses = Counter(name for text, _ in examples for name in features(text))
    names = sorted(name for name in uses if uses[name] >= FEWEST_USES)

    def matrices(rows: list[tuple[str, str]]) -> tuple[Any, Any]:
        inputs = torch.tensor([[name in own for name in names] for own in (features(text) for text, _ in rows)])
        return inputs.float(), torch.tensor([Intent._fields.index(label) for _, label in rows])

    weights = fit(*matrices(examples), torch.full([len(names)], PENALTY))
    inputs, labels = matrices(questions(unseen=True))
    print("| | All |", " | ".join(Intent._fields), "|")
    report("Unseen people", inputs @ weights, labels)
    means = [data.embed([text for text, label in examples if label == each]).mean(axis=0) for each in Intent._fields]
    arrays = {"words": weights.half().numpy(), "vectors": unit(np.array(means)).astype(np.float16)}
    np.savez_compressed(str(WEIGHTS_FILE), features=np.array(names), **arrays)


if __name__ == "__main__":
    main()
