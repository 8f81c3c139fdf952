"""`/query` and recall on the questions of the lives, which nothing is fitted on, through the daemon's routes."""

from collections import Counter

from benchmarks import suites
from benchmarks.daemon import fresh_daemon, medians_ms, share, table
from hmr import Settings
from hmr.models.choice import choose_embedder

ONE_ANSWER = ("current", "stable", "past", "why")


def outcomes(daemon, question, ids, today):
    body = {"query": question["query"], "project": question["project"], "asked_at": today}
    want, avoid = ([{ids[name] for name in each.split("|")} for each in question[side]] for side in ("want", "avoid"))
    reply, kind = daemon.post("/query", **body), question["kind"]
    cited = [citation["memory_id"] for citation in reply["citations"]]
    if kind == "unanswerable":
        return {"Unanswerable questions answered": bool(cited)}
    if kind in ONE_ANSWER:
        first = bool(cited) and cited[0] in set().union(*want)
        right = first and set().union(*avoid).isdisjoint(cited)
        return {"Right": right, f"Right: {kind}": right, "Right first, whatever follows": first, "Withheld": not cited}
    top = {memory["id"] for memory in daemon.post("/recall", **body, top_k=5)["memories"]}
    whole = all(part & top for part in want)
    found = {"Whole in recall's top five": whole, f"Whole: {kind}": whole}
    return found | {f"Whole in `/query`: {kind}": all(part.intersection(cited) for part in want)}


def main():
    data, embedder = suites.parser(__doc__).parse_args().data, choose_embedder(Settings())
    embedder.load()
    right, asked = Counter(), Counter()
    for life in map(suites.read, sorted(data.glob("lives/*.json"))):
        with fresh_daemon() as daemon:
            ids = {memory["id"]: daemon.post("/ingest", **memory["body"])["id"] for memory in life["memories"]}
            daemon.settle()
            for question in life["questions"]:
                found = outcomes(daemon, question, ids, life["today"])
                asked.update(found.keys())
                right.update(name for name in found if found[name])
            actions = {"one embedding": lambda each: embedder.embed([each["query"]])}
            for path in ("/recall", "/query"):
                actions[path] = lambda each, path=path: daemon.post(path, query=each["query"], project=each["project"])
            times = medians_ms(actions, life["questions"])
    table(["Lives", ""], [(name, share(right[name], count)) for name, count in sorted(asked.items())])
    table(
        ["", "median ms", "ratio"], [(n, f"{ms:.1f}", f"{ms / times['one embedding']:.1f}") for n, ms in times.items()]
    )


if __name__ == "__main__":
    main()
