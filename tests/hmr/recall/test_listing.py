from tests.support.api import contents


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
