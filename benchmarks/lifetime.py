"""Stores of a given size, made once and kept in a folder."""

import shutil
from contextlib import closing, contextmanager
from itertools import islice

import numpy as np

from benchmarks import corpus, peers
from benchmarks.daemon import Daemon
from hmr import Settings
from hmr.index.vectors import encode
from hmr.store import connections, keys
from hmr.store.folder import DATABASE, INDEX, SNAPSHOT

# Embedding and reading more than this takes hours, so a larger store is made of altered copies.
LARGEST_IMPORTED = 100_000


def kept_store(folder, size, data):
    """Each grows from the one a tenth of its size."""
    if (place := folder / str(size)).exists():
        return place
    shutil.rmtree(draft := folder / f"{size}.part", ignore_errors=True)
    had = size // 10 if size > 1000 else 0
    shutil.copytree(kept_store(folder, had, data), draft) if had else draft.mkdir(parents=True)
    if size > LARGEST_IMPORTED:
        _multiply(draft, 10)
    with running(draft) as daemon:
        if size <= LARGEST_IMPORTED:
            daemon.import_all(islice(corpus.memories(data), had, size))
        daemon.settle()
    return draft.rename(place)


def kept_peer_store(folder, peer, size, data):
    if not (place := folder / f"{peer}-{size}").exists():
        shutil.rmtree(draft := folder / f"{peer}.part", ignore_errors=True)
        draft.mkdir(parents=True)
        peers.run_peer(peer, [item["content"] for item in islice(corpus.memories(data), size)], [], draft)
        draft.rename(place)
    return place


@contextmanager
def running(folder):
    daemon = Daemon(folder, HMR_BACKUPS="0", HMR_JUDGE="off")  # Judging 100,000 notes would take hours.
    try:
        daemon.start()
        yield daemon
    finally:
        daemon.stop()


def settings_of(folder):
    return Settings(storage_path=folder / "store", key_file=folder / "key", backups=0)


def _multiply(folder, times):
    """A copy has sessions and subjects of its own, and each of its vectors is moved towards a random other."""
    for cache in (INDEX, SNAPSHOT):
        (folder / "store" / cache).unlink(missing_ok=True)
    with closing(connections.connect(folder / "store" / DATABASE, keys.read_key(folder / "key"))) as db:
        step = max(db.value(f"SELECT max(key) FROM {table}") for table in ("memories", "passages", "claims", "links"))
        owners, codes = zip(*db.rows("SELECT passage, code FROM vectors"), strict=True)
        vectors = np.frombuffer(b"".join(codes), np.int8).reshape(len(codes), -1).astype(np.float32)
        db.rows("PRAGMA cache_size = -1000000")
        with db.writing():
            for copy in range(1, times):
                for table, (first, changed) in _changes(copy, copy * step).items():
                    names = db.column(f"SELECT name FROM pragma_table_info('{table}')")
                    columns = ", ".join(changed.get(name, name) for name in names)
                    db.run(f"INSERT INTO {table} SELECT {columns} FROM {table} WHERE {first} <= ?", [step])
                moved = encode(vectors + 0.6 * np.random.default_rng(copy).permutation(vectors))
                for passage, code in zip(owners, moved, strict=True):
                    db.run("INSERT INTO vectors VALUES (?, ?)", [passage + copy * step, code])


def _changes(copy, offset):
    def later(*names):
        return {name: f"{name} + {offset}" for name in names}

    def renamed(*names):
        return {name: f"{name} || 'x{copy}'" for name in names}

    subject = {"subject": f"'{copy}' || subject", "slot": f"'{copy}' || slot"}
    return {
        "memories": ("key", later("key") | renamed("id", "session") | {"digest": "randomblob(16)"}),
        "standings": ("memory", later("memory")),
        "passages": ("key", later("key", "memory")),
        "claims": ("key", later("key", "memory") | renamed("id") | subject),
        "links": ("key", later("key", "old", "new") | renamed("claim")),
    }
