import random

import pytest

from tests.support.api import contents
from tests.support.lives import live


def test_pages_miss_nothing_while_the_store_changes(api):
    saved = api.save_all([f"note {number}" for number in range(25)])
    seen, cursor = [], ""
    while cursor is not None:
        page = api.get("/memories", limit=10, cursor=cursor)
        seen, cursor = seen + page["memories"], page["next_cursor"]
        api.delete(seen[-1])
        api.save(f"later {len(seen)}")
    assert contents(seen) == contents(saved)[::-1]
    assert "cursor" in api.get("/memories", 422, cursor="x")["detail"]


def test_filters(api):
    old = api.save("superseded", occurred_at="2020")
    api.save("current", supersedes=old["id"], pinned=True, tier="core", tags=["a", "b"])
    api.save("ended", valid_from="2010", valid_to="2011", tags="a")
    api.save("future", valid_from="2999")
    api.patch(api.save("archived"), archived=True)
    api.save("untrusted", trusted=False)

    def listed(**filters):
        return contents(api.get("/memories", **filters)["memories"])

    for status in ("superseded", "current", "ended", "future", "archived"):
        assert listed(status=status) == [status]
    assert listed(pinned=True) == listed(tier="CORE") == listed(tags=["a", "b"]) == ["current"]
    assert listed(as_of="2021") == ["superseded"]
    assert (len(listed()), len(listed(include_untrusted=True))) == (5, 6)


@pytest.mark.parametrize("seed", range(3))
def test_a_status_lists_exactly_the_memories_that_have_it(api, seed):
    [_, known_at, *_] = live(api, random.Random(seed), 50)
    for view in ({"limit": 1000}, {"limit": 1000, "known_at": known_at}):
        everything = api.get("/memories", **view)["memories"]
        for status in ("current", "superseded", "ended", "future", "pending", "archived"):
            expected = [memory for memory in everything if memory["status"] == status]
            assert api.get("/memories", status=status, **view)["memories"] == expected


def test_labels_and_timelines(api):
    api.save("Plums. " * 300, namespace="Food", project="garden")
    api.save("Pears", namespace="food")
    for year in range(1900, 1960):
        api.fact("home/city", f"Town {year}", valid_from=str(year), tier="short_term")
    api.fact("work/desk", "4", project="lantern")
    labels = api.get("/labels", project="garden")
    assert labels["namespaces"] == [{"name": "home", "count": 60}, {"name": "Food", "count": 2}]
    assert labels["projects"] == [{"name": "garden", "count": 1}]
    first = api.get("/timelines", limit=1)
    [city] = api.get("/timelines", cursor=first["next_cursor"], as_of="1901")["timelines"]
    assert (first["timelines"][0]["key"], city["periods"], len(city["facts"])) == ("desk", 60, 50)
    assert [fact["status"] for fact in city["facts"][:3]] == ["superseded", "current", "future"]
    for narrowed in ({"contains": "TOWN 1930"}, {"contains": "City"}, {"project": "garden"}, {"namespace": "home"}):
        assert [each["key"] for each in api.get("/timelines", **narrowed)["timelines"]] == ["city"]
