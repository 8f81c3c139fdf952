"""Start, memory, disk and speed as the store grows tenfold, over HTTP, beside the peers."""

import shutil
import statistics
import tempfile
import threading
import time
from collections import defaultdict
from contextlib import ExitStack, closing, suppress
from http.client import HTTPException
from itertools import cycle, islice
from pathlib import Path

import numpy as np
import psutil

from benchmarks import corpus, lifetime, peers, suites
from benchmarks.daemon import seconds, table

ROUNDS, IN_A_ROUND = 30, 10
IDLE_SECONDS = 30
BUSY_SECONDS = 20


def operations(daemon, size, data):
    """Each query is asked once, and a save comes between any two plain recalls, so caches help no more than in use."""
    queries, later = cycle(corpus.questions(data)), islice(corpus.memories(data, seed=1), 10_000)
    middle = corpus.time_of(min(size, lifetime.LARGEST_IMPORTED) // 2)
    filters = cycle([{"project": "project-3"}, {"namespace": "travel"}, {"tags": ["tag-7"]}])
    return {
        "save": lambda: daemon.post("/ingest", **next(later) | {"occurred_at": None}),
        "recall": lambda: daemon.post("/recall", query=next(queries)),
        "filtered recall": lambda: daemon.post("/recall", query=next(queries), **next(filters)),
        "as-of recall": lambda: daemon.post("/recall", query=next(queries), as_of=middle),
    }


def growth(daemons, data):
    """The stores take turns, so that all meet the same machine."""
    starts = {size: [daemon.stop() or daemon.start() for _ in range(3)] for size, daemon in daemons.items()}
    actions = {size: operations(daemon, size, data) for size, daemon in daemons.items()}
    times = defaultdict(list)
    for daemon in daemons.values():
        daemon.settle()
    for _ in range(ROUNDS):
        for size in daemons:
            for name, action in [*actions[size].items()] * IN_A_ROUND:
                times[name, size].append(seconds(action))
    rows = [["start to ok, s", *(f"{statistics.median(each):.1f}" for each in starts.values())]]
    rows.append(
        ["resident, MB", *(psutil.Process(each.process.pid).memory_info().rss // 10**6 for each in daemons.values())]
    )
    rows.append(["disk, MB", *(each.get("/status")["disk_bytes"] // 10**6 for each in daemons.values())])
    for name in next(iter(actions.values())):
        rows.append([f"{name}, median / p99 ms", *(spread(times[name, size]) for size in daemons)])
    table(["memories", *(f"{size:,}" for size in daemons)], rows)


def idleness(daemons):
    for daemon in daemons.values():
        daemon.settle()
    time.sleep(5)  # The index file is written after a quiet moment.
    processes = [psutil.Process(daemon.process.pid) for daemon in daemons.values()]
    before = [sum(each.cpu_times()[:2]) for each in processes]
    time.sleep(IDLE_SECONDS)
    shares = [(sum(each.cpu_times()[:2]) - was) / IDLE_SECONDS for each, was in zip(processes, before, strict=True)]
    table(["memories", *(f"{size:,}" for size in daemons)], [["idle, share of a core", *(f"{s:.2%}" for s in shares)]])


def under_load(daemon, size, data):
    """One client asks, with a short pause each time, while another imports or reindexes."""
    queries, rows = cycle(corpus.questions(data)[::-1]), []
    work = {
        "idle": lambda connection: time.sleep(BUSY_SECONDS),
        "reindex": lambda connection: daemon.call("POST", "/reindex", None, connection),
        "import": lambda connection: daemon.import_all(islice(corpus.memories(data, seed=2), 30_000), connection),
    }

    def run(job):
        with closing(daemon.connect()) as connection, suppress(OSError, HTTPException):  # It is cut off below.
            job(connection)

    for name, job in work.items():
        daemon.settle()
        for query in islice(queries, 100):
            daemon.post("/recall", query=query)
        (thread := threading.Thread(target=run, args=[job])).start()
        times, deadline = [], time.monotonic() + BUSY_SECONDS
        while thread.is_alive() and time.monotonic() < deadline:
            times.append(seconds(daemon.post, "/recall", query=next(queries)))
            time.sleep(0.05)
        rows.append([name, len(times), spread(times)])
        daemon.process.kill()
        thread.join()
        daemon.stop()
        daemon.start()
    table([f"recall at {size:,} during", "recalls", "median / p99 ms"], rows)


def beside_the_peers(daemon, options, scratch):
    """Ours is measured again after each peer, since the machine's speed drifts."""
    peers.prepare(options.python)
    later = [item["content"] for item in islice(corpus.memories(options.data, seed=1), 200)]
    queries, rows = corpus.questions(options.data)[::-1], []
    for number, peer in enumerate(peers.PEERS):
        kept = lifetime.kept_peer_store(options.stores.absolute(), peer, 10_000, options.data)
        asked = queries[300 * number :][:300]
        done = peers.run_peer(peer, later, asked, shutil.copytree(kept, scratch / peer))
        ours = [seconds(daemon.post, "/recall", query=query, top_k=10) for query in asked]
        theirs = spread(done["save_seconds"]), spread(done["recall_seconds"])
        rows.append([peer, done["resident"] // 10**6, *theirs, spread(ours)])
    table(["at 10,000", "resident, MB", "save ms", "recall ms", "HMR's recall ms"], rows)


def spread(times):
    return " / ".join(f"{1000 * each:.1f}" for each in np.percentile(times, [50, 99]))


def main():
    parser = suites.parser(__doc__)
    parser.add_argument("stores", type=Path, help="a folder to keep the stores in, since they take a while to make")
    parser.add_argument("--up-to", type=int, default=100_000, choices=[10**power for power in range(4, 7)])
    parser.add_argument("--part", action="append", choices=["growth", "idle", "load", "peers"], help="default: all")
    parser.add_argument("--python", default="/usr/bin/python3", help="for the peers")
    parser.add_argument("--imported", type=int, default=lifetime.LARGEST_IMPORTED, help="larger stores are copies")
    options = parser.parse_args()
    lifetime.LARGEST_IMPORTED = options.imported
    data, parts = options.data, options.part or ["growth", "idle", "load", "peers"]
    sizes = [10**power for power in range(3, 7) if 10**power <= options.up_to]
    kept = {size: lifetime.kept_store(options.stores.absolute(), size, data) for size in sizes}
    with ExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        copies = {size: shutil.copytree(folder, scratch / str(size)) for size, folder in kept.items()}
        daemons = {size: stack.enter_context(lifetime.running(folder)) for size, folder in copies.items()}
        if "peers" in parts:
            beside_the_peers(daemons[10_000], options, scratch)
        if "growth" in parts:
            growth(daemons, data)
        if "idle" in parts:
            idleness(daemons)
        if "load" in parts:
            size = min(options.up_to, lifetime.LARGEST_IMPORTED)
            under_load(daemons[size], size, data)


if __name__ == "__main__":
    main()
