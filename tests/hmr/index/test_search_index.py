import numpy as np
import pytest

from hmr.index import array_file, vectors
from hmr.index.vectors import Graph, NearestSearch
from tests.support.api import until
from tests.support.embedders import FakeEmbedder, word_vector

NOTES = [f"note about topic{number} and theme{number % 7}" for number in range(60)]


def filled(start, notes=NOTES, **settings):
    api = start(**settings)
    api.save_all(notes)
    api.wait_until_synced()
    api.close()


def test_the_file_is_reused_and_caught_up(start, folder, caplog):
    filled(start)
    saved = (folder / "memory.hnsw").read_bytes()
    filled(start, ["a later note on kites"])
    (folder / "memory.hnsw").write_bytes(saved)
    api = start()
    api.wait_until_synced()
    assert api.get("/status")["index"] == {"vectors": 61, "in_graph": 61}
    assert "Rebuilding" not in caplog.text


@pytest.mark.parametrize("damage", ["halved", "emptied", "flipped", "foreign", "stale"])
@pytest.mark.slow
def test_a_bad_file_is_rebuilt(start, folder, tmp_path, caplog, damage):
    filled(start)
    path = folder / "memory.hnsw"
    data = path.read_bytes()
    if damage == "foreign":
        filled(start, NOTES[::-1], storage_path=tmp_path / "other")
        data = (tmp_path / "other" / "memory.hnsw").read_bytes()
    if damage == "stale":
        api = start()
        api.delete(api.recall("topic59")["memories"][0])
        api.close()
    middle = len(data) // 2
    flipped = data[:middle] + bytes([data[middle] ^ 1]) + data[middle + 1 :]
    path.write_bytes({"halved": data[:middle], "emptied": b"", "flipped": flipped}.get(damage, data))
    api = start()
    assert all(api.found(note)[0] == note for note in NOTES[:59:6])
    api.wait_until_synced()
    assert "Rebuilding" in caplog.text
    until(path.exists)


@pytest.fixture
def narrow_from(monkeypatch):
    monkeypatch.setattr(vectors, "NARROWEST", 12)
    return lambda size: monkeypatch.setattr(vectors, "NARROW_FROM", size)


@pytest.mark.slow
@pytest.mark.parametrize("large", [10, 1000])
def test_an_erased_vector_is_in_no_later_file(api, folder, narrow_from, large):
    narrow_from(large)
    doomed, *_ = api.save_all(["zebra crossing", *NOTES])
    until((folder / "memory.hnsw").exists)
    key = api.store._index._key

    def nearest_in_file():
        state = array_file.read(folder / "memory.hnsw", key)
        rows = state["data_level0"].reshape(-1, state["size_data_per_element"])
        held = rows[:, state["offset_data"] : state["label_offset"]].copy().view(np.float32)
        wanted = word_vector("zebra crossing")
        if large < len(NOTES):
            wanted = state["basis"].reshape(-1, len(wanted)) @ wanted
        return (held @ wanted).max() / (wanted @ wanted)

    assert nearest_in_file() > 0.99
    api.delete(doomed)
    assert not (folder / "memory.hnsw").exists()
    until((folder / "memory.hnsw").exists)
    assert nearest_in_file() < 0.5


@pytest.mark.slow
def test_the_graph_agrees_with_a_scan_under_filters(start):
    api = start(FakeEmbedder(width=16))
    for thousand in range(3):
        api.save_all([f"w{thousand}x{number}" for number in range(1000)])
    api.wait_until_synced()
    index, random = api.store._index, np.random.default_rng(1)
    for share in (1, 0.5, 0.05, 0.001):
        allowed = (random.random(index.catalog.size) < share) & (index.catalog["memory"] > 0)
        keys, query = np.flatnonzero(allowed), word_vector(f"query {share}", width=16)
        exact = keys[np.argsort(-index.vectors.cosines(query, keys))[:10]]
        found = NearestSearch(index.vectors, query).nearest(allowed, 30)
        assert set(exact) <= set(found) <= set(keys)


@pytest.mark.slow
def test_a_large_store_narrows_its_graph_and_finds_the_same(start, folder, narrow_from, caplog):
    narrow_from(2000)
    chance = np.random.default_rng(2)
    notes = [" ".join(f"w{word}" for word in chance.zipf(1.5, 6) % 200) + f" n{number}" for number in range(3000)]
    for lot in (notes[:1000], notes[1000:2000], notes[2000:]):
        api = start(FakeEmbedder(width=48))
        api.save_all(lot)
        api.wait_until_synced()
        api.close()
        state = array_file.read(folder / "memory.hnsw", api.store._index._key)
        assert state["dim"] == (16 if lot == notes[2000:] else 48)
    api = start(FakeEmbedder(width=48))
    api.wait_until_synced()
    assert "Rebuilding" not in caplog.text
    index, shares = api.store._index, []
    allowed = index.catalog["memory"] > 0
    for note in notes[::100]:
        query = word_vector(note, width=48)
        cosines = index.vectors.cosines(query, np.arange(len(allowed)))
        found = NearestSearch(index.vectors, query).nearest(allowed, 10)
        shares.append(np.mean(cosines[found] >= np.sort(cosines)[-10]))
    assert np.mean(shares) > 0.95


def test_the_graph_refuses_what_would_crash_hnswlib():
    graph = Graph(8)
    assert len(graph.nearest(np.ones(8, np.float32), 5)) == 0
    with pytest.raises(ValueError, match="width"):
        graph.nearest(np.ones(4, np.float32), 5)


def test_common_words_stay_current_in_the_cache(api):
    first, *_ = api.save_all(NOTES)
    keywords = api.store._index.keywords
    assert len(keywords.postings("note").keys) == 60
    api.save("note after note")
    assert keywords.postings("note").counts.tolist() == [1] * 60 + [2]
    api.delete(first)
    assert sorted(api.found("note", top_k=200)) == sorted([*NOTES[1:], "note after note"])


def test_a_term_read_during_a_write_counts_the_new_passage_once(api):
    api.save("Staging runs on port 8080")
    assert api.store._index.keywords.postings("stage").keys.tolist() == [1]
