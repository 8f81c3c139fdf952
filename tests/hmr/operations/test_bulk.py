import pytest

from tests.support.api import contents


def listed(api, **filters):
    return contents(api.get("/memories", **filters)["memories"])


def test_it_counts_first_and_spares_the_immutable(api):
    api.save_all(["Otters swim.", "Otters sleep."], project="zoo")
    api.save("Otters bite.", project="zoo", immutable=True)
    api.save("Otters are general.")
    which = {"action": "forget", "matching": {"project": "zoo", "project_only": True}}
    counted = api.post("/bulk", **which)
    assert (counted["done"], counted["memories"], counted["spared"], len(counted["samples"])) == (False, 2, 1, 2)
    assert "2 match now" in api.post("/bulk", 422, **which, confirm=True, at_most=1)["detail"]
    assert len(listed(api)) == 4
    assert api.post("/bulk", **which, confirm=True, at_most=2)["undo_id"] is None
    assert listed(api) == ["Otters are general.", "Otters bite."]


@pytest.mark.parametrize(
    "slip",
    [
        {},
        {"ids": ["mem_1"], "matching": {}},
        {"matching": {}},
        {"matching": {"projct": "zoo"}, "at_most": 9},
        {"matching": {"project": " "}, "at_most": 9},
        {"matching": {}, "project": "zoo", "at_most": 9},
        {"matching": {}, "action": "move", "at_most": 9},
    ],
)
def test_a_slip_never_widens_it(api, slip):
    api.save("Otters swim.")
    api.post("/bulk", 422, **{"action": "forget", "confirm": True} | slip)
    assert listed(api) == ["Otters swim."]


@pytest.mark.parametrize(
    "filters", [{"status": "superseded"}, {"pinned": True}, {"tier": "core"}, {"query": "deploy"}, {"as_of": "2021"}]
)
def test_all_that_match_are_those_that_are_listed(api, filters):
    api.save("We deploy with Kestrel.", occurred_at="2020")
    api.save("We now deploy with Marten.", pinned=True)
    api.save("Oil the gate.", tier="core")
    assert contents(api.post("/bulk", action="pin", matching=filters)["samples"]) == listed(api, **filters)[::-1]


def test_a_change_in_several_lots_is_undone_whole(api, monkeypatch):
    monkeypatch.setattr("hmr.operations.bulk.LOT", 2)
    api.save_all(f"Note {number}" for number in range(4))
    api.patch(api.save("Archived before."), archived=True)
    archived = api.post("/bulk", action="archive", matching={}, confirm=True, at_most=5)
    assert listed(api, status="current") == []
    api.post("/undo", undo_id=archived["undo_id"])
    assert listed(api, status="archived") == ["Archived before."]


def test_pins_that_will_not_reach_the_agent_are_counted(api):
    ids = [each["id"] for each in api.save_all(["We deploy with Kestrel.", "We now deploy with Marten."])]
    assert api.post("/bulk", action="pin", ids=ids, confirm=True)["warnings"][0].startswith("1 of them won't")


def test_a_moved_memory_meets_the_facts_of_its_new_project(api):
    old = api.save("We deploy with Kestrel.", project="atlas")
    new = api.save("We now deploy with Marten.", project="borealis")
    api.post("/bulk", action="move", ids=[new["id"], "mem_gone"], to="atlas", confirm=True)
    assert api.fresh(old)["superseded_by"] == new["id"]
    api.post("/bulk", action="move", ids=[new["id"]], to="", confirm=True)
    assert api.fresh(new)["project"] is None
