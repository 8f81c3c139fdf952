"""Stores and model readings for fitting. They are kept in the cache folder between runs, since they take an hour."""

import hashlib
import json
import pickle
import shutil
import time
from contextlib import contextmanager

import numpy as np

from hmr import MemoryStore, Settings
from hmr.inputs import IngestBatch
from hmr.models.cache import fetch, load_network


@contextmanager
def opened(store):
    """Gives the filled store, and the id of each item."""
    folder = Settings().cache_path / "fitting" / hashlib.sha256(repr((store.items, store.judged)).encode()).hexdigest()
    listed = folder / "ids.json"
    if not listed.exists():
        shutil.rmtree(folder, ignore_errors=True)
        with _open(folder, judge=store.judged) as hmr:
            lots = (IngestBatch(items=store.items[at : at + 100]) for at in range(0, len(store.items), 100))
            ids = [saved.id for lot in lots for saved in hmr.ingest_batch(lot).results]
            while not hmr.health().synced:
                time.sleep(0.2)
        listed.write_text(json.dumps(ids))
    with _open(folder, judge=False) as hmr:
        yield hmr, json.loads(listed.read_text())


def _open(folder, judge):
    hmr = MemoryStore(Settings(storage_path=folder / "store", encryption=False, backups=0, judge=judge, reader=False))
    hmr.wait_for_embedder()
    return hmr


@contextmanager
def network(kind, name):
    """Gives a function that runs the model, on those pairs that it hasn't met before."""
    loaded = load_network(kind, name, Settings().cache_path)
    path = Settings().cache_path / "fitting" / f"{fetch(kind, name, Settings().cache_path)[0].name}.pickle"
    known = pickle.loads(path.read_bytes()) if path.exists() else {}

    def run(pairs):
        if new := [pair for pair in pairs if pair not in known]:
            known.update(zip(new, loaded.run(new), strict=True))
        return np.array([known[pair] for pair in pairs])

    try:
        yield run
    finally:
        path.write_bytes(pickle.dumps(known))
