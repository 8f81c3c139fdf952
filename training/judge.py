"""Trains the judge's LoRA adapter, and writes it to hmr/models/judge.safetensors.

A run that was interrupted goes on from its checkpoint in the cache folder. Usage: python -m training.judge
"""

from typing import Any

import torch

from hmr.models.judge_compiler import Judge
from hmr.models.judge_network import ADAPTER
from training import data, lora
from training.data import Pair

LAYERS = 8
MATRICES = [
    "attention.self.query_proj",
    "attention.self.key_proj",
    "attention.self.value_proj",
    "attention.output.dense",
    "intermediate.dense",
    "output.dense",
]
LEARNING_RATE = 1e-3
# Replaces, coexists and same. A partial change should mark the older note, and not retire it.
TARGETS = {"replaces": (1, 0, 0), "coexists": (0, 1, 0), "same": (0, 0, 1), "partly": (0.5, 0.5, 0)}


def examples() -> list[Pair]:
    lines = data.lines(held_out=False)
    found = [pair for line in lines for pair in data.pairs(line).values()]
    # In a store, news of a change also meets the loose neighbours of the note that it replaces.
    found += [Pair(line["replaces"], line["near"], "coexists") for line in lines if "near" in line]
    found += [pair for store in data.stores(held_out=False) for pair in store.examples(neighbours=3, floor=0.3)]
    return found


def main() -> None:
    lora.begin()
    pairs, judge = examples(), Judge(data.BASE)
    names = [f"layer.{at}.{matrix}" for at in range(judge.depth - LAYERS, judge.depth) for matrix in MATRICES]
    names += ["pooler.dense", "classifier"]
    judge.adapter = lora.new_adapter({name: judge.weights[f"{name}.weight"] for name in names})

    def loss_of(batch: list[Pair]) -> Any:
        logits = judge(*(judge.embed((pair.later, pair.earlier)) for pair in batch))
        targets = torch.tensor([TARGETS[pair.label] for pair in batch], dtype=torch.float)
        return torch.nn.functional.kl_div(logits.log_softmax(1), targets, reduction="none").sum(1)

    lora.train(judge.adapter, lora.shuffled(pairs), loss_of, LEARNING_RATE, ADAPTER)


if __name__ == "__main__":
    main()
