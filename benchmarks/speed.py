"""Start, memory, save and recall at 1,000 memories over HTTP, beside the bare embedder."""

import statistics
import subprocess
import sys

import psutil

from benchmarks import suites
from benchmarks.daemon import fresh_daemon, medians_ms, seconds, table
from hmr import Settings
from hmr.models.choice import choose_embedder

LOAD_WITH_TORCH = "import sys, sentence_transformers as s; s.SentenceTransformer(sys.argv[1], local_files_only=True)"


def main():
    data = suites.parser(__doc__).parse_args().data
    stores = list(suites.notes(data))
    texts = list(dict.fromkeys(item["content"] for store in stores for item in store.items))
    queries = [question.text for store in stores for question in store.questions][::2]
    stored, later = texts[:1000], texts[1000:1200]
    embedder = choose_embedder(Settings())
    embedder.load()
    command = [sys.executable, "-c", LOAD_WITH_TORCH, embedder.model]
    torch_start = min(seconds(subprocess.run, command, capture_output=True, check=True) for _ in range(2))

    def embed(text):
        embedder.embed([text])

    with fresh_daemon() as daemon:
        bare_batch = seconds(embedder.embed, stored)
        batch = seconds(daemon.post, "/ingest_batch", items=[{"content": text} for text in stored])
        daemon.settle()
        starts = [daemon.stop() or daemon.start() for _ in range(5)]
        reads = medians_ms({"bare": embed, "recall": lambda text: daemon.post("/recall", query=text)}, queries)
        writes = medians_ms({"bare": embed, "save": lambda text: daemon.post("/ingest", content=text)}, later)
        daemon.settle()
        resident = psutil.Process(daemon.process.pid).memory_info().rss / 1e6

    def compared(name, ours, bare, unit):
        return name, f"{ours:.2f} {unit}", f"{bare:.2f} {unit}", f"{ours / bare:.2f}"

    table(
        ["what", "HMR", "baseline", "ratio"],
        [
            compared("start to ok", statistics.median(starts), torch_start, "s"),
            compared("median recall", reads["recall"], reads["bare"], "ms"),
            compared("median save", writes["save"], writes["bare"], "ms"),
            compared("batch rate", len(stored) / batch, len(stored) / bare_batch, "texts/s"),
            ("resident memory", f"{resident:.0f} MB", "", ""),
        ],
    )


if __name__ == "__main__":
    main()
