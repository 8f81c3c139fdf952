"""Trains the reader's LoRA adapter, writes it to hmr/models/reader.safetensors, and scores it on held-out readings.

A run that was interrupted goes on from its checkpoint in the cache folder. Usage: python -m training.reader
"""

import random
import zlib
from collections.abc import Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import torch

from hmr.models.compiler import Reading
from hmr.models.network import READER, READER_ADAPTER, best_span
from hmr.text.dates import without_dates
from training import data, lora
from training.data import Person

LEARNING_RATE = 6e-4
NEGATIVES = 2
# Batches are cut from this many examples sorted by length, so that little of them is padding.
SORTED_TOGETHER = 10 * lora.BATCH


class Example(NamedTuple):
    question: str
    text: str
    answer: str | None
    """None if the text doesn't answer. Empty if it does, with no one span."""


def readings(*, held_out: bool) -> Iterator[Example]:
    for line in (line for path in sorted(data.DATA.glob("readings/*.jsonl")) for line in data.read(path)):
        if (zlib.crc32(line["note"].encode()) % 10 == 0) == held_out:
            yield from (Example(question, line["note"], answer) for question, answer in line["answered"])
            yield from (Example(question, line["note"], None) for question in line["unanswered"])


def questions_of(person: Person) -> Iterator[Example]:
    """The notes that answer, and the nearest that don't. One that answered at another time is neither."""
    texts = {note["id"]: note["text"] for note in person.notes}
    asked = [row for row in person.questions if row["kind"] not in ("preference", "changes")]
    cosines = data.embed([row["query"] for row in asked]) @ data.embed(list(texts.values())).T
    for row, nearness in zip(asked, cosines, strict=True):
        question, answer = without_dates(row["query"], data.TODAY.date()), row["answer"] or ""
        named = {each for ids in [*row["want"], row["avoid"]] for each in ids}
        near = [person.notes[at] for at in np.argsort(-nearness)]
        near = [note for note in near if note["id"] not in named and note["project"] in (None, row["project"])]
        wrong = [note["text"] for note in near if not (answer and answer in note["text"])][:NEGATIVES]
        right = [texts[each] for ids in row["want"] for each in ids]
        if row["kind"] == "two-hop":
            bridge, last = texts[row["want"][0][0]], texts[row["want"][-1][0]]
            right, wrong = [f"{bridge} {last}"] * 2, [bridge, wrong[0], f"{bridge} {wrong[1]}"]
        yield from (Example(question, text, answer * (answer in text)) for text in right)
        yield from (Example(question, text, None) for text in wrong)


def allowed(encoding: Any, example: Example) -> Any:
    """For the start and for the end, the tokens that are right."""
    right = torch.zeros(len(encoding), 2, dtype=torch.bool)
    tokens = [at for at, part in enumerate(encoding.sequence_ids) if part == 1]
    if example.answer is None:
        right[0] = True
    elif example.answer:
        start = example.text.index(example.answer)
        end = start + len(example.answer)
        inside = [at for at in tokens if encoding.offsets[at][1] > start and encoding.offsets[at][0] < end]
        right[inside[0], 0] = right[inside[-1], 1] = True
    else:
        right[tokens] = True
    return right


def loss_of(reader: Reading, batch: list[Example]) -> Any:
    given = reader.tokenizer(*map(list, list(zip(*batch, strict=True))[:2]), padding=True, return_tensors="pt")
    logs = reader.output(given).masked_fill(given["attention_mask"][..., None] == 0, -torch.inf).log_softmax(1)
    right = torch.stack(list(map(allowed, given.encodings, batch)))
    return -logs.masked_fill(~right, -torch.inf).logsumexp(1).mean(1)


def adapted(adapter: lora.Adapter, name: str, _module: Any, given: Any, output: Any) -> Any:
    return output + given[0] @ adapter[f"{name}.down"].T @ adapter[f"{name}.up"].T


@torch.no_grad()  # type: ignore[untyped-decorator]
def report(name: str, reader: Reading) -> None:
    answered: dict[bool, list[bool]] = {True: [], False: []}
    for example in readings(held_out=True):
        given = reader.tokenizer(example.question, example.text, return_tensors="pt")
        margin, _, _ = best_span(given.encodings[0], reader.output(given)[0].numpy())
        answered[example.answer is not None].append(margin > 0)
    true, near = (f"{sum(each)} of {len(each)}" for each in answered.values())
    print(f"{name}: answers {true} answerable questions, and {near} near misses", flush=True)


def main() -> None:
    lora.begin()
    examples = list(readings(held_out=False))
    examples += [each for person in data.people() if not person.unseen for each in questions_of(person)]
    reader = Reading(READER)
    report("As published", reader)
    modules = reader.model.requires_grad_(False).named_modules()
    linear = {name: module for name, module in modules if isinstance(module, torch.nn.Linear)}
    adapter = lora.new_adapter({name: module.weight for name, module in linear.items()})
    for name, module in linear.items():
        module.register_forward_hook(partial(adapted, adapter, name))
    queue, batches = lora.shuffled(examples), []
    for at in range(0, len(queue) - SORTED_TOGETHER + 1, SORTED_TOGETHER):
        lot = sorted(queue[at : at + SORTED_TOGETHER], key=lambda each: len(each.question) + len(each.text))
        own = [lot[start : start + lora.BATCH] for start in range(0, len(lot), lora.BATCH)]
        batches += random.sample(own, len(own))
    queue = [each for batch in batches for each in batch]
    lora.train(adapter, queue, partial(loss_of, reader), LEARNING_RATE, READER_ADAPTER)
    report("Trained", reader)


if __name__ == "__main__":
    main()
