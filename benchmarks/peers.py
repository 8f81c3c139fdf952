"""mem0 and mcp-memory-service on the same four suites, in a virtual environment of their own."""

import json
import subprocess
import tempfile
from collections import defaultdict
from pathlib import Path

import numpy as np

from benchmarks import suites
from benchmarks.daemon import table
from benchmarks.recall import report, scores

VENV = Path(__file__).parent.parent / ".venv-peers"
PEERS = {"mem0": "mem0ai==2.2.1", "mcp-memory-service": "mcp-memory-service==12.4.0"}


def prepare(python):
    if not (VENV / "ready").exists():
        subprocess.run([python, "-m", "venv", "--clear", VENV], check=True)
        for packages in (["torch==2.13.0"], ["sentence-transformers", "psutil", *PEERS.values()]):
            subprocess.run([VENV / "bin/python", "-m", "pip", "install", "-q", *packages], check=True)
        (VENV / "ready").touch()


def run_peer(peer, texts, queries, store=None):
    """With `store`, the peer adds to the one in that folder."""
    with tempfile.TemporaryDirectory() as scratch:
        job = Path(store or scratch, "job.json")
        job.write_text(json.dumps({"texts": texts, "queries": queries}))
        worker = Path(__file__).with_name("peer_worker.py")
        subprocess.run([VENV / "bin/python", "-P", worker, peer, job.parent], check=True, stderr=subprocess.DEVNULL)
        return json.loads(job.read_text())


def main():
    parser = suites.parser(__doc__)
    parser.add_argument("--python", default="/usr/bin/python3", help="a Python whose sqlite3 can load extensions")
    parser.add_argument("--suite", action="append", choices=suites.SUITES, help="the default is all four")
    options = parser.parse_args()
    prepare(options.python)
    for name in options.suite or suites.SUITES:
        results, times = defaultdict(list), defaultdict(list)
        for store in suites.SUITES[name](options.data):
            texts = store.texts
            for peer in PEERS:
                done = run_peer(peer, texts, [question.text for question in store.questions])
                results[peer] += scores(store, done["found"], [texts.index(text) for text in texts])
                times[peer] += done["recall_seconds"]
        report(name, results)
        table(["peer", "median recall, ms"], [(peer, f"{1000 * np.median(each):.1f}") for peer, each in times.items()])


if __name__ == "__main__":
    main()
