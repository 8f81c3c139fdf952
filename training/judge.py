"""Trains the judge's LoRA adapter, and writes it to hmr/models/judge.safetensors.

A run that was interrupted goes on from its checkpoint in the cache folder. Usage: python -m training.judge
"""

import logging
import random
from pathlib import Path

import torch
from safetensors.torch import save_file

from hmr import Settings
from hmr.models.judge_compiler import Judge
from hmr.models.judge_network import ADAPTER
from training import data
from training.data import Pair

log = logging.getLogger(__name__)

SEED = 0
RANK = 8
LAYERS = 8
MATRICES = [
    "attention.self.query_proj",
    "attention.self.key_proj",
    "attention.self.value_proj",
    "attention.output.dense",
    "intermediate.dense",
    "output.dense",
]
BATCH = 16
LEARNING_RATE = 1e-3
WARM_UP = 0.05
EPOCHS = 2
# Replaces, coexists and same. A partial change should mark the older note, and not retire it.
TARGETS = {"replaces": (1, 0, 0), "coexists": (0, 1, 0), "same": (0, 0, 1), "partly": (0.5, 0.5, 0)}


def examples() -> list[Pair]:
    lines = data.lines(held_out=False)
    found = [pair for line in lines for pair in data.pairs(line).values()]
    # In a store, news of a change also meets the loose neighbours of the note that it replaces.
    found += [Pair(line["replaces"], line["near"], "coexists") for line in lines if "near" in line]
    found += [pair for store in data.stores(held_out=False) for pair in store.examples(neighbours=3, floor=0.3)]
    return found


def new_adapter(judge: Judge) -> dict[str, torch.Tensor]:
    """Two thin matrices for each adapted one. Their product, which starts at zero, is added to it."""
    names = [f"layer.{at}.{matrix}" for at in range(judge.depth - LAYERS, judge.depth) for matrix in MATRICES]
    adapter = {}
    for name in [*names, "pooler.dense", "classifier"]:
        outputs, inputs = judge.weights[f"{name}.weight"].shape
        adapter[f"{name}.down"] = (torch.randn(RANK, inputs) / inputs**0.5).requires_grad_()
        adapter[f"{name}.up"] = torch.zeros(outputs, RANK, requires_grad=True)
    return adapter


def train(judge: Judge, pairs: list[Pair], checkpoint: Path) -> None:
    queue = [pair for _ in range(EPOCHS) for pair in random.sample(pairs, len(pairs))]
    steps = len(queue) // BATCH
    optimizer = torch.optim.AdamW(judge.adapter.values(), LEARNING_RATE)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimizer, lambda step: min((step + 1) / (WARM_UP * steps), 1 - step / steps)
    )
    if checkpoint.exists():
        saved = torch.load(checkpoint)
        for name, matrix in judge.adapter.items():
            matrix.data = saved["adapter"][name].data
        optimizer.load_state_dict(saved["optimizer"])
        schedule.load_state_dict(saved["schedule"])
    losses: list[float] = []
    for step in range(schedule.last_epoch, steps):
        batch = queue[step * BATCH : (step + 1) * BATCH]
        logits = judge(*(judge.embed((pair.later, pair.earlier)) for pair in batch))
        targets = torch.tensor([TARGETS[pair.label] for pair in batch], dtype=torch.float)
        loss = torch.nn.functional.kl_div(logits.log_softmax(1), targets, reduction="none").sum(1)
        loss.mean().backward()
        torch.nn.utils.clip_grad_norm_(judge.adapter.values(), 1.0)
        optimizer.step()
        optimizer.zero_grad()
        schedule.step()
        losses += loss.tolist()
        if (step + 1) % 20 == 0:
            log.info("Step %d of %d: loss %.3f", step + 1, steps, torch.tensor(losses[-20 * BATCH :]).mean())
            state = {"adapter": judge.adapter, "optimizer": optimizer.state_dict(), "schedule": schedule.state_dict()}
            torch.save(state, checkpoint)
    checkpoint.unlink()


def main() -> None:
    logging.basicConfig(format="%(asctime)s %(message)s")
    log.setLevel(logging.INFO)
    random.seed(SEED)
    torch.manual_seed(SEED)
    # The order of a sum, and so the result, depends on the number of threads.
    torch.set_num_threads(1)
    pairs = examples()
    log.info("Training on %d pairs", len(pairs))
    judge = Judge(data.BASE)
    judge.adapter = new_adapter(judge)
    train(judge, pairs, Settings().cache_path / "judge-training.pt")
    save_file({name: matrix.detach().half() for name, matrix in judge.adapter.items()}, ADAPTER)


if __name__ == "__main__":
    main()
