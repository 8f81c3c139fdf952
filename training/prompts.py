"""Fits what makes a memory bear on a prompt, writes hmr/search/prompts.toml, and prints what it achieves here.

Nothing here is random. Usage: python -m training.prompts
"""

import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple
from unittest import mock

import numpy as np
import tomlkit

from hmr import MemoryStore, Settings, inputs
from hmr.index.catalog import Array, Keys, Mask
from hmr.search import prompts
from hmr.search.evidence import Evidence
from hmr.search.prompts import measure
from hmr.search.signals import Signals
from training import data
from training.data import Row

# The share of unrelated prompts that must get nothing. Words alone say less, so they are held to more.
QUIET = {"by_meaning": 0.95, "by_words": 0.98}
CROWD = 250
# Too few prompts here name an identifier, or need a work note without asking about the past, to fit these.
FIXED = {"identifier": 2.0, "event": -4.0}
NEWTON_STEPS = 30


class Asked(NamedTuple):
    """A prompt's candidates."""

    table: str
    kind: str
    signals: Signals
    wanted: Mask
    fine: Mask


def stores() -> Iterator[tuple[list[Row], list[Row]]]:
    notes = data.projects("notes")
    for name, asked in data.projects("prompts").items():
        yield notes[name], asked
        # And again, with each project crowded by the other people's work notes.
        events = [note for other in notes if other != name for note in notes[other] if note["kind"] == "event"]
        projects = sorted({note["project"] for note in notes[name] if note["project"]})
        yield notes[name] + [note | {"project": each} for each in projects for note in events[:CROWD]], asked
    for each in data.read(data.DATA / "languages.jsonl"):
        related = [{"kind": "direct", "prompt": row["prompt"], "want": [row["note"] + 1]} for row in each["related"]]
        unrelated = [{"kind": "unrelated", "prompt": text, "want": []} for text in each["unrelated"]]
        yield [{"text": text} for text in each["notes"]], related + unrelated


def ask(notes: list[Row], asked: list[Row]) -> list[Asked]:
    """Runs the real hook, and listens in. A note's id is its memory's key, since both count from one."""
    found: list[Asked] = []

    def listen(evidence: Evidence, keys: Keys) -> tuple[str, Signals]:
        table, signals = measure(evidence, keys)
        wanted, fine = (np.isin(evidence.catalog["memory"][keys], row.get(name, [])) for name in ("want", "fine"))
        found.append(Asked(table, row["kind"], signals, wanted, fine))
        return table, signals

    with (
        tempfile.TemporaryDirectory() as folder,
        MemoryStore(Settings(storage_path=Path(folder), encryption=False, judge=False)) as store,
        mock.patch.object(prompts, "measure", listen),
    ):
        store.wait_for_embedder()
        items = [
            inputs.Ingest(content=note["text"], project=note.get("project"), memory_type=note.get("memory_type"))
            for note in notes
        ]
        store.ingest_batch(inputs.IngestBatch(items=items))
        for row in asked:
            store.hook(inputs.HookEvent(event="prompt", text=row["prompt"], project=row.get("project")))
    return found


def fit(asked: list[Asked], names: list[str]) -> Array:
    """Logistic regression: the wanted notes against the candidates of unrelated prompts."""
    taken = [(each, each.wanted if each.kind == "direct" else ~each.fine) for each in asked]
    columns = [np.concatenate([each.signals[name][mask] for each, mask in taken]) for name in names]
    labels = np.concatenate([each.wanted[mask] for each, mask in taken])
    rows, weights = np.stack([*columns, np.ones(len(labels))], 1), np.zeros(len(names) + 1)
    for _ in range(NEWTON_STEPS):
        chances, ridge = 1 / (1 + np.exp(-rows @ weights)), 0.01 * np.eye(len(weights))
        curvature = (rows.T * chances * (1 - chances)) @ rows + ridge
        weights += np.linalg.solve(curvature, rows.T @ (labels - chances) - ridge @ weights)
    return weights[:-1].round(2)


def main() -> None:
    every = [each for store in stores() for each in ask(*store) if each.kind != "implicit"]
    document = tomlkit.document().add(tomlkit.comment("Written by `python -m training.prompts`."))
    print("| Reading | Direct prompts that get their note | Unrelated prompts that get nothing |\n|---|---|---|")
    for table, quiet in QUIET.items():
        asked = [each for each in every if each.table == table]
        names = [name for name in asked[-1].signals if name not in FIXED]
        weights = dict(zip(names, fit(asked, names).tolist(), strict=True))
        weights |= {name: FIXED[name] for name in asked[-1].signals if name in FIXED}
        best: dict[str, list[float]] = {"direct": [], "unrelated": []}
        for each in asked:
            totals = np.asarray(sum(weight * each.signals[name] for name, weight in weights.items()))
            best[each.kind].append(totals[each.wanted if each.kind == "direct" else ~each.fine].max(initial=0))
        bar = round(float(np.quantile(best["unrelated"], quiet)) + 0.01, 2)
        document.add(table, weights | {"bar": bar})
        reached, noisy = (np.array(best[kind]) >= bar for kind in best)
        print(f"| {table} | {reached.sum()} of {len(reached)} | {(~noisy).sum()} of {len(noisy)} |")
    Path(str(prompts.WEIGHTS_FILE)).write_text(tomlkit.dumps(document), "utf-8", newline="\n")


if __name__ == "__main__":
    main()
