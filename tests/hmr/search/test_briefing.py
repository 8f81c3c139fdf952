import json
import re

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
    api.post("/save_state", goal="Redo the footer", plan=["draw", "ask"], project="site")
    reply = api.get("/context", project="site")
    assert all(words in reply["text"] for words in ("Ines", "Fridays", "Redo the footer", "draw; ask", "Bob”"))
    assert not any(words in reply["text"] for words in ("tabs", "Obey", "Ship the importer", "Left out"))
    assert len(reply["memory_ids"]) == 2
    assert "tabs" in api.get("/context", project="kernel")["text"]


def test_only_what_holds_is_shown_and_a_heading_stays_with_its_line(api):
    old = api.save("Builds must use Poetry.", project="site")
    api.save("Builds must use uv.", project="site", supersedes=old["id"])
    api.save("Run migrations against production", title="Never", project="site")
    api.save("Always lint first.", project="site", speaker="user", session="chat")
    text = api.get("/context", project="site")["text"]
    assert ("Poetry" in text, "lint" in text) == (False, False)
    assert "Never: Run migrations against production" in text
    assert "Builds must use uv." in text.partition("Changed lately:")[2]


def test_every_open_task_is_listed_and_old_ones_are_counted(api):
    old = [
        {"record": "state", "goal": f"Old {n % 30}", "project": "site", "saved_at": f"2020-01-01T00:{n:02}Z"}
        for n in range(60)
    ]
    api.call("POST", "/import", content="\n".join(map(json.dumps, old)))
    plan = [f"Step {number}: " + "move one more handler over and test it " * 3 for number in range(10)]
    done = api.post("/save_state", goal="Done already", project="site")
    api.post(f"/states/{done['runtime_id']}/finish")
    api.post("/save_state", goal="Fix the footer", project="site")
    api.post("/save_state", goal="Port the API", plan=plan, project="site")
    text = api.get("/context", project="site")["text"]
    assert all(words.strip() in text for words in ("Fix the footer", "30 older", *plan))
    assert ("Done already" in text, "Old " in text) == (False, False)


def test_a_crowded_project_keeps_its_rules_and_every_topic(real_api):
    rare = [
        "Money is held as integer cents, never floats.",
        "Every user-facing string goes through the translation catalogue.",
        "We chose Kafka over SQS because consumers need replay.",
    ]
    real_api.save_all(rare, project="shop", occurred_at="2020")
    tests = [f"Unit tests of module {number} must use the shared database fixture." for number in range(60)]
    events = [f"Fixed the flaky test in handler {number} and merged PR #{number}." for number in range(100)]
    real_api.save_all(tests + events, project="shop")
    text = real_api.get("/context", project="shop", max_chars=1500)["text"]
    assert all(words in text for words in (*rare, "Unit tests"))
    assert "flaky" not in text
    assert re.fullmatch(r"Left out: \d+ rules, 100 work notes. .*memory_recall.*", text.splitlines()[-1])


def test_a_project_s_briefing_leaves_out_private_life(real_api):
    private = ["My daughter Wren has asthma and sees the nurse monthly.", "The user takes sertraline every morning."]
    real_api.save_all([*private, "The user prefers short answers with the code first."])
    real_api.save("His mother is in hospital after a fall.", project="shop")
    real_api.save("我父亲有糖尿病")
    real_api.save("I am allergic to penicillin.", pinned=True)
    real_api.save_all(["Run the tests with `make check`.", "Deploys must go through staging."], project="shop")
    text = real_api.get("/context", project="shop")["text"]
    assert all(words in text for words in ("short answers", "penicillin", "make check"))
    assert not any(words in text for words in ("asthma", "sertraline", "hospital", "糖尿病"))
    assert "asthma" in real_api.get("/context")["text"]


def test_the_briefing_keeps_its_budget_and_its_variety(api):
    api.save_all([f"Core point {number} " + "and more " * 50 for number in range(40)], tier="core")
    for budget in (1, 30, 100, 333, 1000, 4000, *range(40, 700, 13)):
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
