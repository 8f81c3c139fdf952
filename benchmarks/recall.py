"""Evidence recall on the four suites through the daemon's routes, beside plain BM25 and plain cosine."""

import re
import sqlite3
from collections import defaultdict
from contextlib import closing

import numpy as np

from benchmarks import suites
from benchmarks.daemon import fresh_daemon, medians_ms, table
from hmr import Settings
from hmr.models.choice import choose_embedder
from hmr.models.embedder import unit
from hmr.text.words import word_list


def by_bm25(store):
    stop_words = word_list("stop_words")
    with closing(sqlite3.connect(":memory:")) as db:
        db.execute("CREATE VIRTUAL TABLE t USING fts5 (content, tokenize='porter unicode61')")
        db.executemany("INSERT INTO t (rowid, content) VALUES (?, ?)", enumerate(store.texts))
        for question in store.questions:
            words = set(re.findall(r"\w+", question.text.lower())) - stop_words
            match = " OR ".join(f'"{word}"' for word in sorted(words)) or '""'
            yield [at for (at,) in db.execute("SELECT rowid FROM t WHERE t MATCH ? ORDER BY rank LIMIT 10", [match])]


def by_cosine(store, embedder):
    vectors = unit(embedder.embed([embedder.prefixes[1] + text for text in store.texts]))
    for question in store.questions:
        yield np.argsort(-vectors @ embedder.embed([embedder.prefixes[0] + question.text])[0])[:10].tolist()


def ask(daemon, question, effort):
    body = {"query": question.text, "asked_at": question.asked_at, "effort": effort}
    return daemon.post("/recall", **body, top_k=10, max_chars=10**7)


def by_hmr(daemon, store, ids, effort):
    ask(daemon, store.questions[0], effort)
    daemon.settle()
    for question in store.questions:
        reply = ask(daemon, question, effort)
        yield [ids.index(memory["id"]) for memory in reply["memories"]]


def scores(store, rankings, originals=None):
    """Each question with its recall at 5 and at 10."""
    originals = originals or range(len(store.items))
    for question, found in zip(store.questions, rankings, strict=True):
        yield question, [suites.evidence_recall(question, found, originals, k) for k in (5, 10)]


def report(name, results):
    """`results` holds each system's scores."""
    categories = sorted({question.category for question, _ in next(iter(results.values()))})
    rows = []
    for category in [*categories, "all"]:
        chosen = [[pair for q, pair in found if category in ("all", q.category)] for found in results.values()]
        rows.append((category, len(chosen[0]), *("{:.3f} / {:.3f}".format(*np.mean(each, axis=0)) for each in chosen)))
    table([name, "questions", *results], rows)


def timings(daemon, store, embedder, efforts):
    actions = {"one embedding": lambda question: embedder.embed([question.text])}
    actions |= {effort: lambda question, effort=effort: ask(daemon, question, effort) for effort in efforts}
    return medians_ms(actions, store.questions[:60])


def main():
    parser = suites.parser(__doc__)
    parser.add_argument("--suite", action="append", choices=suites.SUITES, help="the default is all four")
    parser.add_argument("--deep", action="store_true", help="also measure effort: deep")
    options = parser.parse_args()
    efforts = ["fast", "deep"] if options.deep else ["fast"]
    embedder = choose_embedder(Settings())
    embedder.load()
    for name in options.suite or suites.SUITES:
        results = defaultdict(list)
        for store in suites.SUITES[name](options.data):
            results["BM25"] += scores(store, by_bm25(store))
            results["cosine"] += scores(store, by_cosine(store, embedder))
            with fresh_daemon() as daemon:
                ids = daemon.save_all(store.items)
                for effort in efforts:
                    originals = [ids.index(each) for each in ids]
                    results[f"HMR {effort}"] += scores(store, by_hmr(daemon, store, ids, effort), originals)
                times = timings(daemon, store, embedder, efforts)
        report(name, results)
        rows = [(what, f"{ms:.1f}", f"{ms / times['one embedding']:.1f}") for what, ms in times.items()]
        table([f"{name}, last store, top_k 10", "median ms", "ratio"], rows)


if __name__ == "__main__":
    main()
