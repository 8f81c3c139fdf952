"""Updates and answers on public data, with no language model."""

from collections import Counter

from benchmarks import suites
from benchmarks.daemon import fresh_daemon, share, table


def retirements(data, show):
    persona = [{"content": row["text"]} for row in suites.read_lines(data / "persona/persona_sentences.jsonl")]
    stores = {name: [store.items for store in suites.SUITES[name](data)] for name in ("turns", "notes", "preferences")}
    rows = []
    for name, found in (stores | {"persona": [persona]}).items():
        tally = Counter()
        for items in found:
            with fresh_daemon() as daemon:
                daemon.save_all(items)
                daemon.settle()
                retired = daemon.get("/memories", status="superseded", limit=1000)["memories"]
                tally.update(
                    memories=len(items), retired=len(retired), asked=len(daemon.get("/questions")["questions"])
                )
                for memory in retired if show else ():
                    print(memory["content"], "→", daemon.get(f"/memories/{memory['superseded_by']}")["content"])
        rows.append((name, tally["memories"], tally["retired"], tally["asked"]))
    table(["store", "memories", "retired", "questions"], rows)


def updates(data, _):
    edits = suites.read_lines(data / "mquake/edits.jsonl")
    with fresh_daemon() as daemon:
        for side, when in (("old", "2026-01-05"), ("new", "2026-02-05")):
            daemon.save_all([{"content": edit[side], "occurred_at": when} for edit in edits])
        daemon.settle()
        first = sum(
            daemon.post("/recall", query=edit["question"])["memories"][0]["content"] == edit["new"] for edit in edits
        )
    [store] = suites.assistant_chats(data)
    asked = [each for each in store.questions if each.category == "knowledge-update" and len(each.evidence) > 1]
    above = 0
    with fresh_daemon() as daemon:
        ids = daemon.save_all(store.items)
        daemon.settle()
        for question in asked:
            reply = daemon.post("/recall", query=question.text, asked_at=question.asked_at, top_k=10, max_chars=10**7)
            found = [memory["id"] for memory in reply["memories"]]
            oldest, *_, newest = sorted(question.evidence, key=lambda at: store.items[at]["occurred_at"])
            above += ids[newest] in found and ids[oldest] not in found[: found.index(ids[newest])]
    rows = [
        ("MQuAKE: the new sentence first", share(first, len(edits))),
        ("LongMemEval: newer above older", share(above, len(asked))),
    ]
    table(["updates", "right"], rows)


def answers(data, _):
    tally = Counter()
    for store in suites.turns(data, categories=(4, 5)):
        with fresh_daemon() as daemon:
            ids = daemon.save_all(store.items)
            daemon.settle()
            for question in store.questions:
                reply = daemon.post("/query", query=question.text, asked_at=question.asked_at)
                cited = [
                    citation["memory_id"] in {ids[at] for at in question.evidence} for citation in reply["citations"]
                ]
                tally.update({question.category: 1, (question.category, "withheld"): reply["answer"] is None})
                tally.update({(question.category, "cited"): any(cited), (question.category, "first"): any(cited[:1])})
    rows = [
        ("category 5 withheld", share(tally["adversarial", "withheld"], tally["adversarial"])),
        ("category 4 answered, citing an evidence turn", share(tally["single-hop", "cited"], tally["single-hop"])),
        ("category 4 answered, citing one first", share(tally["single-hop", "first"], tally["single-hop"])),
    ]
    table(["/query on LoCoMo", "share"], rows)


PARTS = {part.__name__: part for part in (retirements, updates, answers)}


def main():
    parser = suites.parser(__doc__)
    parser.add_argument("--part", action="append", choices=PARTS, help="the default is all")
    parser.add_argument("--show", action="store_true", help="print each retirement")
    options = parser.parse_args()
    for name in options.part or PARTS:
        PARTS[name](options.data, options.show)


if __name__ == "__main__":
    main()
