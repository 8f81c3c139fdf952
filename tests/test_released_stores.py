"""What each release stored must open whole in every later one. Never change a folder under `stores`: add one."""

import json
import shutil

import pytest

from tests.support.examples import shortened
from tests.support.released import PASSPHRASE, STORES

pytestmark = pytest.mark.parametrize("release", sorted(STORES.iterdir()), ids=lambda path: path.name)


def replies(release):
    return dict(map(json.loads, (release / "replies.jsonl").read_text("utf-8").splitlines()))


def check(api, expected):
    """A later release may add fields."""
    for path, reply in expected.items():
        assert shortened(api.get(path), reply) == reply, path


@pytest.mark.real
def test_its_store_opens_whole(start, folder, release):
    shutil.copytree(release, folder)
    api = start(real=True, key=PASSPHRASE)
    check(api, replies(release))
    [boiler] = api.recall("When is the heating maintained?", top_k=1)["memories"]
    assert boiler["content"] == "The boiler is serviced each autumn."
    assert api.save(boiler["content"])["id"] == boiler["id"]
    assert api.post("/import/undo")["warnings"][0].startswith("1 of its memories stay")
    api.wait_until_synced()


def test_its_export_is_restored_whole(api, release):
    assert api.call("POST", "/import", content=(release / "export.jsonl").read_bytes())["errors"] == []
    check(api, {path: reply for path, reply in replies(release).items() if path != "/imports"})
