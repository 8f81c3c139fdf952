"""The training loop of the judge and the reader. It goes on from its checkpoint after an interruption."""

import logging
import random
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import save_file

from hmr import Settings

log = logging.getLogger(__name__)

SEED = 0
RANK = 8
BATCH = 16
WARM_UP = 0.05
EPOCHS = 2

Adapter = dict[str, torch.Tensor]


def begin() -> None:
    logging.basicConfig(format="%(asctime)s %(message)s")
    log.setLevel(logging.INFO)
    random.seed(SEED)
    torch.manual_seed(SEED)
    # The order of a sum, and so the result, depends on the number of threads.
    torch.set_num_threads(1)


def shuffled(examples: Sequence[Any]) -> list[Any]:
    return [each for _ in range(EPOCHS) for each in random.sample(examples, len(examples))]


def new_adapter(weights: Mapping[str, torch.Tensor]) -> Adapter:
    """Two thin matrices for each adapted one. Their product, which starts at zero, is added to it."""
    adapter = {}
    for name, weight in weights.items():
        outputs, inputs = weight.shape
        adapter[f"{name}.down"] = (torch.randn(RANK, inputs) / inputs**0.5).requires_grad_()
        adapter[f"{name}.up"] = torch.zeros(outputs, RANK, requires_grad=True)
    return adapter


def train(adapter: Adapter, queue: Sequence[Any], loss_of: Callable[[Any], Any], rate: float, target: Path) -> None:
    """`loss_of` gives a loss for each example of a batch."""
    steps, checkpoint = len(queue) // BATCH, Settings().cache_path / f"{target.stem}-training.pt"
    optimizer = torch.optim.AdamW(adapter.values(), rate)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimizer, lambda step: min((step + 1) / (WARM_UP * steps), 1 - step / steps)
    )
    if checkpoint.exists():
        saved = torch.load(checkpoint)
        for name, matrix in adapter.items():
            matrix.data = saved["adapter"][name].data
        optimizer.load_state_dict(saved["optimizer"])
        schedule.load_state_dict(saved["schedule"])
    losses: list[float] = []
    for step in range(schedule.last_epoch, steps):
        loss = loss_of(queue[step * BATCH : (step + 1) * BATCH])
        loss.mean().backward()
        torch.nn.utils.clip_grad_norm_(adapter.values(), 1.0)
        optimizer.step()
        optimizer.zero_grad()
        schedule.step()
        losses += loss.tolist()
        if (step + 1) % 20 == 0:
            log.info("Step %d of %d: loss %.3f", step + 1, steps, torch.tensor(losses[-20 * BATCH :]).mean())
            state = {"adapter": adapter, "optimizer": optimizer.state_dict(), "schedule": schedule.state_dict()}
            torch.save(state, checkpoint)
    save_file({name: matrix.detach().half() for name, matrix in adapter.items()}, target)
    checkpoint.unlink()
