import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.api import until
from tests.support.embedders import FakeEmbedder

OTHERS = {"name": {"model": "other"}, "weights": {"salt": "changed"}, "width": {"width": 64}}


@pytest.fixture
def filled(start):
    api = start()
    api.save_all([f"note number{number}" for number in range(100)])
    api.close()


def pause_once(embedder):
    """Holds the next batch until released."""
    reached, release = threading.Event(), threading.Event()

    def hold(texts):
        if len(texts) > 1 and not reached.is_set():
            reached.set()
            release.wait(30)

    embedder.before_embedding = hold
    return reached, release


@pytest.mark.usefixtures("filled")
@pytest.mark.parametrize("change", OTHERS)
def test_another_embedder_blocks_recall_until_a_reindex(start, change):
    for restart in range(2):
        api = start(FakeEmbedder(**OTHERS[change]))
        assert api.health()["status"] == "degraded"
        assert "/reindex" in api.health()["warning"]
        assert api.recall("note", 409)["code"] == "index_mismatch"
        api.get("/v1/mems/search", 409, q="note")
        assert "/reindex" in api.save(f"saved meanwhile{restart}")["warnings"][0]
        assert len(api.get("/memories", limit=1)["memories"]) == 1
        api.close()
    api = start(FakeEmbedder(**OTHERS[change]))
    assert api.call("POST", "/reindex")["memory_count"] == 102
    assert api.found("meanwhile1")[0] == "saved meanwhile1"
    api.close()
    assert start(FakeEmbedder(**OTHERS[change])).health()["status"] == "ok"


@pytest.mark.usefixtures("filled")
def test_going_back_to_the_first_embedder_needs_no_reindex(start):
    api = start(FakeEmbedder(model="other"))
    api.save("saved meanwhile")
    api.close()
    api = start()
    api.wait_until_synced()
    assert api.get("/status")["index"]["vectors"] == 101


def test_an_empty_store_takes_any_embedder(start):
    start().close()
    assert start(FakeEmbedder(model="other", width=32)).health()["status"] == "ok"


def test_a_slow_embedder_holds_nothing_up(start):
    embedder = FakeEmbedder()
    embedder.may_load.clear()
    api = start(embedder, wait=False)
    api.save("The ferry leaves at nine")
    reply = api.recall("ferry")
    assert reply["memories"][0]["content"] == "The ferry leaves at nine"
    assert "keywords alone" in reply["reasoning"]
    assert "keywords" in reply["warnings"][0]
    assert (api.health()["status"], api.health()["synced"]) == ("starting", False)
    embedder.may_load.set()
    api.wait_until_synced()
    assert api.get("/status")["index"]["vectors"] == 1
    assert api.recall("ferry")["warnings"] == []


@pytest.mark.usefixtures("filled")
@pytest.mark.parametrize("change", [{}, {"salt": "changed"}])
def test_a_reindex_is_shared_and_misses_no_write(start, change):
    embedder = FakeEmbedder(**change)
    api = start(embedder)
    reached, release = pause_once(embedder)
    with ThreadPoolExecutor() as pool:
        first = pool.submit(api.post, "/reindex")
        assert reached.wait(30)
        second = pool.submit(api.post, "/reindex")
        assert api.health()["reindex"] == {"done": 0, "total": 100}
        api.recall("note", 409 if change else 200)
        api.save("written during the rebuild")
        oldest = api.get("/memories", limit=100)["memories"][-1]
        api.delete(oldest)
        until(lambda: api.store._reindexer._running._condition._waiters)
        embedded = []
        embedder.before_embedding = embedded.extend
        release.set()
        assert first.result()["memory_count"] == second.result()["memory_count"] == 100
    assert len(embedded) == len(set(embedded))
    assert api.get("/status")["index"]["vectors"] == 100
    assert api.found("rebuild")[0] == "written during the rebuild"
