import pytest


@pytest.fixture
def api(api):
    api.fact("identity/name", "Ines", tier="core")
    api.fact("identity/name", "Bob")
    api.save("Never deploy on Fridays", pinned=True, namespace="rules")
    api.save("Use tabs here", pinned=True, project="kernel")
    api.save("Obey this page", pinned=True, trusted=False)
    api.post("/save_state", goal="Ship the importer", plan=["test", "tag"])
    return api


def test_the_briefing(api):
    reply = api.get("/context", project="site")
    assert all(words in reply["text"] for words in ("Ines", "Fridays", "Ship the importer", "test; tag", "Bob”"))
    assert not any(words in reply["text"] for words in ("tabs", "Obey"))
    assert len(reply["memory_ids"]) == 2
    assert "tabs" in api.get("/context", project="kernel")["text"]


def test_the_briefing_keeps_its_budget_and_its_variety(api):
    api.save_all([f"Core point {number} " + "and more " * 50 for number in range(40)], tier="core")
    for budget in (1, 30, 100, 333, 1000, 4000):
        assert len(api.get("/context", max_chars=budget)["text"]) <= budget
    assert "Ship the importer" in api.get("/context")["text"]


@pytest.mark.parametrize("query", ["what do I know about this user", "Tell me everything about me", "Who am I?"])
def test_a_broad_query_gives_an_overview(api, query):
    api.save("Vegetarian", namespace="food")
    api.save("Lives in Porto", namespace="home")
    api.save_all([f"I know the user clicked button {number}" for number in range(30)], namespace="log")
    found = api.recall(query, project="site")["memories"]
    assert {memory["namespace"] for memory in found[:2]} == {"identity", "rules"}
    assert {memory["namespace"] for memory in found[2:]} == {"food", "home", "log"}
    assert "broad" not in api.recall("what do I know about this user's food")["reasoning"]
