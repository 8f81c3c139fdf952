import random
import shutil

import pytest

from hmr.index import array_file, catalog, snapshot
from tests.support.lives import live, observed


@pytest.fixture(autouse=True)
def for_any_size(monkeypatch):
    monkeypatch.setattr(snapshot, "FEWEST_PASSAGES", 0)


def seen(api, moments):
    scores = [(hit["id"], round(hit["score"], 2)) for hit in api.recall("Leeds trains", tags=["a"])["memories"]]
    return observed(api, moments), scores, api.get("/labels"), api.get("/status")["index"]["vectors"]


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(2))
def test_a_start_from_the_snapshot_is_the_same_as_one_from_the_database(start, folder, monkeypatch, seed):
    api, chance = start(), random.Random(seed)
    moments = live(api, chance, 40)
    api.close()
    with monkeypatch.context() as patch:
        patch.delattr(catalog, "read_rows")
        api = start()
    assert not (folder / "memory.start").exists()
    moments += live(api, chance, 20)
    seen(api, moments)  # A recall can promote a memory.
    expected = seen(api, moments)
    api.close()
    (folder / "memory.start").unlink()
    assert seen(start(), moments) == expected


@pytest.mark.parametrize("damaged", [False, True])
def test_a_snapshot_that_is_stale_or_damaged_is_passed_over(start, folder, tmp_path, damaged):
    (api := start()).save("first")
    api.close()
    old = (folder / "memory.start").read_bytes()
    (api := start()).save("second")
    crashed = shutil.copytree(folder, tmp_path / "crashed")
    (crashed / "memory.start").write_bytes(old[:-9] if damaged else old)
    assert start(storage_path=crashed).health()["total_memories"] == 2


def test_it_holds_no_erased_label(start, monkeypatch):
    api, written = start(), []
    api.save("kept", namespace="garden")
    api.delete(api.save("gone", namespace="hideout"))
    monkeypatch.setattr(array_file, "write", lambda *arguments: written.append(arguments[2]))
    api.close()
    assert written[-1]["namespace names"] == ["garden"]
