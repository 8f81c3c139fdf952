"""How much of the exact top 10 the graph finds: as built, under filters, and after many deletes."""

import time
from pathlib import Path

import numpy as np

from benchmarks import corpus, lifetime, suites
from benchmarks.daemon import table
from hmr import MemoryStore
from hmr.index.vectors import NearestSearch
from hmr.search.candidates import SPARE


def share_found(vectors, queries, cosines, allowed):
    """Asks for as many candidates as a recall of ten does. A tie with the tenth counts as found."""
    shares = []
    for query, scores in zip(queries, cosines, strict=True):
        found = NearestSearch(vectors, query).nearest(allowed, 10 + SPARE)
        tenth = np.partition(scores[allowed], -10)[-10]
        shares.append(min(10, (scores[found] >= tenth).sum()) / 10)
    return f"{np.mean(shares):.3f}"


def main():
    parser = suites.parser(__doc__)
    parser.add_argument("stores", type=Path, help="as for benchmarks.scale")
    parser.add_argument("--size", type=int, default=100_000)
    options = parser.parse_args()
    folder = lifetime.kept_store(options.stores.absolute(), options.size, options.data)
    with MemoryStore(lifetime.settings_of(folder)) as store:
        store.wait_for_embedder()
        index = store._index
        queries = store._embedding.documents(corpus.questions(options.data)[:300]).vectors
        while not store.health().synced:
            time.sleep(0.1)
    # The store is closed, so the deletes below reach only this copy in memory.
    vectors, catalog, rows = index.vectors, index.catalog, []
    cosines = [vectors.cosines(query, np.arange(catalog.size)) for query in queries]
    filters = {
        "none": catalog["memory"] > 0,
        "a project": catalog.labelled("project", "project-3") | (catalog["project"] == 0),
        "a speaker": catalog.labelled("speaker", "user"),
        "the first tenth": (catalog["memory"] > 0) & (catalog["memory"] < options.size // 10),
        "a namespace": catalog.labelled("namespace", "travel"),
    }
    doomed = np.random.default_rng(0).permutation(np.flatnonzero(catalog["memory"]))
    # Any more, and the daemon builds the graph again.
    for name, keys in {"as built": doomed[:0], "a fifth deleted": doomed[: len(doomed) // 5]}.items():
        if len(keys):
            vectors.erase(keys)
        left = vectors.present(catalog.size)
        rows.append([name, *(share_found(vectors, queries, cosines, mask & left) for mask in filters.values())])
    table(["filter", *filters], rows)


if __name__ == "__main__":
    main()
