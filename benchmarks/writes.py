"""How large writes grow with their size, and what they cost a reader, over HTTP at 1,000 memories."""

import random
import statistics
import threading
from contextlib import closing
from datetime import date, timedelta
from itertools import count, cycle

from benchmarks import suites
from benchmarks.daemon import fresh_daemon, seconds, table

ROUNDS = 3


def days(size):
    return [str(date(2020, 1, 1) + timedelta(days=day)) for day in range(size)]


class Writes:
    """Each method prepares a write of the given size, in a project of its own, and returns the call to time."""

    def __init__(self, daemon, texts):
        self._daemon, self._texts, self._numbers = daemon, texts, count()

    def many_facts(self, size, *, again=False):
        facts = [{"key": "part", "value": f"P{number}", "many": True} for number in range(size)]
        body = {"content": "The parts in stock.", "facts": facts, "project": self._project()}
        if again:
            self._daemon.post("/ingest", **body)
        return self._calls(("POST", "/ingest", body))

    def batch(self, size):
        project = self._project()
        items = [{"content": text, "project": project} for text in self._texts[:size]]
        return self._calls(("POST", "/ingest_batch", {"items": items}))

    def periods(self, size, *, shuffled=False):
        fact = {"key": "weight", "project": self._project()}
        bodies = [fact | {"value": number, "valid_from": day} for number, day in enumerate(days(size))]
        if shuffled:
            random.Random(0).shuffle(bodies)
        return self._calls(*(("POST", "/facts", body) for body in bodies))

    def daily(self, size):
        said = {"content": "I live in Leeds.", "project": self._project()}
        return self._calls(*(("POST", "/ingest", said | {"occurred_at": day}) for day in days(size)))

    def delete(self, size):
        chance = random.Random(size)
        content = " ".join(chance.choice(self._texts) for _ in range(size // 40))[:size]
        saved = self._daemon.post("/ingest", content=content, project=self._project())
        return self._calls(("DELETE", f"/memories/{saved['id']}", None))

    def _project(self):
        return f"project {next(self._numbers)}"

    def _calls(self, *requests):
        self._daemon.settle()
        return lambda connection=None: [self._daemon.call(*request, connection) for request in requests]


def recalls_during(daemon, queries, action):
    """The time of each recall that another client makes until the action is over."""
    done, times = threading.Event(), []

    def keep_asking():
        with closing(daemon.connect()) as connection:
            while not (done.is_set() and times):
                times.append(seconds(daemon.call, "POST", "/recall", {"query": next(queries)}, connection))

    reader = threading.Thread(target=keep_asking)
    reader.start()
    try:
        action()
    finally:
        done.set()
        reader.join()
    return times


def main():
    stores = list(suites.notes(suites.parser(__doc__).parse_args().data))
    texts = list(dict.fromkeys(item["content"] for store in stores for item in store.items))[:1000]
    queries = cycle(question.text for store in stores for question in store.questions)
    with fresh_daemon(HMR_JUDGE="off") as daemon:
        daemon.save_all([{"content": text} for text in texts])
        daemon.settle()
        idle = statistics.median(seconds(daemon.post, "/recall", query=next(queries)) for _ in range(100))
        writes, rows = Writes(daemon, texts), []
        cases = {
            "one save with 1,000 facts": (writes.many_facts, 1000),
            "the same save again": (lambda size: writes.many_facts(size, again=True), 1000),
            "a batch of 1,000": (writes.batch, 1000),
            "400 periods of one slot, in order": (writes.periods, 400),
            "the same, shuffled": (lambda size: writes.periods(size, shuffled=True), 400),
            "one sentence on 400 days": (writes.daily, 400),
            "DELETE of 1,000,000 characters": (writes.delete, 1_000_000),
        }
        for name, (prepare, size) in cases.items():
            small = statistics.median(seconds(prepare(size // 10)) for _ in range(ROUNDS))
            large = seconds(prepare(size))
            slowest = max(recalls_during(daemon, queries, prepare(size)))
            rows.append((name, f"{large:.2f} s", f"{large / small:.1f}", f"{slowest / idle:.1f}"))
        both = writes.many_facts(1000), writes.batch(1000)
        with closing(daemon.connect()) as connection:
            second = threading.Thread(target=both[1], args=[connection])
            times = recalls_during(daemon, queries, lambda: (second.start(), both[0](), second.join()))
        rows.append(("that save and that batch at once", "", "", f"{max(times) / idle:.1f}"))
    table(["write", "time", "against a tenth of it", f"slowest recall, against {idle * 1000:.0f} ms idle"], rows)


if __name__ == "__main__":
    main()
