from concurrent.futures import ThreadPoolExecutor

import pytest


def test_every_field_is_kept(api):
    fields = {
        "title": "Boiler",
        "summary": "Service",
        "tags": ["home", "Repairs"],
        "confidence": 0.25,
        "metadata": {"a": [1, 2.5, None, {"b": True}], "big": 10**30},
        "namespace": "house",
        "project": "flat",
        "source": "chat",
        "speaker": "Ines",
        "session": "s1",
        "occurred_at": "2024-03-01T10:00:00Z",
        "valid_from": "2024-01-01T00:00:00Z",
        "valid_to": "2999-01-01T00:00:00Z",
        "tier": "core",
        "pinned": True,
        "immutable": True,
        "trusted": True,
    }
    content = "  The boiler\r\n\tis\0serviced 🔧 '); DROP TABLE memories; --  "
    saved = api.save(content, memory_type="Decision", **fields)
    expected = fields | {"content": content, "type": "decision", "status": "current"}
    for memory in (saved, api.fresh(saved), api.recall("boiler")["memories"][0]):
        assert memory.items() >= expected.items()


def test_defaults(api):
    saved = api.save("word " * 100, title=None, tags="one")
    assert (saved["type"], saved["tier"], saved["tags"], saved["trusted"]) == ("concept", "long_term", ["one"], True)
    assert saved["title"].startswith("word word")
    assert len(saved["title"]) <= 60
    assert saved["valid_from"] == saved["occurred_at"] == saved["recorded_at"]


def test_a_changed_value_is_not_a_duplicate(api):
    texts = ["The meeting room door is number 214", "The meeting room door is number 241"]
    texts += ["Guests may park in the yard", "Guests may not park in the yard"]
    assert all(api.save(text)["created"] for text in texts)
    assert api.health()["total_memories"] == 4


def test_a_repeat_returns_the_first(api):
    replies = [api.save("The boiler is serviced each autumn") for _ in range(3)]
    assert [reply["created"] for reply in replies] == [True, False, False]
    assert len({reply["id"] for reply in replies}) == api.health()["total_memories"] == 1


@pytest.mark.parametrize(
    "other",
    [
        {"project": "b"},
        {"namespace": "b"},
        {"session": "b"},
        {"speaker": "b"},
        {"trusted": False},
        {"occurred_at": "2020-01-01"},
        {"valid_to": "2999"},
        {"facts": [{"key": "walk", "value": "done"}]},
    ],
)
def test_the_same_words_in_another_setting_are_new_once(api, other):
    api.save("Walked the dog")
    assert [api.save("Walked the dog", **other)["created"] for _ in range(2)] == [True, False]


def test_a_repeat_adds_weight_and_overwrites_nothing(api):
    api.save("Walked the dog", title="Walk", tags=["dog"])
    again = api.save("Walked the dog", title="Stroll", tags=["health"], pinned=True)
    assert (again["title"], again["tags"], again["pinned"]) == ("Walk", ["dog", "health"], True)
    assert "title" in again["warnings"][0]


def test_concurrent_repeats_make_one_memory(api):
    with ThreadPoolExecutor(8) as pool:
        replies = list(pool.map(lambda number: api.save(f"Note {number % 10}"), range(80)))
    assert sum(reply["created"] for reply in replies) == api.health()["total_memories"] == 10


def test_a_batch_keeps_its_order(api):
    results = api.save_all(["one", "two", "one"])
    assert [(each["content"], each["created"]) for each in results] == [("one", True), ("two", True), ("one", False)]


@pytest.mark.parametrize(
    ("bad", "status"),
    [({"content": " "}, 422), ({"content": "x", "valid_to": "2001"}, 422), ({"content": "x", "supersedes": "no"}, 404)],
)
def test_a_batch_is_all_or_nothing(api, bad, status):
    assert "items[1]" in api.post("/ingest_batch", status, items=[{"content": "fine"}, bad])["detail"]
    assert api.health()["total_memories"] == 0
    assert api.found("fine") == []


def test_untrusted_text_is_kept_apart(api):
    home = api.save("Home is Leeds", facts=[{"key": "city", "value": "Leeds"}])
    web = api.save("Home is Mars", trusted=False, facts=[{"key": "city", "value": "Mars"}], supersedes=home["id"])
    assert web["facts"] == []
    assert "untrusted" in web["warnings"][0]
    assert api.holding() == ["Leeds"]
    assert api.found("home Mars") == ["Home is Leeds"]
    assert api.found("home Mars", include_untrusted=True)[0] == "Home is Mars"


def test_a_long_source_is_stored_once(api):
    facts = [{"key": f"key{number}", "value": "plums"} for number in range(200)]
    saved = api.save("plums", source="s" * 100_000, facts=facts)
    assert (len(saved["source"]), saved["facts"][0]["citation"]["source"]) == (100_000, "s" * 1000)
    assert api.post("/backup")["bytes"] < 1_000_000
    assert "source" in api.save("plums", 413, source="s" * 1_000_001)["detail"]
