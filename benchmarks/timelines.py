"""As-of answers on real timelines loaded in shuffled order, and what `as_of` costs."""

import random
from collections import Counter, defaultdict
from datetime import date
from typing import NamedTuple

from benchmarks import suites
from benchmarks.daemon import fresh_daemon, medians_ms, table

TODAY = date(2026, 1, 1)


class Term(NamedTuple):
    """A value surely holds from `sure_from` to `sure_to`, and may from `earliest` to `latest`."""

    row: dict
    earliest: date
    sure_from: date
    sure_to: date
    latest: date


def bounds(text, unknown):
    """The first and last day that a date with an unknown month or day could be."""
    if not text:
        return unknown
    year, month, day = map(int, text.split("-"))
    if day:
        return date(year, month, day), date(year, month, day)
    return date(year, month or 1, 1), date(year + (month in (0, 12)), month % 12 + 1, 1)


def spelled(text):
    return text and text.removesuffix("-00").removesuffix("-00")


def accuracy(data):
    slots = defaultdict(list)
    for row in suites.read_lines(data / "dyknow/intervals.jsonl"):
        term = Term(row, *bounds(row["start"], (date.min, date.max)), *bounds(row["end"], (TODAY, date.max)))
        slots[row["subject"], row["relation"]].append(term)
    terms = [term for slot in slots.values() for term in slot]
    usable = [term for term in terms if term.row["start"] and term.earliest < term.sure_to]
    random.Random(1).shuffle(usable)
    tally = Counter({"rows": len(terms), "rows with no start or no length": len(terms) - len(usable)})
    with fresh_daemon() as daemon:
        for row in (term.row for term in usable):
            slot = {"subject": row["subject"], "namespace": row["category"], "key": row["relation"]}
            daemon.post(
                "/facts", **slot, value=row["value"], valid_from=spelled(row["start"]), valid_to=spelled(row["end"])
            )
        for term in (term for term in usable if term.sure_from < term.sure_to):
            row = term.row
            others = [each for each in slots[row["subject"], row["relation"]] if each.row["value"] != row["value"]]
            for share in (0.05, 0.5, 0.95):
                day = term.sure_from + (term.sure_to - term.sure_from) * share
                # A value with no end and a later rival says two things about every day after that.
                contested = not row["end"] and any(term.earliest <= each.earliest <= day for each in others)
                if contested or any(each.earliest <= day <= each.latest for each in others):
                    tally["dates that two values may cover"] += 1
                    continue
                facts = daemon.get("/facts", subject=row["subject"], key=row["relation"], as_of=day)["facts"]
                hits = daemon.post("/recall", query=f"{row['subject']} {row['relation']}", as_of=str(day))["memories"]
                tally["unambiguous dates"] += 1
                tally["right in /facts"] += [fact["value"] for fact in facts] == [row["value"]]
                tally["first in /recall"] += hits[0]["facts"][0]["value"] == row["value"]
    table(["DyKnow", "count"], tally.items())


def cost(data):
    stores = list(suites.turns(data))
    texts = [item["content"] for store in stores for item in store.items]
    queries = [question.text for store in stores for question in store.questions][::3]
    chosen = random.Random(1)
    items = [
        {
            "content": f"{chosen.choice(texts)} ({slot})",
            "occurred_at": str(year + slot % 3),
            "facts": [{"key": f"slot {slot}", "value": str(year)}],
        }
        for year in (2018, 2022)
        for slot in range(5000)
    ]
    with fresh_daemon() as daemon:
        daemon.save_all(items)
        daemon.settle()
        actions = {
            "plain": lambda text: daemon.post("/recall", query=text),
            "as_of 2021": lambda text: daemon.post("/recall", query=text, as_of="2021"),
            "as_of 2023": lambda text: daemon.post("/recall", query=text, as_of="2023"),
        }
        times = medians_ms(actions, queries)
    rows = [(name, f"{ms:.2f}", f"{ms / times['plain']:.2f}") for name, ms in times.items()]
    table(["recall at 10,000, half superseded", "median ms", "ratio"], rows)


def main():
    data = suites.parser(__doc__).parse_args().data
    accuracy(data)
    cost(data)


if __name__ == "__main__":
    main()
