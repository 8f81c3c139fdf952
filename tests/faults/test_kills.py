"""SIGKILL at random moments."""

import json
import random
import shutil
import threading
import time
from collections import Counter
from contextlib import suppress
from itertools import count

import httpx2

from hmr import Settings
from hmr.store import connections, keys, maintenance
from tests import test_released_stores
from tests.support.api import contents, until
from tests.support.released import PASSPHRASE, STORES

BATCH = 20


class Writer:
    """Writes in every way at once until the daemon dies, and remembers what was acknowledged."""

    def __init__(self):
        self.acknowledged, self.failures, self.imports = {}, [], []
        self._numbers = count()

    def words(self):
        return f"The parcel code is zq{next(self._numbers)}x"

    def keep(self, *memories):
        self.acknowledged |= {memory["id"]: memory["content"] for memory in memories}

    def save(self, daemon):
        self.keep(daemon.save(self.words()))

    def batch(self, daemon):
        self.keep(*daemon.save_all([self.words() for _ in range(BATCH)], source=f"batch {next(self._numbers)}"))

    def supersede(self, daemon):
        words = self.words()
        self.keep(old := daemon.save(words, facts=[{"key": f"locker {next(self._numbers) % 5}", "value": words[19:]}]))
        self.keep(daemon.save(self.words(), supersedes=old["id"]))

    def bring_in(self, daemon):
        self.imports.append(texts := [self.words() for _ in range(40)])
        daemon.call("POST", "/import", content=lines(texts), params={"label": texts[0]})

    def forget(self, daemon):
        daemon.save_all([f"Scrap zq{next(self._numbers)}x" for _ in range(BATCH * 4)], project="scraps")
        daemon.post("/forget", project="scraps", confirm=True)

    def reindex(self, daemon):
        daemon.post("/reindex")

    def until_it_dies(self, action, daemon):
        try:
            with suppress(httpx2.TransportError):
                while True:
                    action(daemon)
        except AssertionError as error:
            self.failures.append(error)


def lines(texts):
    return "\n".join(json.dumps({"content": text}) for text in texts)


def stored(daemon):
    records = map(json.loads, daemon.http.get("/export").content.splitlines())
    return [record for record in records if record["record"] == "memory"]


def check(daemon, writer, chance, fresh):
    for texts in writer.imports:
        assert daemon.call("POST", "/import", content=lines(texts), params={"label": texts[0]})["failed"] == 0
    daemon.post("/forget", project="scraps", confirm=True)
    memories = stored(daemon)
    assert [memory for memory in memories if memory["project"]] == []
    assert writer.failures == []
    assert writer.acknowledged.items() <= {memory["id"]: memory["content"] for memory in memories}.items()
    assert set(Counter(memory["source"] for memory in memories if memory["source"]).values()) <= {BATCH}
    times = Counter(contents(memories))
    assert {times[text] for texts in writer.imports for text in texts} | set(times.values()) <= {1}
    assert set(Counter(fact["key"] for fact in daemon.get("/facts", subject="user")["facts"]).values()) <= {1}
    writer.imports.clear()
    # The last to be acknowledged are the likeliest to be lost.
    for memory_id in fresh[-10:] + chance.sample(fresh, min(10, len(fresh))):
        reply = daemon.recall(writer.acknowledged[memory_id].split()[-1])
        assert memory_id in [hit["id"] for hit in reply["memories"] + reply["faded_memories"]]


def test_kills_during_writes(launch, model_server, length, folder):
    chance, total = random.Random(1), 0
    for _ in range(length(1, 90)):  # Several stores, so that a reindex is short enough to be killed at its end too.
        writer, daemon = Writer(), launch(**model_server.environment).ready()
        for _ in range(length(3, 10)):
            before = len(writer.acknowledged)
            actions = [writer.save, writer.batch, writer.supersede, writer.bring_in, writer.forget, writer.reindex]
            threads = [threading.Thread(target=writer.until_it_dies, args=[each, daemon]) for each in actions]
            for thread in threads:
                thread.start()
            time.sleep(chance.uniform(0.05, 0.8))
            daemon.kill()
            for thread in threads:
                thread.join()
            daemon = launch(**model_server.environment).ready()
            check(daemon, writer, chance, list(writer.acknowledged)[before:])
            model_server.requests.clear()
        daemon.stop()
        assert maintenance.check(Settings(), folder / "memory.db").memories >= len(writer.acknowledged) > 0
        total += len(writer.acknowledged)
        shutil.rmtree(folder)
    print(f"\n{total:,} acknowledged saves survived")


def test_kills_during_judging(launch, length, folder):
    chance, ports = random.Random(3), count(8000)
    for _ in range(length(1, 5)):
        daemon, saved = launch(HMR_JUDGE="on").ready(), {}
        for _ in range(length(1, 10)):
            texts = [f"Billing has moved, and now listens on {next(ports)} instead" for _ in range(4)]
            saved |= {memory["id"]: memory["content"] for memory in daemon.save_all(texts, project=texts[0])}
            until(lambda daemon=daemon: daemon.get("/status")["judge"]["state"] == "ready", 600)
            time.sleep(chance.uniform(0, 0.4))
            daemon.kill()
            daemon = launch(HMR_JUDGE="on").ready()
        daemon.wait_until_synced(120)
        memories = daemon.get("/memories", limit=1000)["memories"]
        assert {memory["id"]: memory["content"] for memory in memories} == saved
        # In a project of four, each note meets all the earlier ones.
        noticed = [bool(each["superseded_by"] or each["outdated_by"]) for each in memories]
        assert noticed == [False, True, True, True] * (len(saved) // 4)
        daemon.stop()
        shutil.rmtree(folder)


def test_kills_during_the_migration_from_3_0_0(launch, model_server, length, folder):
    chance, release = random.Random(2), STORES / "3.0.0"
    # A passphrase takes a third of a second to turn into a key, which would leave the migration hard to hit.
    old, key = folder.with_name("old.db"), keys.key_for_new_store(Settings())
    connections.copy(release / "memory.db", keys.Key(PASSPHRASE, ""), old, key, "immutable=1")
    for _ in range(length(1, 50)):
        folder.mkdir()
        shutil.copy(old, folder / "memory.db")
        daemon = launch(**model_server.environment)
        until((folder / "backups").exists)
        time.sleep(chance.uniform(0, 0.08))
        daemon.kill()
        daemon = launch(**model_server.environment).ready("degraded")  # Another embedder made its index.
        test_released_stores.check(daemon, expected := test_released_stores.replies(release))
        daemon.stop()
        kept = maintenance.check(Settings(), next(folder.glob("backups/*-upgrade.db"))).memories
        assert kept == len(next(iter(expected.values()))["memories"])
        shutil.rmtree(folder)
