import random
from datetime import UTC, datetime

import pytest

from tests.support.marks import likely_change

RESOLUTIONS = ["replace", "keep_old", "keep_both"]
FIELDS = ("status", "superseded_by", "outdated_by", "tier", "pinned", "immutable", "valid_to")


def state(api):
    return {
        "memories": {each["id"]: [each[name] for name in FIELDS] for each in api.get("/memories")["memories"]},
        "facts": sorted((each["value"], each["many"]) for each in api.get("/facts")["facts"]),
        "doubts": sorted(each["memory_ids"] for each in api.get("/review")["doubts"]),
    }


def undo(api, reply, expect=200):
    return api.post("/undo", expect, undo_id=reply["undo_id"])


@pytest.mark.parametrize("seed", range(6))
def test_any_run_of_changes_is_undone_step_by_step(api, seed):
    chance = random.Random(seed)
    api.fact("home/city", "Leeds", tier="core")
    api.fact("health/allergy", "peanuts", immutable=True)
    for slot, value in [("home/city", "Porto"), ("home/city", "Oslo"), ("health/allergy", "eggs")]:
        api.fact(slot, value)
    api.save_all(["We deploy with Kestrel.", "We now deploy with Marten."])
    api.save("Limewash it.", supersedes=api.save("Oil the gate.", tier="core")["id"])
    likely_change(api, "Paint the shed red.", "Paint the shed blue.")
    ids = list(state(api)["memories"])

    def change():
        doubts, (one, other) = api.get("/review")["doubts"], chance.sample(ids, 2)
        answers = [(f"/questions/{each['id']}", {"resolution": chance.choice(RESOLUTIONS)}) for each in doubts]
        bulk = {"action": chance.choice(["pin", "archive"]), "ids": [one, other], "confirm": True}
        rulings = [(f"/memories/{one}/restore", {}), (f"/memories/{one}/replace", {"by": other, "confirm": True})]
        path, body = chance.choice([*answers, *rulings, ("/bulk", bulk)])
        return api.http.post(path, json=body).json()

    done = [(state(api), change()) for _ in range(8)]
    done = [(before, reply) for before, reply in done if reply.get("undo_id")]
    assert len(done) > 3
    for before, reply in reversed(done):
        undo(api, reply)
        assert state(api) == before


def test_an_undo_works_once_and_leaves_the_past_as_it_was(api):
    old, _ = api.save_all(["We deploy with Kestrel.", "We now deploy with Marten."])
    restored = api.post(f"/memories/{old['id']}/restore")
    between = datetime.now(UTC).isoformat()
    undo(api, restored)
    assert (api.holding(), sorted(api.holding(known_at=between))) == (["Marten"], ["Kestrel", "Marten"])
    undo(api, restored, 404)


@pytest.mark.parametrize("later", ["edit", "erasure"])
def test_an_undo_is_refused_once_a_later_change_is_in_its_way(api, later):
    api.save("I live in Leeds.", tier="core")
    new = api.save("I moved to Porto.")
    settled = api.post(f"/questions/{new['questions_to_consider'][0]['id']}", resolution="replace")
    if later == "edit":
        api.patch(new, content="I moved to Braga.")
    else:
        api.delete(new)
        api.save("Oil the gate.")
    before = state(api)
    assert undo(api, settled, 412)["code"] == "conflict"
    assert state(api) == before


def test_an_export_keeps_what_was_undone_undone(api, start, tmp_path):
    api.save("I live in Leeds.", tier="core")
    api.save("I moved to Porto.")
    api.patch(api.save("We deploy with Kestrel."), facts=[], read_facts=False)
    likely_change(api, "Paint the shed red.", "Paint the shed blue.")
    for doubt in api.get("/review")["doubts"]:
        undo(api, api.post(f"/questions/{doubt['id']}", resolution="replace"))
    other = start(storage_path=tmp_path / "other")
    assert other.call("POST", "/import", content=api.http.get("/export").content)["failed"] == 0
    other.wait_until_synced()
    assert state(other) == state(api)
