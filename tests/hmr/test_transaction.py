import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest

from hmr.facts import lookup
from hmr.facts.ledger import Ledger
from hmr.store.database import Database
from tests.support.api import contents, until

READS = ("/health", "/status", "/memories", "/facts", "/changes", "/context", "/questions", "/states", "/labels")


@contextmanager
def paused_in(monkeypatch, owner, name, work):
    """Runs `work` in a thread, which stands still before its first call of `owner.name`."""
    reached, go_on, real = threading.Event(), threading.Event(), getattr(owner, name)

    def pause(*arguments):
        if not reached.is_set():
            reached.set()
            assert go_on.wait(30)
        return real(*arguments)

    monkeypatch.setattr(owner, name, pause)
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(work)
        try:
            assert reached.wait(30)
            yield
            assert not running.done()
        finally:
            go_on.set()
        running.result()


def test_readers_see_the_last_commit_while_a_batch_is_written(api, monkeypatch):
    old = api.save("I live in Leeds.", tier="short_term")
    api.wait_until_synced()
    items = [{"content": "I live in Porto.", "supersedes": old["id"]}, {"content": "Porto has trams."}]
    with paused_in(monkeypatch, Ledger, "restate", lambda: api.post("/ingest_batch", items=items)):
        for path in READS:
            api.get(path)
        assert api.found("Where do I live? Porto, Leeds") == ["I live in Leeds."]
        assert api.post("/query", query="Where do I live?")["answer"] == "I live in Leeds."
        assert (api.fresh(old)["status"], api.holding(), api.health()["total_memories"]) == ("current", ["Leeds"], 1)
        assert b"Porto" not in api.http.get("/export").content
    assert sorted(api.found("Porto")) == ["I live in Porto.", "Porto has trams."]


def test_a_recall_between_the_commit_and_the_index_sees_neither(api, monkeypatch):
    memory = api.save("The kiln is at 900 degrees.")
    api.wait_until_synced()
    seen, real = [], Database.writing

    @contextmanager
    def then_recall(db):
        with real(db):
            yield
        if not seen:
            seen.append(api.found("kiln"))

    monkeypatch.setattr(Database, "writing", then_recall)
    api.delete(memory)
    assert (seen, api.found("kiln")) == ([["The kiln is at 900 degrees."]], [])


@pytest.mark.parametrize(("path", "name"), [("/facts", "holding"), ("/changes", "changes")])
def test_a_long_listing_holds_up_nobody(api, monkeypatch, path, name):
    api.fact("home/city", "Leeds")
    with paused_in(monkeypatch, lookup, name, lambda: api.get(path)):
        saved = api.save("Plums ripen in August.")
        assert api.found("plums")[0] == saved["content"]


def test_a_recall_during_a_write_still_counts_towards_promotion(api):
    memory = api.save("The gate code is in the drawer.", tier="short_term", occurred_at="2026-01-01")
    with api.store._writer.lock:
        for day in ("2026-01-02", "2026-01-03"):
            assert api.found("gate code", asked_at=day) == [memory["content"]]
        assert api.fresh(memory)["tier"] == "short_term"
    until(lambda: api.fresh(memory)["tier"] == "long_term")


def test_readers_never_see_half_a_batch(api):
    def write():
        for lot in range(12):
            api.save_all([f"crate {lot} item {number}" for number in range(5)])

    with ThreadPoolExecutor(1) as pool:
        writing = pool.submit(write)
        while not writing.done():
            assert len(contents(api.get("/memories", limit=100)["memories"])) % 5 == 0
            assert api.health()["total_memories"] % 5 == 0
    writing.result()
    assert api.health()["total_memories"] == 60
